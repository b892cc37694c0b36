// What Review's queue and Inspect's edit mode share: the keys, the tools, undo and redo, and the way to the outbox.
//
// Every key acts at once on what is on the screen. The page's data lags behind, so it is shown with the outbox laid over it.
import { element, setText } from "../dom.js";
import { LabelStage } from "./label-stage.js";
import { newId, outbox } from "./outbox.js";
import { edgesOf, outlineOf, turned } from "./shapes.js";
import { ClassPicker, keyButton, nameField } from "./tools.js";

/** @import { Edit, Link, Outcome, Receipt } from "./outbox.js" */
/** @import { Shape } from "./shapes.js" */
/** @import { Decision } from "./tools.js" */
/**
 * @typedef {object} Label From widgets/editor/payload.py.
 * @property {string} id
 * @property {Shape} original
 * @property {boolean} [isAdded] The files do not have it.
 * @property {Shape | null} [shape] Where it differs from `original`.
 * @property {string[]} [aliases]
 * @property {Decision[]} [decisions]
 * @property {boolean} [inConflict]
 *
 * @typedef {Label & Outcome & { image: string }} ShownLabel
 * @typedef {{ link: Link, history: Edit[], classes: string[], canTurn: boolean, styles: { key: string, title: string }[] }} EditorData
 * @typedef {Record<string, (() => void) | false | null | undefined>} Actions
 */

const SYNONYMS = new Map(Object.entries({ ArrowRight: "n", ArrowLeft: "p", Delete: "d" }));
const TURN_STEP = Math.PI / 90;
const POINTING = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
const DRAFT_WARNING = "Your change is not saved. Press 1 to save it, or do that again to drop it.";

export class Editor {
  /** @type {Shape | null} The shape in hand, where it differs from what is decided. */
  edited = null;
  isWarned = false;
  isPeeking = false;
  /** @type {Edit[][]} */
  undone = [];
  /** @type {Map<string, HTMLImageElement>} */
  photos = new Map();
  said = { text: "", isRefused: false };

  /**
   * @param {HTMLElement} root Holds a `.stage`, a `.who` for the name, and a `.tools`.
   * @param {EditorData} data
   */
  constructor(root, data) {
    this.root = root;
    this.data = data;
    this.styles = Object.fromEntries(data.styles.map((style) => [style.key, style]));
    this.stage = new LabelStage(this.find(".stage"), data.styles, {
      onEdit: (/** @type {{ edges: number[] }} */ box) => this.edit(outlineOf(box.edges), true),
      onChoose: () => {},
    });
    this.name = nameField();
    this.name.onchange = () => this.render();
    this.picker = new ClassPicker((name) => (name ? this.edit({ name }) : this.render()));
    this.picker.field.oninput = this.picker.field.onfocus = () => this.render();
    this.find(".who").prepend(this.name);
    this.find(".tools").append(...this.tools());
    for (const button of this.buttons()) {
      button.onclick = () => {
        button.blur();
        this.press(String(button.dataset.key));
      };
    }
    this.listening = new AbortController();
    const options = { capture: true, signal: this.listening.signal };
    window.addEventListener("keydown", (event) => this.pressKey(event), options);
    window.addEventListener("keyup", (event) => event.key.toLowerCase() === "h" && this.peek(false), options);
    for (const type of POINTING) document.addEventListener(type, (event) => this.guardDraft(event), options);
    this.onNews = (/** @type {Receipt[]} */ receipts) => this.hear(receipts);
    outbox.listeners.add(this.onNews);
    outbox.editors.add(this);
  }

  close() {
    this.listening.abort();
    outbox.listeners.delete(this.onNews);
    outbox.editors.delete(this);
    this.stage.close();
  }

  /** @param {string} selector */
  find(selector) {
    return /** @type {HTMLElement} */ (this.root.querySelector(selector));
  }

  buttons() {
    return /** @type {NodeListOf<HTMLButtonElement>} */ (this.root.querySelectorAll("[data-key]"));
  }

  tools() {
    const fixes = [
      keyButton("b", "Take the model's box"),
      keyButton("c", "Take the model's class"),
      keyButton("d", "Delete the label"),
      keyButton("e", "Move the box", "Or drag it and its corners. Arrow keys move it, and with Shift resize it."),
      keyButton("a", "Add a box", "Then drag over the object"),
      keyButton("g", "Mark as a crowd", "A group of objects. Predictions inside it are neither right nor wrong."),
      keyButton("t", "Turn the box", "With Shift, the other way. Or drag the round handle."),
    ];
    const steps = [
      keyButton("z", "Undo"),
      keyButton("y", "Redo"),
      keyButton("p", "Back", "Or ←"),
      keyButton("n", "Next", "Or →"),
    ];
    return [
      element("div", { class: "fixes", role: "group", "aria-label": "Other fixes" }, ...fixes, this.picker.root),
      element("p", { class: "feedback", role: "status", "aria-label": "Last action" }),
      element("div", { class: "steps" }, ...steps),
    ];
  }

