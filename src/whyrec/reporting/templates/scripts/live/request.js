// The live page: who asks. Their history, their profile and the context, each of which can be changed.

const MOST_HISTORY_ROWS = 100, LONG_HISTORY = 12;
const ANOTHER = "\u0001another";

// `real` is the unchanged request's reply, which a visitor's history may be ahead of.
function historyPanel(real, causes) {
  const isVisitor = state.user === undefined, deeds = new Map(real?.history.map(({ id, did }) => [id, did]));
  const own = isVisitor ? [...new Set(state.history)] : [...deeds.keys()];
  const all = [...own, ...state.add.filter((id) => !own.includes(id))].toReversed()
    .map((id) => ({ ...named(id), did: !isVisitor && deeds.get(id), isAdded: !own.includes(id), isCause: causes.includes(id) }));
  const words = (state.filter ?? "").toLowerCase().split(/\s+/).filter(Boolean), fitting = fittingRows(all, words);
  const rows = fitting.filter((one, n) => isOpen("history") || n < MOST_HISTORY_ROWS || one.isCause || state.remove.includes(one.id));
  const focused = document.activeElement.closest(".history li")?.dataset.item;
  const tabStop = rows.find((one) => one.id === focused) ?? rows.find((one) => one.isCause) ?? rows[0];
  const note = !all.length ? "Nothing yet. Search for the items that they chose, oldest first, to see what they would be shown."
    : `${counted(all.length, "item")}, newest first. ${data.reads_history ? "Untick to rank without one." : "This recommender knows users by id, so their history cannot be changed."}`;
  return panel("history", "What they did", quiet(note),
    (all.length > LONG_HISTORY || state.filter) && field("filter", "Filter by title, date or what they did", "",
      el("input", { id: "filter", value: state.filter ?? "", autocomplete: "off", oninput: ({ target }) => type(target, { filter: target.value || undefined }, false) })),
    words.length > 0 && el("p", { class: "quiet", role: "status" }, `${number(fitting.length)} of them ${fitting.length === 1 ? "fits" : "fit"}.`),
    rows.length > 0 && el("ul", { class: "rows history", "data-key": "history rows", tabindex: !data.reads_history && 0, "aria-label": "History. The arrow keys move within it.", onkeydown: moveInHistory },
      rows.map((one) => pastRow(one, isVisitor, one === tabStop))),
    fitting.length > MOST_HISTORY_ROWS && moreButton("history", `Show all ${number(fitting.length)}`),
    data.reads_history && itemFinder("add", isVisitor ? "Add to their history" : "What if they also chose…", addToHistory));
}

// The words are first taken as a phrase, so that "1 star" does not find all that was rated in 2011.
function fittingRows(rows, words) {
  const about = (one) => ` ${one.title} ${one.id} ${one.did || ""} ${one.isCause ? "a reason" : ""}`.toLowerCase();
  const withPhrase = rows.filter((one) => about(one).includes(` ${words.join(" ")}`));
  return withPhrase.length ? withPhrase : rows.filter((one) => words.every((word) => about(one).includes(word)));
}

// However long the history is, Tab stops at one row of it.
function pastRow(item, isVisitor, isTabStop) {
  const { id } = item, isRemoved = state.remove.includes(id), tabindex = isTabStop ? 0 : -1;
  const others = (list) => list.filter((one) => one !== id), hasBox = data.reads_history && !item.isAdded;
  const erase = () => change({ history: others(state.history), add: others(state.add), remove: others(state.remove), visitor: isVisitor ? 1 : undefined });
  return el("li", { "data-key": `row ${id}`, "data-item": id },
    el(hasBox ? "label" : "div", { class: `row ${item.isCause ? "is-cause" : ""}` },
      hasBox && checkbox(`past ${id}`, !isRemoved, () => change({ remove: toggled(state.remove, id) }), { tabindex }),
      el("span", {}, itemName(item), item.isCause && tag("a reason", "cause"), item.isAdded && tag("added"),
        item.did && item.did !== "chose it" && el("small", { class: "did" }, item.did))),
    (isVisitor || item.isAdded) && el("button", { class: "delete", tabindex, "aria-label": `Delete ${item.title}`, title: "Delete", onclick: erase }, "✕"));
}

function moveInHistory(event) {
  const row = event.target.closest("li"), list = event.currentTarget;
  const next = row && { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling, Home: list.firstChild, End: list.lastChild }[event.key];
  if (!next) return;
  event.preventDefault();
  for (const control of list.querySelectorAll("input, button")) control.tabIndex = next.contains(control) ? 0 : -1;
  next.querySelector("input, button").focus();
}

function addToHistory(id) {
  const own = state.user === undefined ? state.history : reply("what-if", askerOf()).answer?.history.map((one) => one.id) ?? [];
  const others = (list) => list.filter((one) => one !== id);
  // What they have already is ticked again, and found.
  if (own.includes(id)) change({ remove: others(state.remove), filter: own.length > LONG_HISTORY ? id : undefined });
  else if (state.user === undefined) change({ history: [...own, id], add: others(state.add), filter: undefined });
  else change({ add: [...others(state.add), id], filter: undefined });
}

function valuesPanel(values, results) {
  const parts = new Set(values.map((one) => one.part));
  const title = parts.size > 1 ? "Their profile, and the context" : parts.has("profile") ? "Their profile" : "The context";
  const isCause = ({ part, name }) => results.some((result) => Object.hasOwn(result.what_if[part] ?? {}, name));
  return values.length > 0 && panel("values", title, el("div", { class: "editor" }, values.map((one) => valueField(one, isCause(one)))));
}

// The choices are the commonest values, so any other can be typed.
function valueField({ part, name, own, choices }, isCause) {
  const key = `${part}.${name}`, real = own ?? "", value = valueIn(state[part], name) ?? real;
  const known = [...new Set([real, ...choices])].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const isTyped = isOpen(key) || !known.includes(value), closed = state.open.filter((one) => one !== key);
  const set = (text) => ({ ...NOT_TRIED, [part]: withValue(state[part], name, text === real ? undefined : text) });
  const onchange = ({ target }) => update(target.value === ANOTHER ? { open: [...closed, key] } : { ...set(target.value), open: closed });
  const options = [...known.map((one) => [one, (one || "not stated") + (one === real && value !== real ? " (as it is)" : "")]), [ANOTHER, "Another value…"]];
  return field(key, [name, isCause && tag("a reason", "cause")], value === real ? "" : "edited",
    select({ name: key, "data-key": key, onchange }, isTyped ? ANOTHER : value, options),
    isTyped && el("input", { value, "data-key": `typed ${key}`, "aria-label": `Another ${name}`,
      oninput: ({ target }) => type(target, { ...set(target.value), open: [...closed, key] }) }));
}
