// The live page: a user or a visitor. Their list, the answer about one item, and what they asked with.

const LENGTHS = [3, 5, 10, 20];

const askerOf = () => ({ user: state.user, history: state.history, k: state.k });

// Edits to one listing mean nothing for another item.
const choosing = (item, current) =>
  (item === current ? { ...state, item } : { ...state, ...NOT_TRIED, item, over: undefined, without: [], fields: {} });

// `lately` holds this view's last replies. They stand in, marked as stale, so that the page does not jump at each click.
function userView(lately) {
  const isVisitor = state.user === undefined, title = heading(isVisitor ? "A new visitor" : ["User ", state.user]);
  const columns = (...cards) => el("div", { class: "user", "data-key": "columns" }, cards);
  const request = (...cards) => el("div", { id: "request", class: "stack" }, cards);
  if (isVisitor && !state.history.length) return [title, columns(request(historyPanel(null, [])))];

  const asker = askerOf(), start = reply("what-if", asker), known = (lately.start = start.answer ?? lately.start);
  if (!known && !isVisitor) return [title, whenReady(start, "Ranking their list.")];
  const asked = state.item ?? start.answer?.top[0]?.id;
  const item = asked === undefined ? {} : reply("item", { item: asked });
  // An item that does not exist takes nothing else with it.
  const id = item.status === 404 ? undefined : item.answer?.id ?? asked;
  const changes = changesIn(id === undefined ? { ...state, without: [], fields: {} } : state);
  const isDecided = state.item !== undefined || start.answer;
  const ranked = isDecided ? reply("what-if", { ...asker, item: id, ...changes }) : start;
  const why = id === undefined ? {} : reply("answer", { ...asker, item: id, over: state.over });
  // Only the main reason is marked in the other cards, and any that is being tried.
  const results = why.answer?.results.filter((result, n) => n === 0 || isApplied(result)) ?? [];
  const rival = rivalIn(ranked, { ...asker, item: state.over, ...changes });
  lately.ranked = ranked.answer ?? lately.ranked;

  return [
    title,
    columns(
      listPanel(ranked, lately.ranked ?? known, id, rival),
      el("div", { id: "about-item", class: "stack" },
        id === undefined ? noAnswerPanel(item, start) : answerPanel(id, why, reply("what-if", { ...asker, item: id }), ranked, rival?.rank),
        data.since && !isVisitor && changePanel(id ?? state.item),
        known && stagesPanel(known.stages, ranked, results),
        data.reads_listing && id !== undefined && item.answer?.fields.length !== 0 && panel("listing", "What its listing says",
          whenReady(item, "Reading its listing.", (answer) => listingEditor(answer, strippedFields(asker, id), results)))),
      request(known && valuesPanel(known.values, results), historyPanel(known, results.flatMap((result) => result.what_if.remove ?? [])))),
    whatIfBar(ranked, rankOutcome),
  ];
}

// A what-if follows one item, and only that one's listing can change. So the other is followed only if that has not.
function rivalIn(ranked, asked) {
  if (state.over === undefined || !ranked.answer) return undefined;
  const listed = [...ranked.answer.top, ...ranked.answer.dropped].find((one) => one.id === state.over);
  return listed ?? (isListingChanged() ? undefined : reply("what-if", asked).answer?.item);
}

function noAnswerPanel(item, start) {
  if (item.error) return panel("answer", "There is no such item", failure(item), quiet("Pick one from their list, or search for it there."));
  return panel("answer", start.answer ? "Nothing is recommended" : "Why is it shown?",
    start.answer && quiet("No item is left after their history and the recommender's filters."));
}

function listPanel(ranked, latest, id, rival) {
  const top_k = Number(state.k ?? data.top_k), shown = ranked.error ? null : latest, isStale = !isSettled(ranked);
  const lengths = [...new Set([...LENGTHS, data.top_k, top_k])].sort((a, b) => a - b).map((k) => [String(k), String(k)]);
  const length = select({ "data-key": "k", style: "padding: 1px 4px", onchange: ({ target }) => update({ ...NOT_TRIED, k: target.value }) }, String(top_k), lengths);
  return panel("list", isChanged() ? "What they would be shown" : "What they are shown",
    quiet(el("label", {}, "The top ", length), shown && ` of ${number(shown.candidate_count)}`, ". Pick one to see why."),
    el("div", { id: "ranks", class: isStale && "is-stale", "aria-busy": String(isStale) },
      shown ? rankedRows(shown, id, rival) : whenReady(ranked, "Ranking their list.")),
    itemFinder("why-not", "Why not this one?", (item) => { navigate(choosing(item, state.item)); showAnswer(); }),
    isChanged() && ranked.answer && disclosure("repeat", "Repeat this what-if in code", false, copying(ranked.answer.commands)));
}

function rankedRows({ top, dropped, item, top_k }, id, rival) {
  const rows = (items) => el("ol", { class: "rows" }, items.map((one) =>
    rankedRow(one, address(choosing(one.id, id)), one.id === id, state.add.includes(one.id) && tag("just added"), state.remove.includes(one.id) && tag("no longer theirs"))));
  const below = present([item, rival?.id !== item?.id && rival]).filter((one) => ![...top, ...dropped].some((other) => other.id === one.id));
  return [
    el("div", { id: "top" }, rows(top)),
    dropped.length > 0 && el("div", { id: "dropped" }, el("h4", {}, `Fell out of the top ${top_k}`), rows(dropped)),
    below.length > 0 && el("div", { id: "below" }, el("h4", {}, "Not shown"), rows(below)),
    [...top, ...dropped].some((one) => one.held_out) && quiet(HELD_OUT),
  ];
}