  /**
   * So that the next screens show at once, also without a connection.
   * @param {{ photo: string | null }[]} screens
   */
  fetchAhead(screens) {
    const fetched = (/** @type {string} */ src) =>
      this.photos.get(src) ?? element("img", { fetchpriority: "low", src });
    this.photos = new Map(screens.flatMap(({ photo }) => (photo ? [[photo, fetched(photo)]] : [])));
  }

  /** @returns {Shape | null} The shape that the tools act on. */
  get inHand() {
    return this.edited;
  }

  get hasDraft() {
    return this.edited !== null;
  }

  /** This tab's edits that the data may lack. */
  get recent() {
    return outbox.since(this.data.link.revision);
  }

  /**
   * An image's labels as they are now.
   * @param {string} image
   * @param {Label[]} labels As the page's data has them.
   * @returns {ShownLabel[]}
   */
  withEdits(image, labels) {
    const shown = labels.map((label) => {
      const shape = label.shape === undefined ? label.original : label.shape;
      return { ...label, image, shape, isDecided: Boolean(label.decisions?.length) };
    });
    for (const edit of this.recent.filter((each) => each.image === image)) {
      const label = shown.find((each) => isCalled(each, edit.label));
      if (label) Object.assign(label, edit.after, { decisions: [], inConflict: false });
      else shown.push({ id: edit.label, image, original: edit.original, isAdded: true, ...edit.after });
    }
    return shown;
  }

  /**
   * @param {string} image
   * @param {Shape} original
   * @returns {ShownLabel} One that is not added yet.
   */
  newLabel(image, original) {
    return { id: newId(), image, original, isAdded: true, shape: null, isDecided: false };
  }

  /**
   * @param {Partial<Shape>} change
   * @param {boolean} [_isStep] More of the same may follow at once, as in a drag.
   */
  edit(change, _isStep) {
    if (this.inHand) [this.edited, this.isWarned] = [{ ...this.inHand, ...change }, false];
    this.render();
  }

  /**
   * @param {ShownLabel} label
   * @param {string} verdict
   * @param {Shape | null} fix
   * @param {object} [more] Further fields of the edit.
   */
  editOf({ id, image, original, isAdded, shape, isDecided }, verdict, fix, more) {
    const after = { shape: verdict === "label_wrong" ? fix : isAdded ? null : original, isDecided: true };
    return { image, label: id, original, verdict, fix, before: { shape, isDecided }, after, ...more };
  }

  /**
   * Saves the edits of one action.
   * @param {Omit<Edit, "id" | "type" | "reviewer">[]} edits
   */
  submit(edits, isRedo = false) {
    const [action, reviewer, { seen }] = [newId(), this.name.value, this.data.link];
    [this.edited, this.isWarned, this.undone] = [null, false, isRedo ? this.undone : []];
    outbox.add(edits.map((edit, index) => ({ ...edit, type: "edit", id: `${action}.${index}`, reviewer, seen })));
  }

  /** What can be undone, oldest first. */
  get history() {
    const steps = new Map(this.data.history.map((step) => [step.id, step]));
    for (const edit of this.recent) {
      if (edit.undoes) steps.delete(edit.undoes);
      else steps.set(edit.id, edit);
    }
    return [...steps.values()].filter(({ reviewer }) => [this.name.value.trim(), ""].includes(reviewer.trim()));
  }

  undo() {
    const [{ history }, reviewer] = [this, this.name.value];
    const action = history.at(-1)?.id.split(".")[0];
    const steps = history.filter(({ id }) => id.split(".")[0] === action);
    this.undone.push(steps);
    const back = steps
      .toReversed()
      .map((step) => ({ ...step, id: newId(), undoes: step.id, reviewer, after: step.before }));
    outbox.add(back.map((step) => ({ ...step, type: "undo" })));
    this.returnTo(steps[0]);
  }

  redo() {
    const steps = this.undone.pop() ?? [];
    this.submit(steps, true);
    this.returnTo(steps[0]);
  }

  /** @param {Edit} _edit Shows the label that it is about. */
  returnTo(_edit) {}

  /** @param {Receipt[]} receipts */
  hear(receipts) {
    const receipt = receipts.findLast((each) => each.isRefused || each.inConflict) ?? receipts.at(-1);
    if (receipt) this.said = receipt;
    this.render();
  }

  /** @param {string} text Why a key did nothing. */
  refuse(text) {
    this.said = { text, isRefused: true };
    this.render();
  }

