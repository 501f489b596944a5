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
  let last = null;
  async function follow() {
    const state = readAddress(), before = last;
    last = state;
    await draw(state);
    if (last !== state) return;
    const isNewView = !before || before.user !== state.user || before.visitor !== state.visitor;
    const isNewItem = state.item !== before?.item;
    const answer = document.getElementById("answer");
    if (before && (isNewView || (isNewItem && !answer))) {
      view.querySelector("h2")?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    const isWhatIf = before && state.remove.length + state.add.length + state.without.length + Object.keys(state.fields).length;
    const top = answer?.getBoundingClientRect().top;
    if (state.item && isNewItem && !isWhatIf && (top < 0 || top > innerHeight / 2)) answer.scrollIntoView();
  }
  addEventListener("hashchange", follow);
  follow();
}
