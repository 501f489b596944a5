// report.html: one item, across the users that the file holds.

function reportItem(item) {
  const shown = data.users.flatMap((user) =>
    user.pairs.filter((pair) => pair.item === item.id && pair.recommended && !pair.baseline).map((pair) => ({ user, pair })));
  const kind = item.causes_by?.includes("history") ? "history" : "trait";
  return [
    heading(itemName(item)),
    el("div", { class: "halves" },
      card("exposure", "Who is shown it", el("p", {}, `${number(shown.length)} of the ${counted(users.size, "user")} in this file.`),
        el("ul", { class: "rows" }, shown.map(({ user, pair }) => linkRow(address({ user: user.id, item: item.id }), place(pair.rank), user.id)))),
      card("causes", "Why they are shown it", item.causes.length
        ? [quiet(`How many verified explanations by ${item.causes_by} name each cause, over every explained user.`),
          barChart(["Cause", "How often", "Users"], item.causes.map(([cause, count]) => ({ cause, kind, value: count, figure: number(count) })))]
        : quiet("No verified explanation in this run is about it."))),
  ];
}
