// The live page: the changes of a what-if, and the bar that says what they did.

const NO_CHANGES = { remove: [], add: [], without: [], fields: {} };

const changesIn = ({ remove, add, without, fields }) => ({ remove, add, without, fields });
const sameChanges = (a, b) => asQuery(changesIn(a)) === asQuery(changesIn(b));
const isChanged = (state) => !sameChanges(state, NO_CHANGES);
const toggled = (list, entry) => (list.includes(entry) ? list.filter((one) => one !== entry) : [...list, entry]);

// An explanation replaces any other change, so that the list shows the very rank that it claims.
function tryButton(result, state, change) {
  const isApplied = sameChanges(state, result.what_if);
  return el("button", { class: `button ${isApplied ? "" : "main"}`, "data-key": `try ${result.method}`,
    onclick: () => change({ ...NO_CHANGES, ...(isApplied ? {} : result.what_if) }) }, isApplied ? "Undo" : "Try it");
}

function changesInWords(state, history) {
  const titles = new Map(history.map((item) => [item.id, item.title]));
  const named = (list, noun) => (list.length > 2 ? counted(list.length, noun) : list.map((one) => `“${one}”`).join(" and "));
  const items = (ids) => named(ids.map((id) => titles.get(id) ?? id), "item");
  const fields = Object.keys(state.fields);
  return present([
    state.remove.length && `without ${items(state.remove)}`,
    state.add.length && `with ${items(state.add)}`,
    state.without.length && `without ${named(state.without, "trait")}`,
    fields.length && `with another ${fields.join(", ")}`,
  ]).join("; ");
}

// `ranked` is the server's answer, or with `error` the last one that it gave.
function whatIfBar(state, ranked, error, undo) {
  const { item, top_k } = ranked, words = changesInWords(state, ranked.history);
  const outcome = () => {
    const [was, is] = [item.rank_before, item.rank].map((rank) => rank !== null && rank <= top_k);
    if (item.score === null) return "The recommender filters it out";
    if (item.rank === null) return "It is not listed";
    if (item.tied_with > 0 && item.tied_with === ranked.candidate_count - 1) return "Every item now scores the same, so the order means nothing";
    const ties = item.tied_with > 0 && ` (level with ${counted(item.tied_with, "other")})`;
    if (item.rank === item.rank_before) return ["It stays at ", el("b", {}, place(item.rank)), ties];
    return [el("b", {}, `${place(item.rank_before)} → ${place(item.rank)}`), was !== is && `, ${is ? "into" : "out of"} the top ${top_k}`, ties];
  };
  return [
    el("p", { class: "summary", title: words }, el("b", {}, "What if: "), words),
    el("p", { class: "outcome", role: "status" }, error ?? (item && outcome())),
    el("button", { class: "button", "data-key": "undo all", onclick: undo }, "Undo all"),
  ];
}
