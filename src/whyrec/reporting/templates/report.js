"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const items = new Map(Object.entries(data.items));
const view = document.getElementById("view");
const search = document.getElementById("search");
const state = { user: data.users[0], pair: data.users[0]?.pairs[0], item: null, method: "all" };

// Children that are strings become text nodes, so a listing can never become markup.
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.addEventListener("click", value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const label = (id) => items.get(id).label;
const among = (pair) => (pair.among ? ` of ${pair.among.toLocaleString("en")}` : "");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Drawing replaces the buttons, so the keyboard's place is kept by a key.
function go(changes, focusKey) {
  Object.assign(state, changes);
  view.replaceChildren(...(state.item ? itemView() : state.user ? userView() : []));
  for (const button of document.querySelectorAll("#matches button")) {
    const shown = state.item ? `item ${state.item}` : `user ${state.user.id}`;
    button.setAttribute("aria-current", button.dataset.match === shown);
  }
  if (focusKey) (view.querySelector(`[data-key="${focusKey}"]`) ?? view).focus({ preventScroll: focusKey !== "view" });
}

function listMatches() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (text) => words.every((word) => text.toLowerCase().includes(word));
  const users = data.users.filter((user) => fits(user.id));
  const found = words.length ? [...items.keys()].filter((id) => fits(`${id} ${label(id)}`)) : [];
  found.sort((a, b) => items.get(b).causes.length - items.get(a).causes.length);
  const row = (kind, id, text, changes) =>
    el("li", {}, el("button", { class: "row", "data-match": `${kind} ${id}`, title: text, onclick: () => go(changes, "view") },
      el("small", {}, kind), el("span", {}, text)));
  document.getElementById("matches").replaceChildren(
    ...users.slice(0, 20).map((user) => row("user", user.id, user.id, { user, pair: user.pairs[0], item: null })),
    ...found.slice(0, 20).map((id) => row("item", id, label(id), { item: id })),
  );
  const more = Math.max(users.length, found.length) > 20 ? ", the first 20 listed" : "";
  document.getElementById("count").textContent =
    `${counted(users.length, "user")}${words.length ? `, ${counted(found.length, "item")}` : ""}${more}`;
}

function userView() {
  const { user, pair } = state;
  const list = (baseline) => el("ol", {}, user.pairs.map((one, n) => one.baseline === baseline &&
    el("li", {}, el("button", { class: "row pair", "data-key": `pair${n}`, "aria-current": one === pair, onclick: () => go({ pair: one }, `pair${n}`) },
      el("b", {}, `#${one.rank}`), el("span", {}, label(one.item), " ", one.chosen_later && el("small", { class: "tag" }, "chosen later"),
        !one.recommended && el("small", { class: "tag" }, "not recommended"))))));
  const baseline = user.pairs.some((one) => one.baseline) &&
    el("details", pair.baseline ? { open: "" } : {}, el("summary", { class: "quiet" }, "The aspect baseline's own list"), list(true));
  const newest = user.history.length < user.history_length ? `the newest ${user.history.length} of ${user.history_length}` : "newest first";
  const methods = pair.results.map((result) => result.method);
  const chosen = methods.includes(state.method) ? state.method : "all";
  return [
    el("div", { class: "card" }, el("div", { class: "lists" },
      el("div", {}, el("h3", { style: "margin-top: 0" }, `${user.pairs.every((one) => one.recommended) ? "Recommended to" : "Asked about for"} ${user.id} `,
        el("small", {}, `ranks${among(user.pairs[0])}`)), list(false), baseline),
      el("div", {}, el("h3", { style: "margin-top: 0" }, "History ", el("small", {}, newest)),
        el("ul", { class: "history", tabindex: 0, "aria-label": "History" }, user.history.map((id) => el("li", {}, label(id))))))),
    el("h3", { id: "question" }, pair.recommended ? `Why #${pair.rank}${among(pair)}? ` : `Why not recommended, at #${pair.rank}${among(pair)}? `,
      el("button", { class: "link", onclick: () => go({ item: pair.item }, "view") }, label(pair.item))),
    pair.command ? el("p", { class: "quiet" }, "To repeat: ", el("code", {}, pair.command)) : "",
    el("div", { class: "switch", role: "group", "aria-label": "Method" }, ["all", ...methods].map((method) =>
      el("button", { "data-key": method, "aria-pressed": method === chosen, onclick: () => go({ method }, method) },
        method === "all" ? "Side by side" : method))),
    el("div", { class: "results" },
      pair.results.filter((result) => [result.method, "all"].includes(chosen)).map((result) => resultCard(pair, result))),
  ];
}

