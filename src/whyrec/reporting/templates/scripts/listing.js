// The live page: an item's traits to switch off, and its fields to edit.

const MOST_CHIPS = 16, TYPING_MS = 350;

// `change(changes, replace)` goes to the address with those changes.
function listingEditor(item, change) {
  const chips = el("div", { class: "chips", role: "group", "aria-label": "Traits" });
  const inputs = new Map(item.fields.map((field) => [field.name, fieldInput(field)]));
  const details = el("details", {}, el("summary", {}, "Edit its text and values"),
    quiet("What you type replaces the whole field. Nothing is saved."),
    el("div", { class: "editor" }, item.fields.map((field) =>
      el("label", { class: field.kind === "text" || field.kind === "labels" ? "wide" : "" }, el("small", {}, field.name), inputs.get(field.name)))));
  let showsAll = false, last, timer, lastTyped;

  function fieldInput(field) {
    const shared = { name: field.name, onchange: () => typed(field), onblur: () => { lastTyped = null; } };
    if (field.choices.length) {
      return el("select", shared, el("option", { value: "" }, "not stated"), field.choices.map((choice) => el("option", { value: choice }, choice)));
    }
    const oninput = () => { clearTimeout(timer); timer = setTimeout(() => typed(field), TYPING_MS); };
    if (field.kind === "text") return el("textarea", { ...shared, oninput, rows: Math.min(10, 1 + field.value.split("\n").length + Math.floor(field.value.length / 90)) });
    if (field.kind === "number") return el("input", { ...shared, oninput, type: "number", step: "any" });
    // Half an hour or half a label is no value, so these wait for Enter.
    return el("input", { ...shared, placeholder: { hours: "closed", labels: "one|another" }[field.kind] });
  }

  function typed(field) {
    clearTimeout(timer);
    const { value } = inputs.get(field.name), { fields, without } = readAddress();
    if (!chips.isConnected || (field.kind === "number" && value === "") || value === fields[field.name]) return;
    const isOwn = value === String(field.value ?? "") && !without.length;
    if (isOwn) delete fields[field.name];
    else fields[field.name] = value;
    // One spell of typing is one step for Back.
    change({ fields }, lastTyped === field.name);
    lastTyped = field.name;
  }

  function chip(trait, state, isCause) {
    const isOff = state.without.includes(trait.cause);
    const isTypedOver = trait.fields.every((name) => Object.hasOwn(state.fields, name));
    return el("label", { class: `chip ${isCause ? "is-cause" : ""}`, title: isTypedOver && "Its field is edited below." },
      el("input", { type: "checkbox", checked: !isOff && "", disabled: isTypedOver && "", "data-key": `trait ${trait.cause}`,
        onchange: () => change({ without: toggled(readAddress().without, trait.cause) }) }),
      el("span", {}, trait.cause), isCause && tag("a reason", "cause"));
  }

  // `changed` are the fields as the server last ranked them, and `answer` may not have come yet.
  function update(state, changed, answer) {
    last = [state, changed, answer];
    const causes = answer?.results.flatMap((result) => result.what_if.without ?? []) ?? [];
    const effects = new Map(answer?.influences.filter((one) => one.kind === "trait").map((one) => [one.cause, Math.abs(one.effect)]));
    const weight = (trait) => (causes.includes(trait.cause) ? Number.MAX_VALUE : effects.get(trait.cause) ?? 0);
    const shown = item.traits.toSorted((a, b) => weight(b) - weight(a))
      .filter((trait, n) => showsAll || n < MOST_CHIPS || state.without.includes(trait.cause) || causes.includes(trait.cause));
    fill(chips, shown.map((trait) => chip(trait, state, causes.includes(trait.cause))),
      item.traits.length > MOST_CHIPS && el("button", { class: "link", "data-key": "all traits", onclick: () => { showsAll = !showsAll; update(...last); } },
        showsAll ? "Show fewer" : `Show all ${item.traits.length}`));
    for (const field of item.fields) {
      const input = inputs.get(field.name), isTyped = Object.hasOwn(state.fields, field.name), isChanged = Object.hasOwn(changed, field.name);
      const isBeingTyped = document.activeElement === input && lastTyped === field.name && isTyped;
      if (!isBeingTyped) input.value = (isTyped ? state.fields : isChanged ? changed : { [field.name]: field.value })[field.name] ?? "";
      input.parentNode.classList.toggle("edited", isTyped || isChanged);
      details.open ||= isTyped;
    }
  }

  const node = card("listing", "What its listing says",
    item.traits.length > 0 && quiet("Each trait is a word, name or value. Untick one to rank the item without it. A number or a day's hours then becomes the catalogue's usual one."),
    chips, details);
  return { node, update };
}
