// Keeps the browser's history to one entry for each thing that a person does.
//
// Streamlit adds an entry for every change of the address: three for one switch of pages, and one for each step of a
// slider. It has no call that replaces an entry, so its calls of pushState pass through here.

/** The keys that sliders set. Moving them again and again adds one entry in all. */
const SLIDER_KEYS = new Set(["iou", "conf", "conf_b", "try"]);
/** Tells Python that an address comes from the history, and is not merely out of date. See state/url_state.py. */
const RETURN_KEY = "_returned";
const ACTIONS = ["pointerdown", "click", "keydown", "change", "drop"];

const push = history.pushState.bind(history);
let hasActed = false;
let wasSliding = false;

/** @param {URL} next */
function movesOnlySliders(next) {
  /** @param {URL} url */
  const rest = (url) =>
    JSON.stringify([url.pathname, ...[...url.searchParams].filter(([key]) => !SLIDER_KEYS.has(key))]);
  return rest(next) === rest(new URL(location.href));
}

/** @type {History["pushState"]} */
function pushOrReplace(state, unused, url) {
  const next = new URL(url ?? "", location.href);
  // Every place has a query. Streamlit empties it on the way to a page, even to the one that is shown.
  if (!next.search && next.pathname === location.pathname) return;
  const isSliding = movesOnlySliders(next);
  if (hasActed && location.search && !(isSliding && wasSliding)) {
    push(state, unused, url);
    wasSliding = isSliding;
  } else {
    history.replaceState(state, unused, url);
    wasSliding &&= isSliding;
  }
  hasActed = false;
}

/** Streamlit sends the address from its own listener, which runs next. */
function markAsReturned() {
  hasActed = wasSliding = false;
  const [plain, marked] = [location.href, new URL(location.href)];
  marked.searchParams.set(RETURN_KEY, String(Math.random()));
  history.replaceState(history.state, "", marked);
  setTimeout(() => location.href === marked.href && history.replaceState(history.state, "", plain));
}

function noteAction() {
  hasActed = true;
}

export function keepHistory() {
  history.pushState = pushOrReplace;
  for (const type of ACTIONS) addEventListener(type, noteAction, true);
  addEventListener("popstate", markAsReturned, true);
}