function resultCard(pair, result) {
  const [look, verdict] = result.verified ? ["good", "✓ Verified"] : result.found ? ["bad", "✕ Failed verification"] : ["quiet", "None found"];
  const piece = ([kind, text]) => {
    if (kind === "kept") return text;
    const node = el(kind === "removed" ? "del" : "ins", {}, text);
    return kind === "removed" && result.reviewed.includes(text) ? el("mark", { title: "Also in the user's own review" }, node) : node;
  };
  const note = result.verified ? result.proof : `${result.reason[0].toUpperCase()}${result.reason.slice(1)}.`;
  return el("article", { class: `card result ${look === "bad" ? "failed" : ""}`, "data-method": result.method },
    el("header", {}, el("b", {}, result.method), el("span", { class: `flag ${look}` }, verdict)),
    result.found && el("p", {}, el("b", {}, `#${pair.rank} → #${result.rank_after}`), `${among(pair)}${result.reason_in_words ? "" : `, after ${counted(result.size, "edit")}`}`),
    result.reason_in_words && el("p", {}, result.reason_in_words),
    el("div", { class: "fields" },
      result.fields.map(([field, pieces]) => el("p", {}, el("small", {}, field), pieces.map(piece))),
      result.changes.map((change) => el("p", { class: "change" }, change.replace("->", "→")))),
    result.asides.map((aside) => el("p", {}, aside.replaceAll("->", "→"))),
    note && el("p", { class: "quiet" }, note));
}

function itemView() {
  const item = items.get(state.item);
  const most = item.causes[0]?.[1];
  const pairs = data.users.flatMap((user) =>
    user.pairs.filter((pair) => pair.item === state.item && pair.recommended && !pair.baseline).map((pair) => ({ user, pair })));
  const owners = data.users.filter((user) => user.history.includes(state.item)).length;
  return [el("div", { class: "card" },
    el("h3", {}, item.label, " ", el("small", {}, state.item)),
    el("p", { class: "quiet" }, `Among the users shown: recommended to ${pairs.length}, in the history of ${owners}.`),
    most && el("h3", {}, "What carries it ", el("small", {}, `verified explanations by ${item.causes_by}, over all users`)),
    most && el("table", { class: "causes" }, item.causes.map(([name, count]) => el("tr", {},
      el("th", { scope: "row" }, name),
      el("td", { class: "track" }, el("span", { class: "bar own", style: `width: ${(100 * count) / most}%` })),
      el("td", {}, String(count))))),
    pairs.length > 0 && el("h3", {}, "Recommended to"),
    el("ul", {}, pairs.map(({ user, pair }) => el("li", {},
      el("button", { class: "row", onclick: () => go({ user, pair, item: null }, "view") },
        el("b", {}, `#${pair.rank}${among(pair)}`), el("span", { class: "link" }, user.id))))))];
}

function drawCharts() {
  for (const figure of data.charts) {
    const canvas = el("div", { style: "height: 100%", role: "img", "aria-label": figure.layout.title.text });
    document.querySelector(".charts").append(el("div", { class: "card" }, canvas));
    requestAnimationFrame(() => Plotly.newPlot(canvas, figure.data, figure.layout, { displayModeBar: false, responsive: true }));
  }
}

search.addEventListener("input", listMatches);
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    event.preventDefault();
    document.querySelector("#matches button")?.click();
  }
});
listMatches();
go({});
