// The live page: a user or a visitor. Its parts are kept between addresses, so a box keeps its focus.

const LENGTHS = [3, 5, 10, 20];
const EDITED_CARDS = "#history, #listing";

class UserView {
  #listing = new Latest();
  #asking = new Latest();
  #history = historyList();
  #historyNote = el("div", {});
  #list = el("div", {});
  #commands = el("div", {});
  #answer = el("section", { id: "answer", class: "card", tabindex: -1 });
  #editorSlot = el("div", { id: "listing-slot" });
  #bar = el("aside", { id: "what-if", "aria-label": "What if", hidden: "" });
  #error = el("div", {});
  #columns;
  // What is known so far about the address: the server's list, the chosen item, and its answer.
  #state; #ranked; #item; #why; #editor; #subject;

  constructor(state) {
    this.isVisitor = state.user === undefined;
    const adder = data.reads_history && itemFinder("add", this.isVisitor ? "Add to their history" : "What if they also chose…", (id) => this.#add(id));
    this.#columns = el("div", { class: "columns", hidden: "" },
      card("history", "What they chose", this.#historyNote, this.#history, adder),
      el("section", { id: "list", class: "card" }, this.#list,
        itemFinder("why-not", "Why not this one?", (id) => go(this.#choosing(id))), this.#commands),
      this.#answer, this.#editorSlot);
    fill(view, heading(this.isVisitor ? "A new visitor" : ["User ", state.user]), this.#error, this.#columns, this.#bar);
  }

  close() {
    this.#listing.cancel();
    this.#asking.cancel();
  }

  #change = (changes, replace) => go({ ...this.#state, item: this.#item?.id, ...changes }, replace);

  // Edits to one listing mean nothing for another item.
  #choosing = (item) => ({ ...this.#state, item, without: [], fields: {} });

  #add(id) {
    const { history, remove, add } = this.#state;
    const entry = this.#ranked?.history.find((one) => one.id === id);
    if (entry) return entry.state === "removed" && this.#change({ remove: toggled(remove, id) });
    if (this.isVisitor) go({ visitor: 1, k: this.#state.k, history: [...history, id] });
    else this.#change({ add: [...add, id] });
  }

  async show(state) {
    this.#state = state;
    const asker = { user: state.user, history: state.history, k: state.k };
    const isEmpty = this.isVisitor && !state.history.length;
    for (const part of [this.#list.parentNode, this.#answer, this.#editorSlot]) part.hidden = isEmpty;
    if (isEmpty) return this.#showEmpty();
    this.#list.setAttribute("aria-busy", true);
    await this.#listing.run(async (ask) => {
      const id = state.item ?? (await ask("what-if", asker)).top[0]?.id;
      const subject = JSON.stringify([asker, id]);
      if (subject !== this.#subject) {
        // The unchanged list comes first, so that a faulty change still leaves a page to undo it on.
        const [ranked, item] = await Promise.all([ask("what-if", { ...asker, item: id }), id === undefined ? null : ask("item", { item: id })]);
        [this.#subject, this.#ranked, this.#item] = [subject, ranked, item];
        this.#askWhy({ ...asker, item: id });
      }
      this.#ranked = await ask("what-if", { ...asker, item: id, ...(isChanged(state) ? changesIn(state) : {}) });
      keepingPlace(EDITED_CARDS, () => this.#draw());
    }, (message) => keepingPlace(EDITED_CARDS, () => this.#draw(message)));
  }

  #showEmpty() {
    this.close();
    this.#subject = this.#ranked = undefined;
    this.#columns.hidden = false;
    this.#bar.hidden = true;
    fill(this.#history);
    fill(this.#error);
    fill(this.#historyNote, quiet("Nothing yet. Search for the items that they chose, oldest first, to see what they would be shown."));
  }

  #askWhy(pair) {
    const item = this.#item, ranked = this.#ranked;
    this.#why = null;
    this.#answer.dataset.item = item?.id ?? "";
    this.#editor = item?.fields.length ? listingEditor(item, this.#change) : null;
    fill(this.#editorSlot, this.#editor?.node);
    if (!item) return fill(this.#answer, el("h3", {}, "Nothing is recommended"), quiet("No candidate is left after their history and the recommender's filters."));
    const title = (standing) => question(item, standing, ranked.top_k, address({ item: item.id, k: this.#state.k }));
    const standing = { rank: ranked.item.rank, among: ranked.candidate_count, recommended: ranked.top.some((one) => one.id === item.id) };
    fill(this.#answer, title(standing), waiting("Looking for the reason. You can change things meanwhile."));
    this.#asking.run(async (ask) => {
      const why = await ask("answer", pair);
      const notes = why.notes.map((note) => el("p", {}, note)), first = why.leading_notes;
      this.#why = why;
      keepingPlace(EDITED_CARDS, () => {
        fill(this.#answer, title(why), notes.slice(0, first),
          shortestFirst(why.results).map((result) => reason(result, why, el("div", { class: "actions" }))),
          notes.slice(first), influenceChart(why), copyButtons(why.commands));
        this.#drawMarks();
      });
      revealCause(this.#history);
    }, (message) => fill(this.#answer, title(standing), problem(message)));
  }

  #draw(error) {
    const state = this.#state, ranked = this.#ranked;
    this.#list.removeAttribute("aria-busy");
    fill(this.#error, error && problem(error));
    if (!ranked) return;
    this.#columns.hidden = false;
    this.#bar.hidden = !isChanged(state);
    fill(this.#bar, whatIfBar(state, ranked, error, () => this.#change(NO_CHANGES)));
    fill(this.#commands, isChanged(state) && !error && copyButtons(ranked.commands));
    this.#drawList(state, ranked);
    this.#drawMarks();
  }

  #drawList(state, ranked) {
    const { top, dropped, item, top_k } = ranked;
    const rows = (items) => el("ol", { class: "rows" }, items.map((one) =>
      rankedRow(one, address(this.#choosing(one.id)), one.id === item?.id, state.add.includes(one.id) && tag("just added"))));
    const isBelow = item && ![...top, ...dropped].some((one) => one.id === item.id);
    const lengths = [...new Set([...LENGTHS, data.top_k, top_k])].sort((a, b) => a - b);
    fill(this.#list, el("h3", { style: "margin-top: 0" }, isChanged(state) ? "What they would be shown" : "What they are shown"),
      quiet(el("label", {}, "The top ", el("select", { "data-key": "k", style: "padding: 1px 4px", onchange: (event) => go({ ...state, k: event.target.value }) },
        lengths.map((k) => el("option", { selected: k === top_k && "" }, String(k))))), ` of ${number(ranked.candidate_count)}. Pick one to see why.`),
      el("div", { id: "top" }, rows(top)),
      dropped.length > 0 && el("div", { id: "dropped" }, el("h4", {}, `Fell out of the top ${top_k}`), rows(dropped)),
      isBelow && [el("h4", {}, "Not shown"), rows([item])],
      [...top, ...dropped].some((one) => one.held_out) && quiet(HELD_OUT));
  }

  // What depends on both the what-if and the answer, which come in either order.
  #drawMarks() {
    const state = this.#state, { history, fields } = this.#ranked, results = this.#why?.results ?? [];
    const causes = results.flatMap((result) => result.what_if.remove ?? []);
    const toggle = (item) => () => {
      const name = item.state === "added" ? "add" : "remove";
      this.#change({ [name]: toggled(this.#state[name], item.id) });
    };
    const count = history.filter((item) => item.state !== "removed").length;
    fill(this.#historyNote, quiet(`${counted(count, "item")}, newest first. `,
      data.reads_history ? "Untick one to rank without it." : "This recommender knows users by id, so their history cannot be changed."));
    fill(this.#history, history.toReversed().map((item) => historyRow(item, causes.includes(item.id), data.reads_history && toggle(item))));
    for (const result of results) {
      fill(this.#answer.querySelector(`[data-method="${result.method}"] .actions`), tryButton(result, state, this.#change),
        el("small", {}, sameChanges(state, result.what_if) ? "The list now shows this change." : "See the list with this change. Nothing is saved."));
    }
    this.#editor?.update(state, fields, this.#why);
  }
}
