// The live page: ask the server.

const MOST_REMEMBERED = 200;
const remembered = new Map();

// The model does not change while it is served, so Back needs no second search.
async function ask(name, parameters, signal) {
  const isPost = name === "what-if";
  const body = isPost ? JSON.stringify(parameters) : undefined;
  const url = isPost ? `api/${name}` : `api/${name}?${asQuery(parameters)}`;
  if (remembered.has(url + body)) return remembered.get(url + body);
  const options = isPost ? { method: "POST", headers: { "Content-Type": "application/json" }, body } : {};
  const response = await fetch(url, { ...options, signal }).catch(() => {
    throw new Error("The server does not answer. Start whyrec serve again, and reload this page.");
  });
  const answer = await response.json().catch(() => ({ detail: `The server refused the request (${response.status}).` }));
  if (!response.ok) throw new Error(answer.detail);
  if (answer.as_of) showIfOutdated(answer.as_of);
  if (remembered.size >= MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
  remembered.set(url + body, answer);
  return answer;
}

// The header has the first sentence. Any other says that the files or a newer run have overtaken the answers.
function showIfOutdated(asOf) {
  const notice = document.getElementById("outdated");
  notice.textContent = asOf.replace(data.as_of, "").trim();
  notice.hidden = !notice.textContent;
}

// Only the latest question of a part of the page counts. An earlier one is cancelled, which ends its search.
class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  // `work` gets a function like `ask`. Nothing that follows a cancelled question runs.
  async run(work, onError) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      await work(async (name, parameters) => {
        const answer = await ask(name, parameters, signal);
        signal.throwIfAborted();
        return answer;
      });
    } catch (error) {
      if (!signal.aborted) onError(error.message);
    }
  }
}

async function findLive(text, withUsers) {
  const found = await ask("search", { q: text });
  const users = withUsers ? found.users : [], isListed = text || !withUsers;
  const items = isListed ? found.items : [];
  return { users, items, note: matchCounts(users.length + items.length, withUsers ? found.user_count : 0, isListed ? found.item_count : 0) };
}

const itemFinder = (id, label, choose) =>
  finder(id, label, "An item's title or id", (text) => findLive(text, false), (match) => choose(match.id));
