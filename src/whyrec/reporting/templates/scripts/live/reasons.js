// The live page: the answer about one item, and its path through the stages.

// `real` and `ranked` are the replies without and with the changes. `rival` is the rank of the item that it is `over`.
function answerPanel(id, why, real, ranked, rival) {
  return el("section", { id: "answer", class: "card", tabindex: -1, "data-item": id },
    isChanged() ? changedQuestion(id, real.answer, ranked, rival) : el("h3", { id: "question" }, realQuestion(id, real.answer, rival)),
    el("div", { "data-key": `reasons for ${id} ${state.over}` },
      whenReady(why, "Looking for the reason. You can change things meanwhile.", (answer) => reasonsPart(id, answer, ranked))),
    state.over === undefined
      ? disclosure("comparing", "Why is it above or below another item?", false, itemFinder("over", "Compare it with", (over) => { update({ over }); showAnswer(); }))
      : el("p", {}, el("a", { href: address({ ...state, over: undefined }), "data-key": "alone" }, "Stop comparing")));
}

function realQuestion(id, real, rival) {
  if (!real) return ["About ", itemLink(id)];
  const { rank } = real.item, standing = rank === null ? "" : `${place(rank)} of ${number(real.candidate_count)}`;
  if (state.over !== undefined) {
    const side = rival === undefined || rival === rank ? "above or below" : (rank ?? Infinity) < (rival ?? Infinity) ? "above" : "below";
    return ["Why is ", itemLink(id), ` (${place(rank)}) ${side} `, itemLink(state.over), rival !== undefined && ` (${place(rival)})`, "?"];
  }
  if (rank === null) return ["Why is ", itemLink(id), " not shown?"];
  return ["Why is ", itemLink(id), rank <= real.top_k ? ` ${standing}?` : ` not in the top ${real.top_k}? It is ${standing}.`];
}

// The list beside it shows the what-if, so the card starts there too. The reasons are those of the real request.
function changedQuestion(id, real, { answer, error }, rival) {
  const standing = answer ? `is ${place(answer.item.rank)}` : error ? "could not be ranked" : "is being ranked";
  return [
    el("h3", { id: "question" }, "With your changes, ", itemLink(id), ` ${standing}`,
      state.over !== undefined && rival !== undefined && [", and ", itemLink(state.over), ` is ${place(rival)}`], "."),
    el("h4", { class: "as-it-is" }, real && state.over === undefined ? `Without your changes it is ${place(real.item.rank)}.` : "Without your changes:"),
  ];
}

function reasonsPart(id, why, ranked) {
  const [main, ...others] = why.results;
  const box = (result) => reason({ ...result, method: result.kind }, why, tryingReason(result, id, ranked));
  const summary = others.length ? `${counted(others.length, "other reason")}, and the details` : "The details";
  return [
    state.over !== undefined && isChanged() && el("p", {}, why.standing),
    sentences(why.before), main && box(main), sentences(why.after),
    disclosure("rest", summary, others.some((result) => result.kind === state.tried),
      others.map(box), sentences(why.further), influenceChart(why), copying(why.commands)),
  ];
}

// Until the ranks come, `stages` only names them.
function stagesPanel(stages, ranked, results) {
  const ranks = ranked.answer?.item && ranked.answer.stages.map((one) => one.rank);
  const standing = (n) => {
    if (!ranks) return "";
    if (state.skip.includes(stages[n].stage)) return "skipped";
    return ranks[n] !== null ? place(ranks[n]) : n === 0 || ranks[n - 1] !== null ? "removes it" : "–";
  };
  const row = ({ stage }, n) => {
    const isCause = results.some((result) => result.kind === "stages" && result.causes.includes(stage));
    return el("li", { "data-key": `row ${stage}` }, el("label", { class: `row ${isCause ? "is-cause" : ""}`, "data-stage": stage },
      checkbox(`stage ${stage}`, !state.skip.includes(stage), () => change({ skip: toggled(state.skip, stage) })),
      el("span", {}, el("span", { class: "title" }, stage), isCause && tag("a reason", "cause")),
      el("b", { class: standing(n) === "removes it" && "bad" }, standing(n))));
  };
  return stages.length > 1 && panel("stages", "Its path through the stages",
    quiet("Its place after each stage. Untick one to skip it."), el("ol", { class: "rows" }, stages.map(row)));
}
