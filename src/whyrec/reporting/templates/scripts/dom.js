// Building elements, and small phrases.

const data = JSON.parse(document.getElementById("data").textContent);
const view = document.getElementById("view");

const present = (children) => children.flat(Infinity).filter(Boolean);

// Children that are strings become text nodes, so a listing can never become markup.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const byKey = (parent, key) => [...parent.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);

// Drawing replaces the controls, so the keyboard's place is kept by their keys.
function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = node.scrollTop;
  node.replaceChildren(...present(children));
  node.scrollTop = scrolled;
  if (key) byKey(node, key)?.focus({ preventScroll: true });
}

const number = (value) => value.toLocaleString("en");
const place = (rank) => (rank === null ? "not listed" : `#${number(rank)}`);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const quiet = (...children) => el("p", { class: "quiet" }, children);
const waiting = (text) => el("p", { class: "waiting", role: "status" }, text);
const problem = (text) => el("p", { class: "notice bad", role: "alert" }, text);
const tag = (text, look = "") => [" ", el("small", { class: `tag ${look}` }, text)];
const card = (id, title, ...children) =>
  el("section", { id, class: "card" }, el("h3", {}, title), children);

// The id tells apart two items with one title.
const itemName = ({ id, title }) =>
  [el("span", { class: "title" }, title), title !== id && [" ", el("small", {}, id)]];

function heading(...children) {
  const node = el("h2", { tabindex: -1 }, children);
  document.title = `${node.textContent} · whyrec`;
  return node;
}

for (const button of document.querySelectorAll("[data-jump]")) {
  button.addEventListener("click", () => {
    const section = document.getElementById(button.dataset.jump);
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  });
}
