import { element, setText, whenGone } from "../../web/dom.js";
import { part, PARTS, patch } from "./parts.js";
import { LessonStage } from "./picture.js";

const REST_MS = 300;
const STEP_KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back" };

// One screen of a lesson. Python works out every number, with one message on its way at a time.
class LessonBoard {
  constructor(root, styles) {
    Object.assign(this, { root, queue: [], sent: [], waitingFor: null });
    root.hidden = false;
    this.stage = new LessonStage(root.querySelector(".stage"), styles, {
      ownCaptions: true,
      onEdit: (box) => this.tell(box.id, box.edges.join("_"), true),
      onChoose: (box) => this.data.chosen && this.tell("box", box.id),
    });
    root.addEventListener("click", ({ target }) => {
      if (target.matches("button[data-key]") && target.ariaDisabled !== "true") this.tell(target.dataset.key, target.value);
    });
    root.addEventListener("input", ({ target }) => {
      if (target.type === "range") this.tell(target.dataset.key, target.value, true);
      else this.typing = target;
    });
    root.addEventListener("change", ({ target }) => {
      this.typing = null;
      if (target.type !== "range") this.tell(target.dataset.key, target.value);
    });
    root.querySelector(".share").addEventListener("beforetoggle", () => this.fillShare());
    root.querySelector(".share button").onclick = ({ target }) => {
      // The clipboard's own interface is closed to pages without HTTPS, which a classroom's is.
      getSelection().selectAllChildren(root.querySelector(".share output"));
      if (document.execCommand("copy")) setText(target, "Copied");
    };
    this.onKey = (event) => this.pressKey(event);
    document.addEventListener("keydown", this.onKey);
  }

  close() {
    clearTimeout(this.resting);
    document.removeEventListener("keydown", this.onKey);
    this.stage.close();
  }

  // The teacher's own address may be one that only this machine knows.
  fillShare() {
    const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
    const origin = isLocal && this.data.forOthers ? new URL(this.data.forOthers).origin : location.origin;
    setText(this.root.querySelector(".share output"), origin + location.pathname + location.search);
    setText(this.root.querySelector(".share button"), "Copy");
    this.root.querySelector(".share .local").hidden = !isLocal || Boolean(this.data.forOthers);
  }

  // Arrows step through a lesson unless a control has them; a presenter's remote sends Page Up and Page Down.
  pressKey(event) {
    const taken = event.key.startsWith("Arrow") && event.composedPath()[0].matches?.("input, select");
    const button = this.root.querySelector(`button[data-key=${STEP_KEYS[event.key] ?? "none"}]`);
    if (!button || taken || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.tell(button.dataset.key, "");
  }

  // Of a stream of values, only the last that is waiting is sent, and the address is written when it has rested.
  tell(key, value, streaming = false) {
    if (streaming && this.queue.at(-1)?.[0] === key) this.queue.pop();
    this.queue.push([key, value]);
    clearTimeout(this.resting);
    this.resting = streaming ? setTimeout(() => this.rest(), REST_MS) : null;
    this.glide = !streaming;
    this.flush();
  }

  rest() {
    this.resting = null;
    this.owesAddress = true;
    this.flush();
  }

  flush() {
    if (this.waitingFor || !(this.queue.length || this.owesAddress)) return;
    Object.assign(this, { waitingFor: Math.random().toString(36), sent: this.queue, queue: [], owesAddress: false });
    this.send("message", { events: this.sent, held: Boolean(this.resting || this.stage.held), serial: this.waitingFor });
    this.root.ariaBusy = true;
  }

  update(data, send) {
    Object.assign(this, { data, send });
    if (data.acknowledged === this.waitingFor) Object.assign(this, { waitingFor: null, sent: [] });
    this.root.ariaBusy = Boolean(this.waitingFor);
    this.flush();
    const pending = new Set([...this.sent, ...this.queue].map(([key]) => key));
    const fill = (selector, nodes) =>
      patch(this.root.querySelector(selector), nodes, (control) => control === this.typing || pending.has(control.dataset.key));
    const tab = ([value, title, current], index) =>
      element("button", { "data-key": "lesson", value, "aria-current": current }, index < data.lessons.length - 2 ? `${index + 1}. ${title}` : title);
    fill("nav", data.lessons.map(tab));
    const presets = data.presets.map(([value, text, pressed]) => ({ text, key: "scene", value, ...(data.presets.length > 1 && { pressed }) }));
    fill(".presets", presets.map(PARTS.Button));
    fill(".controls", data.board.controls.map(part));
    fill(".working", data.board.working.map(part));
    for (const [selector, text] of [["h1", data.question], [".takeaway", data.board.prompt || data.takeaway], [".notice", data.notice ?? ""]]) {
      setText(this.root.querySelector(selector), text);
    }
    this.root.querySelector("header form").action = data.classUrl;
    setText(this.root.querySelector("header form button"), data.leadsClass ? "Back to the class" : "Start a class");
    if (data.chosen && !pending.has("box")) this.stage.chosenId = data.chosen;
    this.stage.present(data.board.picture, (id) => id === this.stage.held?.id || pending.has(id), this.glide);
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".board");
  root.board ??= new LessonBoard(root, data.styles);
  root.board.update(data, setStateValue);
  return whenGone(root, () => root.board.close());
}
