// The live page: the changes of a what-if, trying a reason, and the bar that says what they did.

const NO_CHANGES = { remove: [], add: [], without: [], skip: [], fields: {}, profile: {}, context: {} };
const NOT_TRIED = { tried: undefined, before: undefined };

// Only the parts that change something, so that equal requests have one key.
const changesIn = (given) => Object.fromEntries(Object.keys(NO_CHANGES)
  .filter((part) => Object.keys(given[part] ?? {}).length).map((part) => [part, given[part]]));
const isChanged = () => Object.keys(changesIn(state)).length > 0;
const isListingChanged = () => state.without.length + Object.keys(state.fields).length > 0;
const entriesOf = (changes) => asQuery(changesIn(changes)).split("&").filter(Boolean);
const changesOf = (entries) => ({ ...NO_CHANGES, ...changesIn(readAddress(entries.join("&"))) });

const change = (parts) => update({ ...NOT_TRIED, ...parts });

function isApplied(result) {
  const own = entriesOf(state), needed = entriesOf(result.what_if);
  return needed.length > 0 && needed.every((entry) => own.includes(entry));
}

// A reason is tried on top of the person's own changes, and Undo gives those back as they were.
function tryingReason(result, item, ranked) {
  const own = entriesOf(state), needed = entriesOf(result.what_if);
  if (!needed.length) return result.kind === "stages" && quiet("That lets only this item through. Skipping a stage, below, lets its rivals through too.");
  const isOn = isApplied(result);
  const apply = () => update({ item, ...changesOf([...new Set([...own, ...needed])]), tried: result.kind, before: own.join("&") });
  const undo = () => change(changesOf(state.tried === result.kind ? [state.before ?? ""] : own.filter((entry) => !needed.includes(entry))));
  const hasOthers = own.some((entry) => !needed.includes(entry));
  const status = !isOn ? `See the list with this change${hasOthers ? ", on top of yours" : ""}. Nothing is saved.`
    : ranked.error ? "The list could not be ranked with this change."
    : !ranked.answer ? "Ranking again."
    : `The list now shows this change${hasOthers ? " together with your others, so the rank may differ" : ""}.`;
  return el("div", { class: "actions", "data-key": "trying" },
    el("button", { class: `button ${isOn ? "" : "main"}`, "data-key": `try ${result.kind}`, onclick: isOn ? undo : apply }, isOn ? "Undo" : "Try it"),
    el("small", {}, status));
}

function changesInWords() {
  const some = (list, noun) => (list.length > 2 ? counted(list.length, noun) : list.map((one) => `“${one}”`).join(" and "));
  const items = (ids) => some(ids.map((id) => named(id).title), "item");
  const fields = Object.keys(state.fields);
  return present([
    state.remove.length && `without ${items(state.remove)}`,
    state.add.length && `with ${items(state.add)}`,
    Object.entries({ ...state.profile, ...state.context }).map(([name, value]) => `${name} is ${value || "empty"}`),
    state.skip.length && `skipping ${some(state.skip, "stage")}`,
    state.without.length && `without ${some(state.without, "trait")}`,
    fields.length && `with another ${fields.join(", ")}`,
  ]).join("; ");
}

function rankOutcome({ item, top_k, candidate_count }) {
  if (!item) return "The list is ranked again";
  const [was, is] = [item.rank_before, item.rank].map((rank) => rank !== null && rank <= top_k);
  if (item.rank === null) return item.rank_before === null ? "It is still not listed" : el("b", {}, `${place(item.rank_before)} → not listed`);
  if (item.tied_with > 0 && item.tied_with === candidate_count - 1) return "Every item now scores the same, so the order means nothing";
  const ties = item.tied_with > 0 && ` (level with ${counted(item.tied_with, "other")})`;
  if (item.rank === item.rank_before) return ["It stays at ", el("b", {}, place(item.rank)), ties];
  return [el("b", {}, `${place(item.rank_before)} → ${place(item.rank)}`), was !== is && `, ${is ? "into" : "out of"} the top ${top_k}`, ties];
}

// `outcome` words the answer, once the reply has one.
function whatIfBar({ answer, error }, outcome) {
  const words = changesInWords();
  return isChanged() && el("section", { id: "what-if", "aria-label": "What if" },
    el("p", { class: "summary", title: words }, el("b", {}, "What if: "), words),
    el("p", { class: "outcome", role: "status" }, answer ? outcome(answer) : error ?? "Ranking again…"),
    el("button", { class: "button", "data-key": "undo all", onclick: () => change(NO_CHANGES) }, "Undo all"));
}
