// report.html: one user, with what the run computed for them.

const BASELINE = "That is the paper's baseline: another recommender, with a list of its own.";

function reportUser(user, state) {
  const asked = user.pairs.find((one) => one.item === state.item && one.baseline === Boolean(state.baseline));
  const pair = asked ?? user.pairs[0];
  const at = (one, method = state.method) => address({ user: user.id, item: one.item, baseline: one.baseline ? 1 : null, method });
  const rows = (baseline) => el("ol", { class: "rows" }, user.pairs.filter((one) => one.baseline === baseline).map((one) =>
    rankedRow({ ...items.get(one.item), rank: one.rank, held_out: one.chosen_later }, at(one), one === pair, !one.recommended && tag("not recommended"))));
  const causes = pair.results.find((result) => result.method === "history" && result.verified)?.what_if.remove ?? [];
  const history = historyList();
  fill(history, user.history.map((id) => historyRow(items.get(id), causes.includes(id))));
  return [
    heading(data.shows_ids ? "User " : "", user.id),
    state.item !== undefined && !asked && problem(`This file has no answer about the item ${state.item} for this user. For any pair, run whyrec serve.`),
    el("div", { class: "columns" },
      card("history", "What they chose",
        quiet(user.history.length < user.history_length ? `${user.history.length} of ${number(user.history_length)} items, newest first.` : "Newest first."), history),
      card("list", user.pairs.every((one) => one.recommended) ? "What they are shown" : "What was asked about",
        quiet("Pick one to see why. ", user.pairs.some((one) => one.chosen_later) && HELD_OUT), rows(false),
        user.pairs_left_out > 0 && el("p", { class: "notice" }, `${counted(user.pairs_left_out, "further explained item")} did not fit in this file. For any of them, run whyrec serve.`),
        user.pairs.some((one) => one.baseline) && el("details", { open: pair.baseline && "" },
          el("summary", { class: "quiet" }, "The list of the paper's baseline, another recommender"), rows(true))),
      reportAnswer(pair, state.method)),
    methodsCompared(pair, state.method, at),
  ];
}

// A link to one method's result opens on that result.
function reportAnswer(pair, method) {
  const linked = pair.results.find((result) => result.method === method);
  const verified = pair.results.filter((result) => result.verified);
  const readable = Object.keys(HALVES).flatMap((method) => verified.filter((result) => result.method === method));
  const shown = readable.length ? readable : verified.filter((result) => !data.controls.includes(result.method)).slice(0, 1);
  return el("section", { id: "answer", class: "card", tabindex: -1, "data-item": pair.item },
    question(items.get(pair.item), pair, data.top_k, address({ item: pair.item })),
    pair.baseline && el("p", { class: "notice" }, `This is about the list of counter. ${BASELINE}`),
    linked ? (linked.verified ? reason(linked, pair) : resultCard(pair, linked)) : shortestFirst(shown).map((result) => reason(result, pair)),
    !linked && !shown.length && el("p", {}, "No reason was found that holds when the list is ranked again. Each method says why below."),
    influenceChart(pair),
    pair.command && copyButtons({ [pair.command.startsWith("whyrec") ? "shell" : "Python"]: pair.command }));
}

function methodsCompared(pair, method, at) {
  const methods = pair.results.map((result) => result.method);
  const chosen = methods.includes(method) ? method : null;
  return el("section", { id: "methods" }, el("h2", {}, "The same question, by each method"),
    quiet(`Each looks for a small change that moves the item ${pair.recommended ? "out of" : "into"} the top ${data.top_k}. `,
      el("del", {}, "Removed"), ", ", el("ins", {}, "added"),
      pair.results.some((result) => result.reviewed.length) && [", ", el("mark", {}, "also in the user's own review")],
      ". Verified means that it did move when the list was ranked again."),
    el("div", { class: "switch", role: "group", "aria-label": "Method" }, [null, ...methods].map((one) =>
      el("a", { class: `button ${one === chosen ? "main" : ""}`, href: at(pair, one), "data-key": `method ${one}`, "aria-current": one === chosen }, one ?? "Side by side"))),
    el("div", { class: "results" }, pair.results.filter((result) => !chosen || result.method === chosen).map((result) => resultCard(pair, result))));
}

function resultCard(pair, result) {
  const [look, verdict] = result.verified ? ["good", "✓ Verified"] : result.found ? ["bad", "✕ Failed verification"] : ["quiet", "None found"];
  const note = result.verified ? result.proof : `${result.reason[0].toUpperCase()}${result.reason.slice(1)}.`;
  return el("article", { class: `card result ${look === "bad" ? "failed" : ""}`, "data-method": result.method },
    el("header", {}, el("b", {}, result.method, data.controls.includes(result.method) && " (a control)"), el("span", { class: `flag ${look}` }, verdict)),
    resultBody(result, pair), note && quiet(note));
}
