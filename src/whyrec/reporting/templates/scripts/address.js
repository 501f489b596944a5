// The view is all in the address, after the #, so that links, Back and reload work in a file too.

const LISTS = ["history", "remove", "add", "without", "word"];
const FIELD = "field.";

function readAddress() {
  const state = { fields: {}, ...Object.fromEntries(LISTS.map((name) => [name, []])) };
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    if (LISTS.includes(name)) state[name].push(value);
    else if (name.startsWith(FIELD)) state.fields[name.slice(FIELD.length)] = value;
    else if (name !== "fields") state[name] = value;
  }
  return state;
}

function asQuery({ fields = {}, ...rest }) {
  const named = [...Object.entries(rest), ...Object.entries(fields).map(([name, value]) => [FIELD + name, value])];
  const pairs = named.flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs).toString();
}

const address = (state) => `#${asQuery(state)}`;

// With `replace`, Back skips the address that this one follows.
function go(state, replace = false) {
  if (replace) location.replace(address(state));
  else location.hash = address(state);
}

// `draw` gets the state. The keyboard, and on a phone the screen, then follow what was chosen.
function followAddress(draw) {
  const answer = () => document.getElementById("answer");
  let last = null, shown = null;
  async function follow() {
    const state = (last = readAddress());
    await draw(state);
    if (last !== state) return;
    const before = shown;
    shown = { title: view.querySelector("h2")?.textContent, item: answer()?.dataset.item };
    const isNewView = shown.title !== before?.title;
    if (before && isNewView) {
      view.querySelector("h2")?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    if (!state.item || !shown.item || (!isNewView && shown.item === before.item)) return;
    const { top } = answer().getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) {
      answer().focus({ preventScroll: true });
      answer().scrollIntoView();
    }
  }
  addEventListener("hashchange", follow);
  follow();
}
