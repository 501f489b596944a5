// The live page: draw the view that the state names.

const scoreboard = document.getElementById("scoreboard");
// What was on the screen after the last drawing, to tell when the keyboard and the screen should follow.
let drawn = null;

function startView() {
  const user = data.first_user, item = reply("what-if", { user }).answer?.top[0]?.id;
  const start = (title, text, next, label) =>
    el("section", { class: "card" }, el("h3", {}, title), el("p", {}, text), el("a", { class: "button", href: address(next) }, label));
  return [
    heading("What would you like to know?"),
    el("p", {}, "Search above for a user or an item, or start from an example. Each reason is proven by ranking again, and nothing that you change is saved."),
    el("div", { class: "starts" },
      start("Why is someone shown this, and not that?", "Pick an item in their list, or search for one that is missing. Change what they did, and see the list move.", { user }, `Open user ${user}`),
      start("Who is shown an item?", `See who gets it and why${data.reads_listing ? ", edit its listing, and get advice on reaching more people" : ", and what takes its place"}.`,
        item === undefined ? { user } : { item }, "Open an item"),
      data.reads_history && start("What would someone new see?", "Give a visitor a few items, and see their list.", { visitor: 1 }, "Make a visitor"),
      start("What is wrong overall?", "Find items that everyone or nobody is shown, and what decides the lists.", { view: "audit" }, "Run the audit"),
      data.since && start("What changed?", "Compare every list with that of the old run, and see what caused each move.", { view: "diff" }, "Compare the runs"),
      scoreboard && start("Is the recommender any good?", "See how accurate it is, and how often each method's reasons hold.", { view: "scoreboard" }, "Open the scoreboard")),
  ];
}

// A name that changes only when the subject does, and what draws it.
function chosenView() {
  if (state.user !== undefined) return [`user ${state.user}`, userView];
  if (state.visitor !== undefined || state.history.length) return ["visitor", userView];
  if (state.item !== undefined) return [`item ${state.item}`, itemView];
  if (state.view === "audit") return ["audit", auditView];
  if (state.view === "diff" && data.since) return ["diff", diffView];
  if (state.view === "scoreboard" && scoreboard) return ["scoreboard", () => heading("Scoreboard")];
  return ["start", startView];
}

function draw() {
  const [name, build] = chosenView(), before = drawn, isNew = name !== before?.name;
  if (isNew) drawn = { name, lately: {}, wantsAnswer: state.item !== undefined };
  wanted.clear();
  patchView([el("div", { "data-key": name }, build(drawn.lately))]);
  dropUnwanted();
  view.toggleAttribute("data-waiting", isWaiting());
  scoreboard?.toggleAttribute("hidden", name !== "scoreboard");
  if (isNew && before) {
    view.querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  followAnswer();
}

// A link to a pair opens on its answer, and the reason in a long history is brought into sight.
// Neither may move what a person has begun to use.
function followAnswer() {
  const list = view.querySelector("ul.history"), cause = list?.querySelector(".is-cause")?.parentNode.dataset.item;
  if (cause && cause !== drawn.cause && !list.matches(":hover, :focus-within")) revealCause(list);
  drawn.cause = cause;
  if (!drawn.wantsAnswer || !document.getElementById("answer")) return;
  drawn.wantsAnswer = false;
  if (document.activeElement.matches("body, h2")) showAnswer();
}

function showAnswer() {
  const answer = document.getElementById("answer"), { top } = answer.getBoundingClientRect();
  answer.focus({ preventScroll: true });
  if (top < 0 || top > innerHeight / 2) answer.scrollIntoView();
}

mainFinder((text) => findLive(text, true), navigate);
draw();