  /** @returns {Actions} What each key does now; nothing for one that does not apply. */
  actions() {
    const shape = this.inHand;
    /** @param {number} radians */
    const turn = (radians) =>
      shape && this.data.canTurn && (() => this.edit(outlineOf(turned(edgesOf(shape), radians)), true));
    return {
      z: this.history.length > 0 && this.leaving(() => this.undo()),
      y: this.undone.length > 0 && this.leaving(() => this.redo()),
      e: shape && (() => this.stage.canvas.focus({ preventScroll: true })),
      g: shape && (() => this.edit({ crowd: !shape.crowd })),
      k: shape && (() => this.picker.ask()),
      t: turn(TURN_STEP),
      T: turn(-TURN_STEP),
    };
  }

  /**
   * For an action that would drop the draft: the first time, it only warns.
   * @param {() => void} action
   */
  leaving(action) {
    return () => {
      if (this.hasDraft && !this.isWarned) this.isWarned = true;
      else {
        this.cancel();
        action();
      }
    };
  }

  cancel() {
    [this.edited, this.isWarned] = [null, false];
  }

  /** @param {Event} event */
  guardDraft(event) {
    const leaves = (/** @type {EventTarget} */ node) =>
      node instanceof Element && node.matches("a, [role=tab], [data-leave], .st-key-edit-button");
    if (!this.hasDraft || this.isWarned || !event.composedPath().some(leaves)) return;
    event.preventDefault();
    event.stopPropagation();
    this.isWarned = event.type === "click";
    this.render();
  }

  /** @param {string} key */
  press(key) {
    const action = this.actions()[key];
    if (action) {
      this.said = { text: "", isRefused: false };
      action();
    }
    this.render();
  }

  /** @param {boolean} isPeeking */
  peek(isPeeking) {
    this.isPeeking = isPeeking;
    this.render();
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    const target = event.composedPath()[0];
    const key = keyOf(event);
    if (!(target instanceof HTMLElement) || !key || event.isComposing) return;
    const isSteering = event.key.startsWith("Arrow") && target.matches("canvas, select, [role=tab], [role=radio]");
    if (key === "enter" || key === "escape") {
      if (!this.finishTyping(target, key === "enter")) return;
    } else if (isSteering || (target.matches("input, textarea") && !isIdle(target, event))) return;
    else if (key === "h") this.peek(true);
    else if (key in this.stage.zoomKeys) this.stage.zoomKeys[key]();
    else if (!/^[123a-egkmnpstTyz]$/.test(key)) return;
    // A key that is held down must not answer for labels that nobody has seen.
    else if (!event.repeat || "nptT".includes(key)) this.press(key);
    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {HTMLElement} target
   * @param {boolean} isEnter Otherwise Escape.
   * @returns {boolean} Whether the key was the editor's.
   */
  finishTyping(target, isEnter) {
    if (this.picker.isAsking) this.picker.finish(isEnter);
    else if (![this.name, this.stage.canvas, document.body].includes(target)) return false;
    else if (target !== this.name) this.press(isEnter ? "enter" : "escape");
    target.blur();
    return true;
  }

  render() {
    const [actions, shape, { stage }] = [this.actions(), this.inHand, this];
    for (const button of this.buttons()) button.disabled = !actions[String(button.dataset.key)];
    stage.canTurn = this.data.canTurn;
    this.find("[data-key=t]").hidden = !stage.canTurn;
    setText(this.find("[data-key=g] span"), shape?.crowd ? "Mark as one object" : "Mark as a crowd");
    const recent = this.recent.flatMap(({ after }) => after.shape?.name ?? []);
    this.picker.show([...new Set([...this.data.classes, ...recent, ...(shape ? [shape.name] : [])])], shape?.name);
    const alarm = (this.isWarned && DRAFT_WARNING) || (this.said.isRefused && this.said.text) || outbox.warning;
    const state = this.hasDraft ? "Not saved yet." : outbox.unsaved.length ? "Saving…" : this.said.text;
    setText(this.find(".feedback"), this.picker.isAsking ? this.picker.hint : alarm || state);
    this.find(".feedback").classList.toggle("failed", Boolean(alarm) && !this.picker.isAsking);
  }
}

/**
 * @param {Label} label
 * @param {string | null} id
 */
export function isCalled(label, id) {
  return label.id === id || Boolean(id && label.aliases?.includes(id));
}

/**
 * A closed list or a slider keeps the focus after use, but has no use for letters.
 * @param {HTMLElement} target
 * @param {KeyboardEvent} event
 */
function isIdle(target, event) {
  return target.matches("[type=range], [type=radio], [type=checkbox]") && !event.key.startsWith("Arrow");
}

/**
 * Null for a shortcut of the browser.
 * @param {KeyboardEvent} event
 */
function keyOf(event) {
  // By its place, a digit is the same key on every layout.
  const key = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? SYNONYMS.get(event.key) ?? event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z" && key !== "y")) return null;
  return event.shiftKey && key === "z" ? "y" : event.shiftKey && key === "t" ? "T" : key;
}
