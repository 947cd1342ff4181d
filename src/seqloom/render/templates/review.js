// Texts enter the page as text nodes only, and the browser's storage gets only numbers and kinds.
const $ = (id) => document.getElementById(id);
const { name, texts } = JSON.parse($("data").textContent);
const STORED = `seqloom-review-${name}`;
const CONTEXT = 50;
const MENTIONS_SHOWN = 100;

let work = { decisions: {}, marks: [] }; // a mark is [text, start, end, kind]
let values, byText, mention, textShown = 0, isStored = true;
const changes = [];

// Offsets count code points, and JavaScript's strings do not.
const characters = (number) => (texts[number].characters ??= Array.from(texts[number].text));
const slice = (number, start, end) => characters(number).slice(Math.max(start, 0), end).join("");
const length = (string) => Array.from(string).length;
const verdict = (each) => work.decisions[each.key] ?? "";
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The findings, grouped by value.

function group(keyToSelect = mention?.key) {
  const found = texts.flatMap((text, number) => text.spans.map((span) => [number, ...span]));
  const all = new Map([...found, ...work.marks].map(([number, start, end, kind, score = 1]) => {
    const key = `${number}:${start}:${end}`;
    return [key, { key, number, start, end, kind, score }];
  }));
  const grouped = new Map();
  byText = texts.map(() => []);
  for (const each of all.values()) {
    const written = slice(each.number, each.start, each.end).replace(/\s+/g, " ");
    if (!grouped.has(written.toLowerCase())) grouped.set(written.toLowerCase(), { written, mentions: [], doubt: 0 });
    each.value = grouped.get(written.toLowerCase());
    each.value.mentions.push(each);
    each.value.doubt += 1 - each.score;
    byText[each.number].push(each);
  }
  // The sum of the doubts is about how many of a value's mentions are wrong.
  values = [...grouped.values()].sort((a, b) => b.doubt - a.doubt || b.mentions.length - a.mentions.length);
  $("values").replaceChildren();
  for (const value of values) {
    value.row = $("values").appendChild(element("li", { onclick: () => select(value.mentions[0]) }));
    drawValue(value);
  }
  select(all.get(keyToSelect) ?? (values.find(isOpen) ?? values[0])?.mentions[0]);
}

function isOpen(value) {
  return !value.mentions.every(verdict);
}

// Drawing.

function drawValue(value) {
  const verdicts = new Set(value.mentions.map(verdict));
  const least = value.mentions.reduce((score, each) => Math.min(score, each.score), 1);
  const about = `${value.mentions[0].kind} ×${value.mentions.length}, ${Math.floor(100 * least)}%${verdicts.size > 1 ? ", mixed" : ""}`;
  const mark = element("mark", { className: verdicts.size === 1 ? [...verdicts][0] : "" }, value.written);
  value.row.replaceChildren(element("span", {}, mark), element("span", { className: "aside" }, about));
}

function drawMentions() {
  const all = mention?.value.mentions ?? [];
  const first = Math.max(all.indexOf(mention) - MENTIONS_SHOWN / 2, 0);
  $("mentions").replaceChildren(...all.slice(first, first + MENTIONS_SHOWN).map((each) => {
    const { number, start, end } = each;
    const mark = element("mark", { className: verdict(each) }, slice(number, start, end));
    const around = [slice(number, start - CONTEXT, start), mark, slice(number, end, end + CONTEXT)];
    return element("li", { onclick: () => select(each), ariaCurrent: each === mention || null }, ...around);
  }));
  reveal($("mentions").querySelector("[aria-current]"));
}

function drawText() {
  let at = 0;
  $("text").replaceChildren();
  for (const each of byText[textShown].toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (each.end <= at) continue;
    const properties = { className: verdict(each) + (each === mention ? " current" : ""), title: each.kind };
    const mark = element("mark", properties, slice(textShown, Math.max(each.start, at), each.end));
    mark.onclick = () => getSelection().isCollapsed && select(each);
    $("text").append(slice(textShown, at, each.start), mark);
    at = each.end;
  }
  $("text").append(slice(textShown, at));
  $("place").textContent = `Text ${textShown + 1} of ${texts.length}: ${texts[textShown].place}`;
  $("text").scrollTop = 0;
  reveal($("text").querySelector(".current"));
}

function reveal(child) {
  const box = child?.parentElement;
  if (box && (child.offsetTop < box.scrollTop || child.offsetTop + child.offsetHeight > box.scrollTop + box.clientHeight)) {
    box.scrollTop = child.offsetTop - box.clientHeight / 2;
  }
}

function select(chosen) {
  $("values").querySelector("[aria-current]")?.removeAttribute("aria-current");
  mention = chosen;
  mention?.value.row.setAttribute("aria-current", "true");
  textShown = mention?.number ?? textShown;
  reveal(mention?.value.row);
  drawMentions();
  drawText();
  $("progress").textContent = `${values.length - values.filter(isOpen).length} of ${counted(values.length, "value")} decided.`;
  $("undo").disabled = !changes.length;
}

// Deciding.

const beside = (list, item, step) => list[list.indexOf(item) + step] ?? item;
const moveValue = (step) => mention && select(beside(values, mention.value, step).mentions[0]);
const moveMention = (step) => mention && select(beside(mention.value.mentions, mention, step));

function moveText(step) {
  textShown = Math.min(Math.max(textShown + step, 0), texts.length - 1);
  drawText();
}

function change(mentions, decision, marks = []) {
  changes.push({ mention, marks: work.marks.length, decisions: mentions.map((each) => [each.key, work.decisions[each.key]]) });
  work.marks = work.marks.concat(marks);
  for (const each of mentions) work.decisions[each.key] = decision;
  store();
}

