// The rows of a top list and of a history.

const HELD_OUT = "“Held out” marks what they went on to choose, unseen by the recommender.";

// `item` has an id, a title and a rank. With `rank_before`, the row shows how far it moved.
function rankedRow(item, href, isCurrent, ...tags) {
  const { rank_before: before = item.rank } = item, rose = (item.rank ?? Infinity) < (before ?? Infinity);
  const move = before !== item.rank && el("small", { class: `move ${rose ? "good" : "bad"}` },
    el("span", { role: "img", "aria-label": rose ? "rose" : "fell" }, rose ? "▲" : "▼"), before === null ? " new" : ` from ${place(before)}`);
  return el("li", {}, el("a", { class: "row", href, "aria-current": isCurrent, "data-key": `ranked ${item.id}`, "data-item": item.id },
    el("b", {}, item.rank === null ? "–" : place(item.rank)),
    el("span", {}, itemName(item), item.rank === null && tag("not listed"), item.held_out && tag("held out"), tags), move));
}

const historyRow = (item, isCause) =>
  el("li", {}, el("div", { class: `row ${isCause ? "is-cause" : ""}`, "data-item": item.id },
    el("span", {}, itemName(item), isCause && tag("a reason", "cause"))));

const historyList = () => el("ul", { class: "rows history", tabindex: 0, "aria-label": "History" });

// In a long history the reason would be out of sight.
function revealCause(list) {
  const row = list.querySelector(".is-cause");
  if (!row) return;
  const isHidden = row.offsetTop < list.scrollTop || row.offsetTop + row.offsetHeight > list.scrollTop + list.clientHeight;
  if (isHidden) list.scrollTop = row.offsetTop - 60;
}

const linkRow = (href, lead, ...children) =>
  el("li", {}, el("a", { class: "row", href }, el("b", {}, lead), el("span", { class: "link" }, children)));
