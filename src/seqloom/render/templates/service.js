// Texts and labels enter the page as text nodes only.
const [text, token, copy, news, error, result] = ["text", "token", "copy", "status", "error", "result"].map((id) =>
  document.getElementById(id),
);
const buttons = document.querySelectorAll("button[data-route]");
const FIRST_CLASSES = 10;
let request = new AbortController();

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

const percent = (score) => `${(100 * score).toFixed(1)}%`;

function table(header, rows) {
  const row = (name, cells) => element("tr", ...cells.map((cell) => element(name, cell)));
  const whole = element("table", row("th", header));
  rows.forEach((cells) => whole.append(row("td", cells)));
  return Object.assign(element("div", whole), { className: "scroll" });
}

function showSpans(found) {
  const characters = Array.from(found.text); // offsets count code points
  let at = 0;
  for (const span of found.spans) {
    const mark = Object.assign(element("mark", span.text), { title: percent(span.score) });
    mark.dataset.label = span.label;
    result.append(characters.slice(at, span.start).join(""), mark);
    at = span.end;
  }
  result.append(characters.slice(at).join(""));
  news.textContent = `Spans found: ${found.spans.length}.`;
}

function showClasses(found) {
  const bar = (value) => Object.assign(element("meter"), { value });
  const ranked = Object.entries(found.scores).sort((first, second) => second[1] - first[1]);
  const rows = ranked.map(([label, score]) => [label, percent(score), bar(score)]);
  const [header, others] = [["Label", "Score", ""], rows.splice(FIRST_CLASSES)];
  result.append(element("strong", (found.labels ?? [found.label]).join(", ") || "No label"), table(header, rows));
  if (others.length) result.append(element("details", element("summary", `${others.length} more`), table(header, others)));
}

function showLikelihood(found) {
  const rows = found.tokens.map((each, at) => [JSON.stringify(each), percent(Math.exp(found.log_probs[at]))]);
  result.append(element("strong", `Perplexity ${found.perplexity.toFixed(1)}`), table(["Token", "Probability"], rows));
}

function authorization() {
  // The service compares UTF-8, and a header holds only bytes.
  const bytes = String.fromCharCode(...new TextEncoder().encode(token.value.trim()));
  return { Authorization: `Bearer ${bytes}` };
}

async function json(response) {
  const body = await response.json().catch(() => null);
  if (response.ok && body?.results) return body;
  if (typeof body?.detail !== "string") {
    const answer = `${response.status} ${response.statusText}`.trim();
    throw new Error(`Something other than the service answered (${answer}), such as a proxy or a login page. Check it.`);
  }
  if (response.status !== 401) throw new Error(body.detail);
  throw new Error(token?.value.trim() ? "The token is wrong. Check it." : "The token is missing. Enter it above.");
}

async function ask(route, signal) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && authorization()) },
    body: JSON.stringify(route === "generate" ? { prompt: text.value } : { texts: [text.value] }),
    signal,
  });
  if (response.ok && route === "generate" && response.headers.get("Content-Type")?.startsWith("text/plain")) {
    result.append(element("strong", text.value));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece; !(piece = await reader.read()).done && !signal.aborted; ) result.append(piece.value);
    news.textContent = "";
  } else {
    const [found] = (await json(response)).results;
    news.textContent = route === "redact" ? `Identifiers replaced: ${found.spans.length}.` : "";
    if (route === "redact") result.append(found.text);
    else (found.spans ? showSpans : found.scores ? showClasses : showLikelihood)(found);
  }
  copy.hidden = route === "predict" || signal.aborted;
}

function setBusy(isBusy) {
  result.ariaBusy = isBusy;
  buttons.forEach((each) => (each.disabled = isBusy));
}

// A result, or an answer that is still on its way, is about the text as it was.
function clear() {
  request.abort();
  for (const each of [news, error, result]) each.replaceChildren();
  copy.hidden = true;
  setBusy(false);
}

for (const button of buttons) {
  button.addEventListener("click", async () => {
    clear();
    const { signal } = (request = new AbortController());
    setBusy(true);
    news.textContent = "Working…";
    try {
      await ask(button.dataset.route, signal);
      result.focus({ preventScroll: true });
    } catch (failure) {
      if (signal.aborted) return;
      news.textContent = "";
      error.append(failure instanceof TypeError ? "The service did not answer. Check that it is running." : failure.message);
    }
    setBusy(false);
  });
}

text.addEventListener("input", clear);

addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "a" && !event.target.matches("textarea, input")) {
    event.preventDefault();
    getSelection().selectAllChildren(result);
  }
});

copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(result.textContent);
    news.textContent = "Copied.";
  } catch {
    // Browsers offer the clipboard only to localhost and HTTPS.
    getSelection().selectAllChildren(result);
    news.textContent = document.execCommand("copy") ? "Copied." : "The result is selected. Press Ctrl+C to copy it.";
  }
});
