// The live page: an item, across users. Its answers are slow, so each part comes when it is ready.

const FEW_USERS = 6;

function itemView() {
  const item = reply("item", { item: state.item }), title = heading(itemName(named(item.answer?.id ?? state.item)));
  if (!item.answer) return [title, whenReady(item, "Reading its listing.")];
  const asked = { item: state.item, k: state.k }, sampled = { ...asked, max_users: state.max_users }, isEditable = item.answer.fields.length > 0;
  // The server takes these in turn, and the quickest should come first.
  const exposure = reply("exposure", sampled), causes = isSettled(exposure) ? reply("causes", sampled) : {};
  const advice = isEditable && isSettled(causes) ? reply("advice", { ...asked, word: state.word }) : {};
  const reach = isListingChanged() ? reply("reach", { ...asked, without: state.without, fields: state.fields }) : {};
  return [
    title,
    el("div", { class: "halves", "data-key": "columns" },
      el("div", { class: "stack" },
        panel("exposure", `Who is shown it${isListingChanged() ? ", without your edits" : ""}`, whenReady(exposure, "Ranking it for each user.", exposurePart)),
        panel("causes", "Why they are shown it", whenReady(causes, "Testing its causes for each of them.", causesPart))),
      el("div", { class: "stack" },
        isEditable && panel("listing", "What its listing says", listingEditor(item.answer, strippedFields({ user: data.first_user }, state.item)),
          isListingChanged() && el("div", { id: "reach" }, whenReady(reach, "Ranking the edited item for each user.", reachPart))),
        panel("advice", "What would show it to more people", isEditable
          ? [adviceForm(), el("div", { id: "advised" }, whenReady(advice, "Trying edits to its listing.", advicePart))]
          : quiet("This recommender reads no listing, so no edit to it can help.")))),
    isListingChanged() && whatIfBar(reach, ({ before, after, users }) => ["Shown to ", el("b", {}, `${number(before)} → ${number(after)}`), ` of ${counted(users, "user")}`]),
  ];
}

const withUser = (user, more = {}) => address({ user, item: state.item, k: state.k, ...more });

function exposurePart(exposure) {
  const ranks = Object.entries(exposure.ranks).sort((a, b) => a[1] - b[1]);
  const users = (name, title, some) => some.length > 0 && el("div", { id: name }, el("h4", {}, title),
    firstFew(name, some, FEW_USERS, ([user, rank]) => linkRow(withUser(user), place(rank), user)));
  // The lists below say what these notes do.
  const isSample = (note) => note.startsWith("These users are a seeded sample");
  const notes = exposure.notes.filter((note) => !isSample(note) && !/^(Closest to getting it|The \d+ closest most often|It is lifted most by)/.test(note));
  const most = Math.min(5 * exposure.users, data.user_count, data.most_users);
  return [
    el("p", {}, el("span", { class: "figure" }, number(exposure.shown)), ` of ${counted(exposure.users, "user")} are shown it in their top ${exposure.top_k}.`),
    exposure.notes.some(isSample) && quiet("These users are a random sample. ",
      exposure.users < most && el("a", { href: address({ ...state, max_users: most }) }, `Rank it for ${most < data.user_count ? number(most) : "all"} users`)),
    sentences(notes),
    el("div", { class: "halves", "data-key": "users" },
      users("shown", "Shown to", ranks.slice(0, exposure.shown)), users("closest", "Closest to being shown it", ranks.slice(exposure.shown))),
    exposure.rivals.length > 0 && [el("h4", {}, "What takes its place"), quiet("How many of the closest users are shown each item."),
      el("ul", { class: "rows" }, exposure.rivals.slice(0, 5).map((rival) =>
        linkRow(address({ item: rival.item_id, k: state.k }), number(rival.users), rival.title || rival.item_id)))],
    copying(exposure.commands),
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

function reachPart({ users, before, after, gained, lost, top_k, is_sample }) {
  const moved = (name, title, some) => some.length > 0 && el("div", { id: name }, el("h4", {}, title), firstFew(name, some, 3, (one) =>
    linkRow(withUser(one.user, { without: state.without, fields: state.fields }), `${place(one.rank_before)} → ${place(one.rank)}`, one.user)));
  return [
    el("p", {}, `With your edits it is in the top ${top_k} for `, el("b", {}, number(after)), ` of ${is_sample ? "a random " : ""}${counted(users, "user")}. Without them, for ${number(before)}.`),
    el("div", { class: "halves" }, moved("gained", "Gained", gained), moved("lost", "Lost", lost)),
  ];
}

function adviceForm() {
  const words = state.draft ?? state.word.join(" ");
  const onsubmit = (event) => {
    event.preventDefault();
    update({ word: words.split(/[\s,]+/).filter(Boolean), draft: undefined });
  };
  return el("form", { onsubmit }, el("label", { for: "words", class: "quiet" }, "Words that are true of it, and may be added"),
    el("div", { class: "actions", style: "margin: 2px 0 10px" },
      el("input", { id: "words", value: words, placeholder: "None: use those of similar items", style: "flex: 1; min-width: 0; font-size: 16px",
        oninput: ({ target }) => type(target, { draft: target.value }) }),
      el("button", { class: "button", "data-key": "advise" }, "Advise")));
}

function advicePart(advice) {
  const { users, lists_before, gained, lost, top_k, fields } = advice, [user] = advice.gained_users;
  return [
    advice.edits.length ? [
      el("p", {}, `With these edits it is in the top ${top_k} for `, el("b", {}, number(lists_before + gained - lost)), ` of ${counted(users, "user")}, where it is now for `,
        el("b", {}, number(lists_before)), `: ${number(gained)} gained and ${number(lost)} lost. The search did not see these users.`),
      markedFields(advice.marked, advice.changes), quiet(advice.caveat),
      el("p", {}, el("a", { href: withUser(user, { fields }) }, `Try the edits on ${user}, who is gained`)),
    ] : el("p", {}, "No edit held up: none was found that gains beyond chance, among users whom the search did not see."),
    copying(advice.commands),
  ];
}
