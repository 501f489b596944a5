// The live page: all lists together.

const FIGURE_NAMES = { coverage: "Coverage", concentration: "Concentration", best_sellers: "Best sellers", impersonal: "Impersonal", fragile: "Fragile" };

function auditView() {
  const audit = reply("audit", { k: state.k, by: state.by, max_users: state.max_users });
  const smaller = Math.ceil((state.max_users ?? 100) / 4);
  return [
    heading("What is wrong overall?"),
    whenReady(audit, "Ranking every list, and testing what decides it. This may take a minute or two.", auditPart),
    audit.status === 503 && el("p", {}, el("a", { href: address({ ...state, max_users: smaller }) }, `Audit ${counted(smaller, "user")} instead`)),
  ];
}

function figureName(name) {
  const [, kind, part] = name.match(/^([^.]*)\.?(.*)$/s);
  return kind === "decided_by" ? `Decided by ${part}` : kind === "stage" ? `Stage “${part}”` : FIGURE_NAMES[kind] ?? name;
}

function auditPart(audit) {
  const warnings = audit.findings.filter((one) => one.is_warning), others = audit.findings.filter((one) => !one.is_warning);
  const names = Object.keys(audit.meanings), range = (name) => audit.intervals[name]?.map(percent).join("–");
  const columns = reply("what-if", { user: data.first_user }).answer?.values.filter((one) => one.part === "profile").map((one) => one.name) ?? [];
  return el("div", { id: "audit", class: "halves" },
    el("div", { class: "stack" },
      panel("findings", warnings.length ? counted(warnings.length, "warning") : "Nothing looks like a fault", warnings.map(findingPart),
        others.length > 0 && disclosure("notes", `${counted(others.length, "finding")} that a sound system may have too`, !warnings.length, others.map(findingPart))),
      panel("deciders", "What decides these lists", sentences([audit.statement]), audit.notes.length > 0 && quiet(plainly(audit.notes.join(" "))), copying(audit.commands))),
    el("div", { class: "stack" },
      panel("figures", `The top ${audit.top_k} of ${counted(audit.user_count, "user")}`,
        el("table", { class: "shares" }, el("tbody", {}, names.map((name) => el("tr", {}, el("th", { scope: "row" }, figureName(name)),
          el("td", {}, percent(audit.figures[name]), range(name) && el("small", {}, range(name))), el("td", { class: "quiet" }, audit.meanings[name])))))),
      columns.length > 0 && panel("groups", "By group",
        field("by", "Group users by", "", select({ "data-key": "by", onchange: ({ target }) => update({ by: target.value || undefined }) },
          state.by ?? "", [["", "nothing"], ...columns.map((name) => [name, name])])),
        audit.groups.length > 0 && table("Groups", [state.by, "Users", ...names.map(figureName)],
          audit.groups.map((group) => [String(group.value), number(group.users), ...names.map((name) => percent(group[name]))])))));
}

function findingPart({ text, test, is_warning, user_id: user, item_ids: [item] }) {
  const example = { user: user ?? undefined, item, k: state.k };
  return el("div", { class: "finding" }, el("p", { class: is_warning && "flag bad" }, plainly(text)),
    quiet("Test: ", plainly(test), " ", (user ?? item) !== undefined && el("a", { href: address(example) }, "See an example")));
}
