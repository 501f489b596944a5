// report.html: search the sample that the file holds, and draw what the address names.

const MOST_MATCHES = 8;
const items = new Map(Object.entries(data.items).map(([id, item]) => [id, { ...item, id, title: item.label }]));
const users = new Map(data.users.map((user) => [user.id, user]));
const isPartial = users.size < data.user_count || items.size < data.item_count;
const LEFT_OUT = `This file holds ${number(users.size)} of ${counted(data.user_count, "user")}, and ${number(items.size)} of`
  + ` ${counted(data.item_count, "item")}. For the others, run whyrec serve.`;

mainFinder((text) => {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (about) => words.every((word) => about.toLowerCase().includes(word));
  const exactness = (id) => (id === text) + (id.toLowerCase() === text.toLowerCase());
  const ids = [...users.keys()].filter(fits).sort((a, b) => exactness(b) - exactness(a));
  const found = [...items.values()].filter((item) => words.length && fits(`${item.id} ${item.title}`))
    .sort((a, b) => exactness(b.id) - exactness(a.id) || b.causes.length - a.causes.length);
  const listed = { users: ids.slice(0, MOST_MATCHES), items: found.slice(0, MOST_MATCHES) };
  const counts = matchCounts(listed.users.length + listed.items.length, ids.length, found.length);
  return { ...listed, note: present([counts, isPartial && !users.has(text) && LEFT_OUT]).join(" ") };
});

followAddress((state) => {
  const missing = (kind, id) => [heading("Not in this file"), problem(`The ${kind} ${id} is not here. ${LEFT_OUT}`)];
  if (state.user === undefined && state.item !== undefined) {
    return fill(view, items.has(state.item) ? reportItem(items.get(state.item)) : missing("item", state.item));
  }
  const user = state.user === undefined ? data.users[0] : users.get(state.user);
  if (!user) return fill(view, state.user === undefined ? quiet("No user was explained in this run.") : missing("user", state.user));
  // The answer above the switch changes its height with the method, and the switch must stay put.
  const switchTop = () => view.querySelector(".switch:focus-within")?.getBoundingClientRect().top;
  const before = switchTop();
  fill(view, reportUser(user, state));
  if (before !== undefined) scrollBy(0, (switchTop() ?? before) - before);
  revealCause(view.querySelector(".history"));
});
