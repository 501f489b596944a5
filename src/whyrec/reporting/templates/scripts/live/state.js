// The live page's one state, which the address spells out. A control only ever changes the state, at once,
// and `draw` makes the whole page from the state and from the replies that have come for it.

const TYPING_MS = 350;

let state = readAddress();
// The box that is being typed in, and the timer that holds requests back until the typing pauses.
let typingIn = null, typingTimer = null;

function adopt(next) {
  state = readAddress(asQuery(next));
  forgetFailures();
  draw();
}

function endTyping() {
  if (typingTimer) saveAddress(state);
  clearTimeout(typingTimer);
  typingIn = typingTimer = null;
}

// With `isStep`, Back returns to the address before.
function saveAddress(next, isStep = false) {
  if (asQuery(readAddress(asQuery(next))) === asQuery(readAddress())) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", address(next));
  } catch {
    // Browsers refuse very many addresses in a row, as from a held key. The pause saves the last.
  }
}

function navigate(next, isStep = true) {
  endTyping();
  saveAddress(next, isStep);
  adopt(next);
}

const update = (parts, isStep) => navigate({ ...state, ...parts }, isStep);

// One spell of typing in one box is one step for Back.
function type(box, parts, isStep = true) {
  saveAddress({ ...state, ...parts }, isStep && typingIn !== box);
  clearTimeout(typingTimer);
  typingIn = box;
  typingTimer = setTimeout(() => {
    typingTimer = null;
    saveAddress(state);
    draw();
  }, TYPING_MS);
  adopt({ ...state, ...parts });
}

addEventListener("focusout", () => { typingIn = null; });

addEventListener("popstate", () => {
  clearTimeout(typingTimer);
  typingIn = typingTimer = null;
  adopt(readAddress());
});

// A browser follows a link a moment later, and not at all if it leads to the same address.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(readAddress(link.getAttribute("href").slice(1)));
  if (link.matches("#list a")) showAnswer();
});
