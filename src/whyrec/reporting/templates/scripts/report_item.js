// report.html: one item, across the users that the file holds.

function reportItem(item) {
  const shown = data.users.flatMap((user) =>
    user.pairs.filter((pair) => pair.item === item.id && pair.recommended && !pair.baseline).map((pair) => ({ user, pair })));
  const group = ({ kind, by, counts }) => [
    quiet(`How many verified explanations by ${by} name each cause, over every explained user.`, kind === "baseline" && ` ${BASELINE}`),
    barChart(["Cause", "How often", "Users"], counts.map(([cause, count]) => ({ cause, kind, value: count, figure: number(count) }))),
  ];
  return [
    heading(itemName(item)),
    el("div", { class: "halves" },
      card("exposure", "Who is shown it", el("p", {}, `${number(shown.length)} of the ${counted(users.size, "user")} in this file.`),
        el("ul", { class: "rows" }, shown.map(({ user, pair }) => linkRow(address({ user: user.id, item: item.id }), place(pair.rank), user.id)))),
      card("causes", "Why they are shown it", item.causes.length ? item.causes.map(group)
        : quiet(shown.length ? "No method but a control verified a reason for showing it." : "It is in no list that this run explained."))),
  ];
}
