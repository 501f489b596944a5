// An answer: the question, its reasons, the chart of influences, and the commands that repeat it.

const MOST_BARS = 8;
const HALVES = { history: "In their history", traits: "In its listing", profile: "In their profile", context: "In the context", stages: "In the stages" };

function question(item, pair, top_k, href) {
  const standing = `${place(pair.rank)}${pair.among && pair.rank ? ` of ${number(pair.among)}` : ""}`;
  const link = el("a", { href, title: "This item's own page" }, item.title === item.id ? `item ${item.id}` : item.title);
  return el("h3", { id: "question" }, pair.recommended
    ? ["Why is ", link, ` ${standing}?`] : ["Why is ", link, ` not in the top ${top_k}? It is ${standing}.`]);
}

function markedFields(fields, changes, reviewed = []) {
  const piece = ([kind, text]) => {
    if (kind === "kept") return text;
    const node = el(kind === "removed" ? "del" : "ins", {}, text);
    return kind === "removed" && reviewed.includes(text) ? el("mark", { title: "Also in the user's own review" }, node) : node;
  };
  return el("div", { class: "fields" },
    fields.map(([field, pieces]) => el("p", {}, el("small", {}, field), pieces.map(piece))),
    changes.map((change) => el("p", { class: "change" }, change.replace("->", "→"))));
}

function resultBody(result, pair) {
  return [
    result.found && el("p", { class: "says" }, result.reason_in_words
      ?? [el("b", {}, `${place(pair.rank)} → ${place(result.rank_after)}`), ` after ${counted(result.size, "edit")}`]),
    markedFields(result.fields, result.changes, result.reviewed),
    result.asides.map((aside) => quiet(aside.replaceAll("->", "→"))),
  ];
}

const shortestFirst = (results) => results.toSorted((a, b) => a.size - b.size);

const reason = (result, pair, ...actions) =>
  el("div", { class: `reason ${result.method === "history" ? "" : "traits"}`, "data-method": result.method },
    el("header", {}, el("b", {}, HALVES[result.method] ?? `By the method ${result.method}`),
      el("span", { class: "flag good" }, "✓ Verified by ranking again")),
    resultBody(result, pair), actions);

// Each row has a `cause`, a `kind`, a `value` for its bar, and a `figure` beside it.
function barChart(headers, rows) {
  const values = rows.map((row) => row.value), low = Math.min(0, ...values), span = Math.max(0, ...values) - low || 1;
  const bar = ({ value, kind }) => el("span", { class: `bar ${kind} ${value < 0 ? "lowers" : ""}`, role: "img", "aria-label": String(value),
    style: `width: ${(100 * Math.abs(value)) / span}%; margin-left: ${(100 * (Math.min(value, 0) - low)) / span}%` });
  return el("table", { class: "chart" },
    el("thead", {}, el("tr", {}, headers.map((header) => el("th", { scope: "col" }, header)))),
    el("tbody", {}, rows.map((row) => el("tr", {},
      el("th", { scope: "row" }, row.cause, row.note && tag(row.note)), el("td", {}, bar(row)), el("td", {}, row.figure)))));
}

const KIND_NOTES = { history: "history", trait: "listing" };

// For an item that is not recommended, what holds it back comes first.
function influenceChart({ influences, recommended }) {
  const strongest = influences.filter((one) => one.effect).sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect)).slice(0, MOST_BARS);
  const rows = strongest.sort((a, b) => (recommended ? 1 : -1) * (b.effect - a.effect))
    .map((one) => ({ ...one, value: one.effect, figure: place(one.rank), note: KIND_NOTES[one.kind] }));
  return rows.length > 0 && [
    el("h4", {}, "What matters most", influences.every((one) => one.kind === "history") && " in their history"),
    quiet("Each was left out alone. A longer bar adds more to the item's score.", rows.some((row) => row.value < 0) && " A pale one lowers it."),
    barChart(["Cause", "Influence", "Rank without"], rows),
  ];
}

// The command is shown as well, since a page that is not secure has no clipboard.
function copyButtons(commands) {
  const shown = el("div", { role: "status" });
  async function copy(text) {
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    const code = el("code", { class: "command" }, text);
    fill(shown, code, quiet(isCopied ? "Copied." : "It is selected, ready to copy."));
    if (!isCopied) getSelection().selectAllChildren(code);
  }
  return el("div", { class: "copy" }, el("div", { class: "actions" }, Object.entries(commands).map(([language, text]) =>
    el("button", { class: "button", onclick: () => copy(text) }, language === "shell" ? "Copy shell command" : `Copy ${language}`))), shown);
}
