// A search box. `find(text)` gives { users, items, note }, and `choose` gets the match that is picked.

function finder(id, label, placeholder, find, choose) {
  const list = el("ul", { id: `${id}-matches`, role: "listbox", "aria-label": "Matches" });
  const note = el("p", { class: "quiet", role: "status" });
  // A click must not take the focus from the box, which would close the matches first.
  const popup = el("div", { class: "matches", hidden: "", onmousedown: (event) => event.preventDefault() }, list, note);
  const input = el("input", {
    id, type: "text", placeholder, autocomplete: "off", spellcheck: "false", role: "combobox", "data-key": id,
    "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": "false",
    oninput: search, onclick: search, onblur: () => show(false), onkeydown: onKey,
  });
  let matches = [], active = -1, latest = Promise.resolve();

  function show(isOpen) {
    popup.hidden = !isOpen;
    list.hidden = !matches.length;
    input.setAttribute("aria-expanded", isOpen && matches.length > 0);
    if (!isOpen) highlight(-1);
  }

  function highlight(n) {
    active = n;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === n));
    if (n < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[n].id);
    list.children[n].scrollIntoView({ block: "nearest" });
  }

  function pick(match) {
    input.value = "";
    latest = Promise.resolve();
    show(false);
    choose(match);
  }

  function search() {
    const text = input.value.trim();
    const mine = Promise.resolve(find(text)).catch((error) => ({ users: [], items: [], note: error.message })).then((found) => {
      if (latest !== mine) return;
      matches = [...found.users.map((user) => ({ kind: "user", id: user, title: user })), ...found.items.map((item) => ({ kind: "item", ...item }))];
      matches.sort((a, b) => (b.id === text) - (a.id === text));
      fill(list, matches.map((match, n) => el("li", { id: `${id}-${n}`, role: "option", onclick: () => pick(match) },
        el("small", { class: "tag" }, match.kind), " ", itemName(match))));
      note.textContent = found.note;
      highlight(-1);
      show(document.activeElement === input);
    });
    return (latest = mine);
  }

  async function onKey(event) {
    if (event.key === "Escape") show(false);
    if (!["ArrowDown", "ArrowUp", "Enter"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    await (popup.hidden ? search() : latest);
    if (!matches.length || popup.hidden) return;
    if (event.key === "ArrowDown") return highlight((active + 1) % matches.length);
    if (event.key === "ArrowUp") return highlight((Math.max(active, 0) + matches.length - 1) % matches.length);
    // U1 must never open U10, so Enter takes only the very id, the one title that fits, or what is highlighted.
    const text = input.value.trim().toLowerCase();
    const sure = matches[active] ?? matches.find((match) => match.id.toLowerCase() === text)
      ?? (matches.length === 1 && !matches[0].id.toLowerCase().includes(text) && matches[0]);
    if (sure) pick(sure);
    else highlight(0);
  }

  return el("div", { class: "finder" }, el("label", { for: id }, label), input, popup);
}

function matchCounts(listed, userCount, itemCount) {
  const counts = present([userCount && counted(userCount, "user"), itemCount && counted(itemCount, "item")]).join(" and ");
  if (!counts) return "Nothing matches.";
  return listed < userCount + itemCount ? `${listed} of ${counts}. Type more to narrow them.` : "";
}

function mainFinder(find, goTo = go) {
  const open = (match) => goTo({ [match.kind]: match.id });
  document.getElementById("finder").append(finder("search", "Find a user or an item", "An id, or words of a title", find, open));
}
