// The live page: an item's traits to switch off, and its fields to edit.

const MOST_CHIPS = 12;

// `stripped` are the fields as the unticked traits leave them. The causes of the `results` are marked.
function listingEditor(item, stripped, results = []) {
  const causes = results.flatMap((result) => result.what_if.without ?? []);
  // The order is the listing's own, so that no chip moves when the answer comes.
  const chips = item.traits.filter((trait, n) => isOpen("traits") || n < MOST_CHIPS || [...state.without, ...causes].includes(trait.cause));
  return el("div", { "data-key": `listing of ${item.id}` },
    item.traits.length > 0 && [
      quiet("Untick a word, name or value to rank the item without it. A number or a day's hours then becomes the usual one."),
      el("div", { class: "chips", role: "group", "aria-label": "Traits", "data-key": "chips" },
        chips.map((trait) => traitChip(item, trait, causes.includes(trait.cause))),
        item.traits.length > MOST_CHIPS && moreButton("traits", `Show all ${item.traits.length}`))],
    disclosure("fields", "Edit its text and values", Object.keys(state.fields).length > 0,
      quiet("What you type replaces the whole field. Nothing is saved."),
      el("div", { class: "editor" }, item.fields.map((one) => listingField(item, one, stripped)))));
}

function traitChip(item, { cause, fields }, isCause) {
  const isTypedOver = fields.every((name) => Object.hasOwn(state.fields, name));
  return el("label", { class: `chip ${isCause ? "is-cause" : ""}`, "data-key": `chip ${cause}`, title: isTypedOver && "Its field is edited below." },
    checkbox(`trait ${cause}`, !state.without.includes(cause), () => change({ item: item.id, without: toggled(state.without, cause) }), { disabled: isTypedOver && "" }),
    el("span", { class: "title" }, cause), isCause && tag("a reason", "cause"));
}

function listingField(item, { name, kind, value: own, choices }, stripped) {
  const untyped = String((Object.hasOwn(stripped, name) ? stripped[name] : own) ?? "");
  const value = valueIn(state.fields, name) ?? untyped;
  const edited = ({ target }) => {
    const isOwn = target.value === String(own ?? "") && !state.without.length;
    return { ...NOT_TRIED, item: item.id, fields: withValue(state.fields, name, isOwn ? undefined : target.value) };
  };
  const shared = { name, "data-key": `box ${name}` }, oninput = (event) => type(event.target, edited(event));
  const options = [...new Set(["", ...choices, value])].map((choice) => [choice, choice || "not stated"]);
  const control = choices.length ? select({ ...shared, onchange: (event) => update(edited(event)) }, value, options)
    : kind === "text" ? el("textarea", { ...shared, oninput, rows: Math.min(10, 1 + untyped.split("\n").length + Math.floor(untyped.length / 70)) }, value)
    : el("input", { ...shared, oninput, value, inputmode: kind === "number" && "decimal", placeholder: { hours: "closed", labels: "one|another" }[kind] });
  return field(name, name, `${["text", "labels"].includes(kind) ? "wide" : ""} ${value === String(own ?? "") ? "" : "edited"}`, control);
}

// Each user's request gives the same fields, so any will do.
function strippedFields(asker, item) {
  return (state.without.length && reply("what-if", { ...asker, item, without: state.without }).answer?.fields) || {};
}
