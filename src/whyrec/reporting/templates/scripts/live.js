// The live page: draw the view that the address names.

let current = { name: null, view: null };

mainFinder((text) => findLive(text, true));

followAddress((state) => {
  const isVisitor = state.user === undefined && (state.visitor !== undefined || state.history.length > 0);
  const isItem = state.user === undefined && !isVisitor && state.item !== undefined;
  if (!isVisitor && !isItem) state.user ??= data.first_user;
  const name = JSON.stringify(isItem ? "item" : [state.user]);
  if (name !== current.name) {
    current.view?.close();
    current = { name, view: isItem ? new ItemView() : new UserView(state) };
  }
  return current.view.show(state);
});
