// The view is all in the address, after the #, so that links, Back and reload work in a file too.

const LISTS = ["history", "remove", "add", "without", "skip", "word", "open"];
// Each of these holds values by name, as in field.price=9.
const PREFIXES = { fields: "field.", profile: "profile.", context: "context." };

function readAddress(query = location.hash.slice(1)) {
  const state = Object.fromEntries([...LISTS.map((name) => [name, []]), ...Object.keys(PREFIXES).map((part) => [part, {}])]);
  for (const [name, value] of new URLSearchParams(query)) {
    const part = Object.keys(PREFIXES).find((one) => name.startsWith(PREFIXES[one]));
    if (LISTS.includes(name)) state[name].push(value);
    else if (part) state[part][name.slice(PREFIXES[part].length)] = value;
    else if (!Object.hasOwn(PREFIXES, name)) state[name] = value;
  }
  return state;
}

function asQuery(state) {
  return new URLSearchParams(Object.entries(state).flatMap(([name, values]) => (Object.hasOwn(PREFIXES, name)
    ? Object.entries(values).map(([column, value]) => [PREFIXES[name] + column, value ?? ""])
    : [values ?? []].flat().map((value) => [name, value])))).toString();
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
