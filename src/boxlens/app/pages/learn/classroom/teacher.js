// The teacher's page, which is on the projector.
import { setText } from "../../../web/dom.js";
import { setUpComposer } from "./composer.js";
import { Connection } from "./connection.js";
import { find, fromTemplate } from "./page.js";
import { setUpPlan, showPlan } from "./plan.js";
import { Screens } from "./screens.js";

/** @import { View } from "./types.js" */

const ADDRESS_KEY = "boxlens.class-address";
/** @type {Record<string, "next" | "back">} */
const STEP_KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back" };

const screens = new Screens();
/** @type {Connection} */
let connection;

/** @param {View} view */
function show(view) {
  if (screens.show(view, connection, true)) showAddress();
  if (view.ended) {
    for (const part of document.querySelectorAll("header, footer, dialog")) part.remove();
    return;
  }
  const { position } = connection;
  const { answered = 0, revealed = false } = view.steps[position] ?? {};
  if (!revealed) screens.question?.showCount(answered, view.students);
  setText(find("#students"), `${view.students} ${view.students === 1 ? "student" : "students"}`);
  setText(find("#position"), view.step ? `Step ${position + 1} of ${view.steps.length}` : "");
  find("#back").disabled = !view.step;
  find("#next").disabled = position === view.steps.length - 1;
  find("#next").classList.toggle("primary", !screens.question || revealed);
  find("#reveal").hidden = !screens.question || revealed;
  find("#repeat").hidden = !revealed;
  find("#follow").ariaPressed = !view.free;
  find("#free").ariaPressed = view.free;
  showPlan(view);
}

// A computer may be on several networks, and only the teacher can tell which one the phones are on.
function showAddress() {
  for (const invitation of document.querySelectorAll(".invitation")) {
    const addresses = /** @type {HTMLElement[]} */ ([...invitation.children]);
    const chosen = addresses[Number(sessionStorage.getItem(ADDRESS_KEY)) % addresses.length];
    for (const address of addresses) address.hidden = address !== chosen;
    setText(find("#invite .typed"), chosen.dataset.typed);
  }
}

/** @param {"reveal" | "repeat"} action */
function onStep(action) {
  connection.act({ do: action, step: connection.view?.step?.id });
}

/**
 * A presenter's remote has two keys. They go through a lesson's own steps first, and reveal before they go on.
 * @param {KeyboardEvent} event
 */
function pressKey(event) {
  const [key, { view }] = [STEP_KEYS[event.key], connection];
  if (!key || !view || view.ended || event.altKey || event.ctrlKey || event.metaKey) return;
  const isInControl = /** @type {Element} */ (event.composedPath()[0]).matches("input, select, canvas");
  if (event.key.startsWith("Arrow") && isInControl) return;
  if (find("dialog[open]")) return event.stopPropagation();
  if (screens.lesson?.canGo(key)) return;
  event.preventDefault();
  const listed = view.steps[connection.position];
  if (key === "next" && listed?.answered && !listed.revealed && !view.free) onStep("reveal");
  else connection.goOn(key === "next" ? 1 : -1);
}

function start() {
  connection = new Connection(show);
  find("#invitation > div").append(fromTemplate("lobby"));
  showAddress();
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.matches(".other-address"))) return;
    sessionStorage.setItem(ADDRESS_KEY, String(Number(sessionStorage.getItem(ADDRESS_KEY)) + 1));
    showAddress();
  });
  // While capturing, so that it comes before the board's own listener.
  document.addEventListener("keydown", pressKey, true);
  find("#invite").onclick = () => find("dialog#invitation").showModal();
  find("#back").onclick = () => connection.goOn(-1);
  find("#next").onclick = () => connection.goOn(1);
  find("#reveal").onclick = () => onStep("reveal");
  // A double click on Reveal must not land on the button that takes its place.
  find("#repeat").onclick = (/** @type {MouseEvent} */ { detail }) => detail > 1 || onStep("repeat");
  find("#follow").onclick = () => connection.act({ do: "pace", free: false });
  find("#free").onclick = () => connection.act({ do: "pace", free: true });
  setUpPlan(connection);
  setUpComposer(connection);
}

if (find("body.teacher")) start();
