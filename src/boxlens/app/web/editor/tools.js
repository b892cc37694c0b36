// The controls that every editor of labels has: the reviewer's name, the class, the buttons of the keys, and who said what.
import { element, setText, swatch } from "../dom.js";
import { withStorage } from "./outbox.js";

/** @import { Shape } from "./shapes.js" */
/** @typedef {{ who: string, what: string, time: string, verdict: string, fix: Shape | null, overruled: boolean }} Decision */

const NAME_KEY = "boxlens.reviewer";

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

/** @param {Shape} shape */
export function titleOf({ name, crowd }) {
  return crowd ? `${name} (crowd)` : name;
}

/**
 * @param {string} key
 * @param {string} text
 */
export function keyButton(key, text, title = "") {
  const parts = [element("kbd", {}, key.toUpperCase()), element("span", {}, text)];
  return element("button", { "data-key": key, ...(title && { title }) }, ...parts);
}

/** @returns {HTMLInputElement} */
export function nameField() {
  const texts = { "aria-label": "Your name", placeholder: "Your name", title: "Stored with each of your decisions" };
  const field = element("input", { class: "reviewer", maxlength: 100, autocomplete: "off", ...texts });
  field.value = withStorage((storage) => storage.getItem(NAME_KEY)) ?? "";
  field.oninput = () => withStorage((storage) => storage.setItem(NAME_KEY, field.value));
  return field;
}

// A list for the pointer, and a field for the keyboard. Typing into a list would depend on how fast the keys arrive.
export class ClassPicker {
  /** @type {string[]} */
  names = [];
  isForNewClass = false;

  /** @param {(name: string) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    /** @type {HTMLSelectElement} */
    this.list = element("select", { "aria-label": "Class of the label" });
    /** @type {HTMLOptionElement} Stands in the list while there is no class to show. */
    this.prompt = element("option", { value: "", disabled: "", hidden: "" });
    /** @type {HTMLInputElement} */
    this.field = element("input", {
      "aria-label": "Class name",
      placeholder: "Name, then Enter",
      maxlength: 100,
      hidden: "",
    });
    this.root = element("label", {}, element("kbd", {}, "K"), this.list, this.field);
    this.list.onchange = () => {
      const name = this.list.value;
      this.list.blur();
      if (name) onChoose(name);
      else this.ask(true);
    };
    this.field.onblur = () => this.finish();
  }

  get isAsking() {
    return !this.field.hidden;
  }

  /** The class that Enter would choose: the typed one, or the first that starts so, or else a new one. */
  get meant() {
    const typed = this.field.value.trim();
    const alike = this.names.filter((name) => name.toLowerCase().startsWith(typed.toLowerCase()));
    const same = alike.includes(typed) ? typed : alike.find((name) => name.length === typed.length);
    return typed && (same ?? (this.isForNewClass ? typed : (alike[0] ?? typed)));
  }

  get hint() {
    const { meant } = this;
    if (!meant) return "Type a class, or its first letters.";
    return this.names.includes(meant) ? `Enter chooses “${meant}”.` : `Enter makes the new class “${meant}”.`;
  }

  ask(isForNewClass = false) {
    [this.isForNewClass, this.field.hidden, this.list.hidden, this.field.value] = [isForNewClass, false, true, ""];
    this.field.focus({ preventScroll: true });
  }

  finish(isWanted = true) {
    if (!this.isAsking) return;
    const name = isWanted ? this.meant : "";
    [this.field.hidden, this.list.hidden] = [true, false];
    this.field.blur();
    this.onChoose(name);
  }

  /**
   * @param {string[]} names
   * @param {string | undefined} chosen
   */
  show(names, chosen) {
    if (JSON.stringify(names) !== JSON.stringify(this.names) || !this.list.length) {
      const options = names.map((name) => element("option", { value: name }, name));
      this.list.replaceChildren(this.prompt, ...options, element("option", { value: "" }, "New class…"));
    }
    this.names = names;
    this.list.disabled = chosen === undefined;
    setText(this.prompt, chosen === undefined ? "Change the class" : "Choose a class");
    if (chosen) this.list.value = chosen;
    else this.prompt.selected = true;
  }
}

/**
 * What the lines mean.
 * @param {HTMLElement} root
 * @param {{ title: string }[]} styles
 * @param {string} advice
 */
export function showKey(root, styles, advice) {
  const shown = styles.map(({ title }) => title).join();
  if (root.dataset.shown === shown) return;
  root.dataset.shown = shown;
  root.replaceChildren(
    ...styles.map((style) => element("span", {}, swatch(style), style.title)),
    element("span", {}, advice),
  );
}

/**
 * @param {HTMLElement} root
 * @param {Decision[]} decisions
 * @param {boolean} inConflict
 * @param {(decision: Decision) => void} onKeep
 */
export function showDecisions(root, decisions, inConflict, onKeep) {
  const shown = JSON.stringify([decisions, inConflict]);
  if (root.dataset.shown === shown) return;
  root.dataset.shown = shown;
  const lines = decisions.map((decision) => {
    const { who, what, time, overruled } = decision;
    const when = element("time", {}, new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" }));
    const keep = inConflict && !overruled ? [element("button", { onclick: () => onKeep(decision) }, "Keep this")] : [];
    return element("p", {}, element("b", {}, `${who}: `), `${what}${overruled ? " (overruled)" : ""}. `, when, ...keep);
  });
  const heading = element(
    "p",
    { role: "alert" },
    element("b", {}, "Conflict. "),
    "No answer applies until one is kept.",
  );
  root.replaceChildren(...(inConflict ? [heading] : []), ...lines);
  root.classList.toggle("conflict", inConflict);
}
