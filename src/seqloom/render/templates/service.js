// Texts and labels enter the page as text nodes only.
const [text, token, error, result] = ["text", "token", "error", "result"].map((id) => document.getElementById(id));
const buttons = document.querySelectorAll("button");
const MOST_CLASSES = 10;

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

const percent = (score) => `${(100 * score).toFixed(1)}%`;
const aside = (words) => Object.assign(element("p", words), { className: "aside" });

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
  result.append(characters.slice(at).join(""), aside(`Spans found: ${found.spans.length}.`));
}

function showClasses(found) {
  const bar = (value) => Object.assign(element("meter"), { value });
  const ranked = Object.entries(found.scores).sort((first, second) => second[1] - first[1]);
  const rows = ranked.slice(0, MOST_CLASSES).map(([label, score]) => [label, percent(score), bar(score)]);
  result.append(element("strong", (found.labels ?? [found.label]).join(", ") || "No label"), table(["Label", "Score", ""], rows));
}

function showLikelihood(found) {
  const rows = found.tokens.map((each, at) => [JSON.stringify(each), percent(Math.exp(found.log_probs[at]))]);
  result.append(element("strong", `Perplexity ${found.perplexity.toFixed(1)}`), table(["Token", "Probability"], rows));
}

async function ask(route) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token.value.trim()}` }) },
    body: JSON.stringify(route === "generate" ? { prompt: text.value } : { texts: [text.value] }),
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  if (route === "generate") {
    result.append(element("strong", text.value));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let piece; !(piece = await reader.read()).done; ) result.append(piece.value);
    return;
  }
  const [found] = (await response.json()).results;
  if (route === "redact") result.append(found.text, aside(`Identifiers replaced: ${found.spans.length}.`));
  else (found.spans ? showSpans : found.scores ? showClasses : showLikelihood)(found);
}

for (const button of buttons) {
  button.addEventListener("click", async () => {
    error.replaceChildren();
    result.replaceChildren();
    buttons.forEach((each) => (each.disabled = true));
    try {
      await ask(button.dataset.route);
    } catch (failure) {
      error.append(failure instanceof TypeError ? "The service did not answer. Check that it is running." : failure.message);
    }
    buttons.forEach((each) => (each.disabled = false));
  });
}
