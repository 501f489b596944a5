// The live page's small parts. None holds anything that the state does not.

const toggled = (list, entry) => (list.includes(entry) ? list.filter((one) => one !== entry) : [...list, entry]);
const withValue = (values, name, value) =>
  Object.fromEntries(Object.entries({ ...values, [name]: value }).filter(([, one]) => one !== undefined));
const valueIn = (values, name) => (Object.hasOwn(values, name) ? values[name] : undefined);
const percent = (share) => (share === null ? "not measured" : `${(100 * share).toFixed(1)}%`);
const sentences = (texts) => texts.map(plainly).filter(Boolean).map((text) => el("p", {}, text));

// It can take the focus from a control that has gone.
const panel = (id, title, ...children) => el("section", { id, class: "card", tabindex: -1 }, el("h3", {}, title), children);

const disclosure = (key, summary, isOpened, ...children) =>
  el("details", { id: key, open: isOpened && "", "data-opened": isOpened && "" }, el("summary", {}, summary), children);

const checkbox = (key, isTicked, onchange, more = {}) =>
  el("input", { type: "checkbox", checked: isTicked && "", "data-key": key, onchange, ...more });

const select = (attributes, chosen, options) =>
  el("select", attributes, options.map(([value, label]) => el("option", { value, selected: value === chosen && "" }, label)));

const field = (key, label, look, ...controls) =>
  el("label", { class: `field ${look}`, "data-key": `field ${key}` }, el("small", {}, label), controls);

const isOpen = (name) => state.open.includes(name);

const moreButton = (name, label) =>
  el("button", { class: "link more", "data-key": `more ${name}`, onclick: () => update({ open: toggled(state.open, name) }, false) },
    isOpen(name) ? "Show fewer" : label);

// The first few of the `entries`, and a button for the rest.
const firstFew = (name, entries, few, row) => [
  el("ul", { class: "rows" }, entries.slice(0, isOpen(name) ? Infinity : few).map(row)),
  entries.length > few && moreButton(name, `and ${number(entries.length - few)} more`),
];

const failure = ({ error, status }) => [problem(error),
  ![404, 413, 422].includes(status) && el("button", { class: "button", onclick: () => update({}, false) }, "Try again")];

// A reply as `lay` lays it out, or what is being waited for, or why it failed.
const whenReady = (one, doing, lay) => (one.answer ? lay(one.answer) : one.error ? failure(one) : waiting(doing));

const copying = (commands) => runningItself(`copy ${commands.Python}`, copyButtons(commands));

// It outlives the drawing that made it, so `choose` may read only the state.
const itemFinder = (id, label, choose) =>
  runningItself(`${id} finder`, finder(id, label, "An item's title or id", (text) => findLive(text, false), (match) => choose(match.id)));

const itemLink = (id) =>
  el("a", { href: address({ item: id, k: state.k }), title: "This item's own page" }, named(id).title === id ? `item ${id}` : named(id).title);

// Headers and rows of cells. The first cell names its row.
const table = (label, headers, rows) =>
  el("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, el("table", {},
    el("thead", {}, el("tr", {}, headers.map((header) => el("th", { scope: "col" }, header)))),
    el("tbody", {}, rows.map(([name, ...cells]) => el("tr", {}, el("th", { scope: "row" }, name), cells.map((cell) => el("td", {}, cell)))))));
