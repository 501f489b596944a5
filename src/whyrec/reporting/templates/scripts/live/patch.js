// The live page: make the document like a newly built one, and keep the nodes that can stay.
// A box so keeps its caret, a list its scroll position, and a button the click that has begun on it.

const HANDLERS = ["onclick", "onchange", "oninput", "onkeydown", "onsubmit"];

const keyOf = (node) => node.id || node.dataset?.key;
const likeness = (node) => `${node.nodeName} ${keyOf(node) ?? ""}`;

function patchChildren(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], likeness);
  const nodes = children.map((child) => {
    const old = spare.get(likeness(child))?.shift();
    return old ? patch(old, child) : child;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  if (fresh.runsItself) return old;
  const { value, checked } = fresh;
  // A person opens and closes details. The state only opens them, once.
  if (fresh.open && !old.hasAttribute("data-opened")) old.open = true;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  patchChildren(old, [...fresh.childNodes]);
  if (old.type === "checkbox") old.checked = checked;
  else if (old.matches("input, select, textarea") && old.value !== value) old.value = value;
  return old;
}

// A part with a life of its own, such as a search box, is left alone for as long as its key stays.
function runningItself(key, node) {
  node.dataset.key = key;
  node.runsItself = true;
  return node;
}

// Not every browser gives the focus to what is tapped.
let lastTouched = null;
for (const name of ["pointerdown", "focusin"]) addEventListener(name, (event) => { lastTouched = event.target; }, true);

// What is being worked on keeps the focus, and stays where it is on the screen though cards above it grow.
function patchView(children) {
  const focused = view.contains(document.activeElement) && document.activeElement;
  const card = focused && focused.closest("section[tabindex]");
  const top = view.contains(lastTouched) ? lastTouched.getBoundingClientRect().top : -1;
  patchChildren(view, present(children));
  if (top >= 0 && top < innerHeight && view.contains(lastTouched)) scrollBy(0, lastTouched.getBoundingClientRect().top - top);
  if (!focused || focused === document.activeElement) return;
  const heirs = [focused, keyOf(focused) && byKey(view, keyOf(focused)), card, view.querySelector("#answer") ?? view.querySelector("#listing"), view.querySelector("h2")];
  heirs.find((node) => node?.isConnected)?.focus({ preventScroll: true });
}