function decide(decision, all) {
  if (!mention) return;
  const { value } = mention;
  change(all ? value.mentions : [mention], decision);
  drawValue(value);
  (all || mention === value.mentions.at(-1) && !isOpen(value) ? moveValue : moveMention)(1);
}

function undo() {
  const last = changes.pop();
  if (!last) return;
  work.marks.length = last.marks;
  for (const [key, decision] of last.decisions) work.decisions[key] = decision;
  store();
  group(last.mention?.key);
}

function selected() {
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0).cloneRange() : null;
  if (!range || range.collapsed || !$("text").contains(range.commonAncestorContainer)) return null;
  const words = range.toString();
  range.setStart($("text"), 0);
  const end = length(range.toString()) - length(words) + length(words.trimEnd());
  return words.trim() ? { words: words.trim(), place: [textShown, end - length(words.trim()), end] } : null;
}

function* occurrences(words, numbers) {
  // Chinese has no spaces, but elsewhere Ann is not part of Annual.
  const letter = "[\\p{Script=Latin}\\d]";
  const [before, after] = [`^${letter}`, `${letter}$`].map((edge) => new RegExp(edge, "u").test(words));
  const escaped = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const pattern = new RegExp(`${before ? `(?<!${letter})` : ""}${escaped}${after ? `(?!${letter})` : ""}`, "giu");
  for (const number of numbers) {
    for (const found of texts[number].text.matchAll(pattern)) {
      const start = length(texts[number].text.slice(0, found.index));
      yield [number, start, start + length(found[0])];
    }
  }
}

function mark(everywhere) {
  const chosen = selected();
  const words = chosen?.words ?? $("missed").value.trim();
  if (!words) return say("Select what was missed in the text, or type it.");
  const places = chosen ? [chosen.place] : [];
  if (everywhere || !chosen) for (const each of occurrences(words, everywhere ? texts.keys() : [textShown])) places.push(each);
  const isGone = ([number, start, end]) => byText[number].some((each) => each.start <= start && end <= each.end && verdict(each) !== "keep");
  const marks = [...new Map(places.filter((each) => !isGone(each)).map((each) => [each.join(":"), [...each, $("kind").value]]))];
  if (!marks.length) return say(places.length ? "That is removed already." : "That stands in no text as a whole word.");
  change(marks.map(([key]) => ({ key })), "remove", marks.map(([, each]) => each));
  $("missed").value = "";
  $("missed").blur();
  group((marks.find(([, each]) => each[0] === textShown) ?? marks[0])[0]);
  if (isStored) say(`Marked in ${counted(marks.length, "place")}.`);
}

// Keeping the work.

function say(words) {
  $("message").textContent = words;
}

function store() {
  try {
    localStorage.setItem(STORED, JSON.stringify(work));
    isStored = true;
    say("");
  } catch {
    isStored = false;
    say("This browser cannot store your work. Save the decisions before you close the tab.");
  }
}

function load() {
  try {
    work = JSON.parse(localStorage.getItem(STORED)) ?? work;
  } catch {
    store();
  }
  changes.length = 0;
  group();
}

function spansOf(number) {
  const spans = [];
  for (const each of byText[number].filter((own) => verdict(own) !== "keep").sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = spans.at(-1);
    if (last && each.start < last.end) last.end = Math.max(last.end, each.end);
    else spans.push({ start: each.start, end: each.end, label: each.kind, ...(!verdict(each) && { score: each.score }) });
  }
  return spans.map((span) => ({ ...span, text: slice(number, span.start, span.end) }));
}

function save() {
  const lines = texts.map(({ text, place }, number) => `${JSON.stringify({ text, spans: spansOf(number), place })}\n`);
  element("a", { href: URL.createObjectURL(new Blob(lines)), download: "corrections.jsonl" }).click();
  const open = values.filter(isOpen).length;
  say(`Saving corrections.jsonl, which holds the texts. Give it to seqloom redact --corrections.${open ? ` Still undecided, and so removed: ${counted(open, "value")}.` : ""}`);
}

// Each action has a button, a key, or both.

const ACTIONS = [
  ["remove-all", "r", () => decide("remove", true)],
  ["keep-all", "k", () => decide("keep", true)],
  ["remove-one", "Shift r", () => decide("remove", false)],
  ["keep-one", "Shift k", () => decide("keep", false)],
  ["mark-all", "m", () => mark(true)],
  ["mark-one", "Shift m", () => mark(false)],
  ["previous", "p", () => moveText(-1)],
  ["next", "n", () => moveText(1)],
  ["undo", "u", undo],
  ["save", "s", save],
  [null, "arrowup", () => moveValue(-1)],
  [null, "arrowdown", () => moveValue(1)],
  [null, "arrowleft", () => moveMention(-1)],
  [null, "arrowright", () => moveMention(1)],
  [null, "/", () => $("missed").focus()],
];
for (const [id, , act] of ACTIONS) if (id) $(id).onclick = act;

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Enter") mark(true);
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const pressed = (event.shiftKey && event.key !== "/" ? "Shift " : "") + event.key.toLowerCase();
  const action = ACTIONS.find(([, key]) => key === pressed);
  if (!action) return;
  event.preventDefault();
  action[2]();
});
// Choosing a kind may end the selection, so its words wait in the field.
document.addEventListener("selectionchange", () => selected() && ($("missed").value = selected().words));
addEventListener("storage", (event) => event.key === STORED && load()); // the same page, in another tab
addEventListener("beforeunload", (event) => isStored || event.preventDefault());
load();
