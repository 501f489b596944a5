// The live page: an item, across users. Its answers are slow, so each part comes when it is ready.

const MOST_USERS_LISTED = 6;

class ItemView {
  #latest = new Latest();

  close() {
    this.#latest.cancel();
  }

  // It resolves once the page is laid out, and the parts follow.
  show(state) {
    const asked = { item: state.item, k: state.k };
    const parts = Object.fromEntries(["exposure", "causes", "advice"].map((name) => [name, el("div", {})]));
    return new Promise((laidOut) => this.#latest.run(async (ask) => {
      const item = await ask("item", { item: state.item });
      fill(view, heading(itemName(item)), el("div", { class: "halves" },
        card("exposure", "Who is shown it", parts.exposure),
        el("div", { class: "stack" }, card("causes", "Why they are shown it", parts.causes),
          card("advice", "What would show it to more people", item.fields.length > 0 && adviceForm(state), parts.advice))));
      fill(parts.exposure, waiting("Ranking it for each user."));
      fill(parts.causes, waiting("Testing its causes for each of them."));
      fill(parts.advice, item.fields.length ? waiting("Trying edits to its listing.") : quiet("This recommender reads no listing, so no edit to it can help."));
      laidOut();
      const exposure = await ask("exposure", { ...asked, max_users: state.max_users });
      const ranks = Object.entries(exposure.ranks).sort((a, b) => a[1] - b[1]);
      const shown = ranks.slice(0, exposure.shown), closest = ranks.slice(exposure.shown);
      fill(parts.exposure, exposurePart(state, exposure, shown, closest));
      fill(parts.causes, causesPart(await ask("causes", { ...asked, max_users: state.max_users })));
      if (item.fields.length) fill(parts.advice, advicePart(state, await ask("advice", { ...asked, word: state.word })));
    }, (message) => {
      if (!parts.exposure.isConnected) fill(view, heading("Item ", state.item), problem(message));
      Object.values(parts).filter((part) => part.querySelector(".waiting")).forEach((part, n) => fill(part, n === 0 && problem(message)));
      laidOut();
    }));
  }
}

function exposurePart(state, exposure, shown, closest) {
  const users = (title, ranks) => ranks.length > 0 && el("div", {}, el("h4", {}, title),
    el("ul", { class: "rows" }, ranks.slice(0, MOST_USERS_LISTED).map(([user, rank]) => linkRow(address({ user, item: state.item, k: state.k }), place(rank), user))),
    ranks === shown && ranks.length > MOST_USERS_LISTED && quiet(`and ${number(ranks.length - MOST_USERS_LISTED)} more`));
  // The lists below say what these notes do.
  const isSample = (note) => note.startsWith("These users are a seeded sample");
  const notes = exposure.notes.filter((note) => !isSample(note) && !/^(Closest to getting it|The \d+ closest most often|It is lifted most by)/.test(note));
  const most = Math.min(5 * exposure.users, data.user_count, data.most_users);
  return [
    el("p", {}, el("span", { class: "figure" }, number(exposure.shown)), ` of ${counted(exposure.users, "user")} are shown it in their top ${exposure.top_k}.`),
    exposure.notes.some(isSample) && quiet("These users are a random sample. ",
      exposure.users < most && el("a", { href: address({ ...state, max_users: most }) }, `Rank it for ${most < data.user_count ? number(most) : "all"} users`)),
    notes.map((note) => el("p", {}, note)),
    el("div", { class: "halves" }, users("Shown to", shown), users("Closest to being shown it", closest)),
    exposure.rivals.length > 0 && [el("h4", {}, "What takes its place"), quiet("How many of the closest users are shown each item."),
      el("ul", { class: "rows" }, exposure.rivals.slice(0, 5).map((rival) =>
        linkRow(address({ item: rival.item_id, k: state.k }), number(rival.users), rival.title || rival.item_id)))],
    copyButtons(exposure.commands),
  ];
}

function causesPart({ users, causes }) {
  if (!users) return quiet("None of these users is shown it. Pick one of the closest to see why not.");
  if (!causes.length) return quiet(`No history item or trait lifts it for the ${counted(users, "user")} shown it. Pick one to see what else does.`);
  const row = (one) => ({ ...one, value: one.users, figure: number(one.users), note: `${KIND_NOTES[one.kind]}, decisive for ${number(one.decisive)}` });
  return [
    quiet(`What lifts it most for each of the ${counted(users, "user")} shown it, tested by ranking again. A cause is decisive if the item leaves the list without it.`),
    barChart(["Cause", "How often", "Users"], causes.map(row)),
  ];
}

function adviceForm(state) {
  const input = el("input", { id: "words", "data-key": "words", value: state.word.join(" "), placeholder: "None: use those of similar items", style: "flex: 1" });
  const onsubmit = (event) => {
    event.preventDefault();
    go({ ...state, word: input.value.split(/[\s,]+/).filter(Boolean) });
  };
  return el("form", { onsubmit }, el("label", { for: "words", class: "quiet" }, "Words that are true of it, and may be added"),
    el("div", { class: "actions", style: "margin: 2px 0 10px" }, input, el("button", { class: "button", "data-key": "advise" }, "Advise")));
}

function advicePart(state, advice) {
  const { users, lists_before, gained, lost, top_k } = advice, [user] = advice.gained_users;
  const fields = Object.fromEntries(Object.entries(advice.fields).map(([name, value]) => [name, value ?? ""]));
  return [
    advice.edits.length ? [
      el("p", {}, `With these edits it is in the top ${top_k} for `, el("b", {}, number(lists_before + gained - lost)), ` of ${counted(users, "user")}, where it is now for `,
        el("b", {}, number(lists_before)), `: ${number(gained)} gained and ${number(lost)} lost. The search did not see these users.`),
      markedFields(advice.marked, advice.changes), quiet(advice.caveat),
      el("p", {}, el("a", { href: address({ user, item: state.item, k: state.k, fields }) }, `Try the edits on ${user}, who is gained`)),
    ] : el("p", {}, "No edit held up: none was found that gains beyond chance, among users whom the search did not see."),
    copyButtons(advice.commands),
  ];
}
