// The live page, on two runs: what changed for everyone, and for one user.

function diffView() {
  return [
    heading("What changed?"), quiet(`The old run is experiment ${data.since.experiment}, ranked by “${data.since.recommender}”. `, data.since.as_of),
    whenReady(reply("diff", { k: state.k, max_users: state.max_users }), "Ranking each user's list in both runs, and finding what moved it.", diffPart),
  ];
}

function diffPart(diff) {
  const movers = (name, title, items) => items.length > 0 && el("div", { id: name }, el("h4", {}, title), firstFew(name, items, 5, (one) =>
    linkRow(address({ item: one.item_id, k: state.k }), `${number(one.before)} → ${number(one.after)}`, one.title || one.item_id)));
  const share = ([cause, value]) => ({ cause, kind: "history", value, figure: percent(value) });
  return el("div", { id: "diff", class: "halves" },
    el("div", { class: "stack" },
      panel("headline", diff.headline, sentences(diff.findings), diff.notes.length > 0 && quiet(plainly(diff.notes.join(" "))),
        Object.keys(diff.parts).length > 0 && [el("h4", {}, "What caused the entries and exits"),
          quiet("A part is a cause if its old version, taken into the new system, undoes the change."),
          barChart(["Part", "How often", "Share"], Object.entries(diff.parts).map(share))],
        disclosure("groups", "By group", false, table("Overlap by group", ["Group", "Users", "List kept"],
          diff.groups.map((row) => [`${row.by}: ${row.group}`, number(row.users), percent(row.overlap)]))))),
    diff.users.length > 0 && el("div", { class: "stack" },
      panel("movers", "Whose lists changed most", quiet("How much of their list each kept. Pick one to see why."),
        firstFew("users", diff.users, FEW_USERS, (one) => linkRow(address({ user: one.user_id, item: one.item_id, k: state.k }), percent(one.overlap), one.user_id))),
      panel("items", "Which items moved most", quiet("In how many lists each was, and is now."),
        el("div", { class: "halves" }, movers("gained", "Gained", diff.gained), movers("lost", "Lost", diff.lost)))));
}

// It compares the two real runs, whatever the what-if is.
function changePanel(id) {
  const old = (one) => linkRow(address(choosing(one.id, id)), place(one.rank), one.title);
  return id !== undefined && panel("change", isChanged() ? "Since the old run, without your changes" : "Since the old run",
    whenReady(reply("change", { user: state.user, item: id, k: state.k }), "Comparing the two runs.", ({ text, old_top }) => [
      sentences(text.split("\n")),
      old_top.length > 0 && disclosure("old-list", "Their old list", false, el("ol", { class: "rows" }, old_top.map(old))),
    ]));
}
