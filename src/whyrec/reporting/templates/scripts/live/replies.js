// The live page: what the server has said. A reply is filed under its request, so a late one can mislead nobody.

const MOST_REMEMBERED = 200;
const POSTED = ["what-if", "reach"];
// By request: { answer }, { error, status }, or while it is under way { controller }.
const replies = new Map();
const wanted = new Set();
// Titles by id, as replies and searches have named them.
const titles = new Map();

async function fetchAnswer(name, parameters, signal) {
  const options = POSTED.includes(name) && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(parameters) };
  const response = await fetch(options ? `api/${name}` : `api/${name}?${asQuery(parameters)}`, { ...options, signal }).catch(() => null);
  if (!response) return { error: "The server does not answer. If it has stopped, start it again." };
  const answer = await response.json().catch(() => null), { status } = response;
  if (response.ok && answer) return { answer };
  return { status, error: plainly(answer?.detail ?? `The server refused the request (${status}).`) };
}

// What is known of a request. If that is nothing, it is sent, and the page is drawn again when it returns.
// The model does not change while it is served, so Back needs no second search.
function reply(name, parameters) {
  const key = `${name} ${JSON.stringify(parameters)}`;
  wanted.add(key);
  if (!replies.has(key) && !typingTimer) {
    const controller = new AbortController();
    replies.set(key, { controller });
    fetchAnswer(name, parameters, controller.signal).then((result) => {
      if (controller.signal.aborted) return;
      replies.set(key, result);
      if (result.answer) learnFrom(result.answer);
      draw();
    });
  }
  return replies.get(key) ?? {};
}

const isSettled = (one) => Boolean(one?.answer || one?.error);
const isWaiting = () => [...wanted].some((key) => !isSettled(replies.get(key)));

// Cancelling a request also ends its search on the server.
function dropUnwanted() {
  for (const [key, { controller }] of replies) {
    if (wanted.has(key) || !(controller || replies.size > MOST_REMEMBERED)) continue;
    controller?.abort();
    replies.delete(key);
  }
}

// Whatever a person does next asks again. An id that is unknown stays so.
function forgetFailures() {
  for (const [key, { error, status }] of replies) if (error && status !== 404) replies.delete(key);
}

function learnFrom(answer) {
  for (const { id, title } of [answer, answer.top, answer.history].flat().filter((one) => one?.title)) titles.set(id, title);
  if (!answer.as_of) return;
  // The header has the first sentence. Any other says that the files or a newer run have overtaken the answers.
  const notice = document.getElementById("outdated");
  notice.textContent = answer.as_of.replace(data.as_of, "").trim();
  notice.hidden = !notice.textContent;
}

const named = (id) => ({ id, title: titles.get(id) ?? id });

async function findLive(text, withUsers) {
  const { answer: found, error } = await fetchAnswer("search", { q: text });
  if (error) throw new Error(error);
  for (const { id, title } of found.items) titles.set(id, title);
  const users = withUsers ? found.users : [], isListed = text || !withUsers;
  const items = isListed ? found.items : [];
  return { users, items, note: matchCounts(users.length + items.length, withUsers ? found.user_count : 0, isListed ? found.item_count : 0) };
}
