import { element, setText, swatch, whenGone } from "../../web/dom.js";
import { EditingStage } from "../../web/stage/editing.js";

const NAME_KEY = "boxlens.reviewer";
const VERDICTS = ["label_wrong", "label_right", "unsure"];
const POINTING = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
const SYNONYMS = { ArrowRight: "n", ArrowLeft: "p", Delete: "d" };
// The box in question fills at most this share of the picture, and the picture shows at least this share of the photo.
const [MOST_FILL, LEAST_CONTEXT] = [0.5, 0.3];

const sameShape = (a, b) => a?.name === b?.name && String(a?.box) === String(b?.box);
const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

function fixText({ label, offered }, fix, whose) {
  if (!fix) return `delete this “${label.name}”`;
  if (!label) return `add this “${fix.name}”`;
  const box = String(fix.box) === String(offered?.box) ? `take the ${whose} box` : "save the moved box";
  const parts = [fix.name !== label.name && `make it “${fix.name}”`, String(fix.box) !== String(label.box) && box];
  return parts.filter(Boolean).join(" and ") || "choose a fix below";
}

class SuspectStage extends EditingStage {
  frameAround(boxes) {
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
    const scale = MOST_FILL * Math.min(this.width / (x2 - x1 || 1), this.height / (y2 - y1 || 1));
    // A speck in a large photo needs more zoom than its context would allow.
    const most = Math.max(1 / LEAST_CONTEXT, 90 / (Math.max(x2 - x1, y2 - y1, 1) * this.fitScale));
    const zoom = Math.max(1, Math.min(scale / this.fitScale, most));
    const centre = [[x1, x2, this.width], [y1, y2, this.height]].map(([low, high, room], axis) => {
      const half = Math.min(room / (this.fitScale * zoom), this.frame[axis]) / 2;
      return Math.min(Math.max((low + high) / 2, half), this.frame[axis] - half);
    });
    this.follow({ zoom, centre });
  }

  caption(box) {
    // The space leaves room for the corner's handle.
    super.caption(box, box.state.caption && ` ${box.state.caption}`, true);
  }
}

// One suspect a screen. Keys that come while an answer is on its way wait their turn.
class Queue {
  constructor(root, data) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, find, waitingFor: null, pending: [], name: find(".reviewer"), classes: find("select"), newClass: find(".new-class") });
    root.hidden = false;
    this.styles = Object.fromEntries(data.styles.map((style) => [style.key, style]));
    this.stage = new SuspectStage(find(".stage"), data.styles, {
      onEdit: (box) => this.edit({ box: box.edges }),
      onChoose: () => {},
      onHover: (box) => this.hovered !== (this.hovered = box?.id) && this.paint(),
    });
    for (const button of root.querySelectorAll("[data-key]")) button.onclick = () => (button.blur(), this.press(button.dataset.key));
    for (const button of root.querySelectorAll("[data-leave]")) button.onclick = () => this.leave("leave", button.dataset.leave);
    this.classes.onchange = () => (this.classes.value ? this.edit({ name: this.classes.value }) : this.askForClass(true));
    this.newClass.onblur = () => {
      const name = this.newClass.value.trim();
      this.askForClass(false);
      if (name) this.edit({ name });
    };
    this.name.value = data.reviewer || this.stored();
    this.name.onchange = () => (this.stored(this.name.value), this.press("hello"));
    this.onKey = (event) => this.pressKey(event);
    for (const type of ["keydown", "keyup"]) document.addEventListener(type, this.onKey, true);
    this.onPoint = (event) => this.guardEdit(event);
    for (const type of POINTING) document.addEventListener(type, this.onPoint, true);
  }

  askForClass(asking) {
    [this.newClass.hidden, this.classes.hidden, this.newClass.value] = [!asking, asking, ""];
    if (asking) this.newClass.focus({ preventScroll: true });
    else this.render();
  }

  // Another tab or page would drop a fix that is not saved, so the first click there only warns.
  guardEdit(event) {
    if (!this.edited || this.warned || !event.composedPath().some((node) => node.matches?.("a, [role=tab], [data-leave]"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "click") this.warn();
  }

  warn() {
    this.warned = true;
    this.render();
  }

  stored(name) {
    try {
      return name === undefined ? localStorage.getItem(NAME_KEY) ?? "" : localStorage.setItem(NAME_KEY, name);
    } catch {
      return "";
    }
  }

  close() {
    for (const type of ["keydown", "keyup"]) document.removeEventListener(type, this.onKey, true);
    for (const type of POINTING) document.removeEventListener(type, this.onPoint, true);
    this.stage.close();
  }

  update(data, send, leave) {
    const [before, { screen }] = [this.data, data];
    const isOther = data.serial !== before?.serial || screen?.evidence !== before.screen?.evidence;
    const answered = this.waitingFor && data.acknowledged === this.waitingFor;
    Object.assign(this, { data, send, leave });
    if (answered) this.waitingFor = null;
    if (isOther || (answered && this.asked !== "hello" && !data.feedback[1])) Object.assign(this, { edited: null, warned: false });
    this.find(".stage").hidden = !screen;
    this.render();
    if (screen) {
      this.stage.setImage(screen.image, screen.frame, screen.photo, screen.photo ? "" : "No photo");
      this.stage.snap = Math.max(...screen.frame) < 100 ? 0.1 : 1;
    }
    if (screen && isOther) {
      this.stage.resize();
      // A new box appears in the part of the photo that was in sight.
      if (!screen.isNew || !before) this.stage.frameAround([screen.label, screen.offered].filter(Boolean).map((shape) => shape.box));
      this.stage.canvas.blur();
      this.classes.blur();
    }
    // The filters would keep the keys for themselves.
    if (isOther || data.filter !== before.filter) document.querySelector("[role=combobox][aria-expanded=false]:focus, [role=tab]:focus:not(:focus-visible)")?.blur();
    // Keys that were meant for the next suspect must not answer a conflict that has just come up.
    if (screen?.inConflict && !before?.screen?.inConflict) this.pending = [];
    // Nor may they answer a suspect that stays because its answer was not saved.
    if (answered && data.feedback[1]) this.pending = [];
    if (!before && this.name.value !== data.reviewer) this.pending.push("hello");
    while (!this.waitingFor && this.pending.length) this.press(this.pending.shift());
  }

  // What the label would become if "label is wrong" were pressed now.
  get fix() {
    return this.edited ?? this.data.screen.standingFix ?? this.data.screen.usualFix;
  }

  get draft() {
    const { standingFix, label, offered } = this.data.screen;
    return this.edited ?? standingFix ?? label ?? offered;
  }

  edit(change) {
    Object.assign(this, { edited: { ...this.draft, ...change }, warned: false });
    this.render();
  }

  render() {
    const { data, find } = this;
    const { screen, total, decided, rival } = data;
    this.root.classList.toggle("waiting", Boolean(this.waitingFor));
    Object.assign(find("progress"), { max: total || 1, value: decided });
    setText(find(".tally"), `${decided.toLocaleString("en")} of ${total.toLocaleString("en")} decided · ${counted(data.fixes, "fix", "fixes")}${data.isFiltered ? " in all" : ""}`);
    setText(find(".conflicts"), `${counted(data.conflicts, "conflict")} between reviewers: show`);
    find(".conflicts").hidden = !data.conflicts || screen?.inConflict;
    const unsaved = this.warned ? "Your change is not saved. Press 1 to save it, or do that again to drop it." : this.edited && "Not saved yet.";
    setText(find(".feedback"), this.waitingFor && VERDICTS.includes(this.asked) ? "Saving…" : (!data.feedback[1] && unsaved) || data.feedback[0]);
    find(".feedback").classList.toggle("failed", !this.waitingFor && (data.feedback[1] || this.warned));
    for (const name of [".suspect", ".verdicts", ".fixes", ".key"]) find(name).hidden = !screen;
    // A conflict needs the room; the keys still work.
    find(".fixes").hidden ||= screen.inConflict;
    find(".done").hidden = Boolean(screen);
    for (const button of this.root.querySelectorAll("[data-key]")) button.disabled = !this.actions()[button.dataset.key];
    if (!screen) {
      setText(find("[data-leave=all]"), `Go on with ${counted(data.openInAll, "open suspect")}`);
      find("[data-leave=all]").hidden = !data.openInAll;
      find("[data-leave=every]").hidden = !data.offersEvery || data.openInAll > 0;
      find("[data-leave=Download]").classList.toggle("primary", !data.openInAll);
      setText(find(".done h3"), total > 1 ? `All ${counted(total, data.offersEvery ? "suspect" : "label")} here are decided` : "Nothing is open here");
      return setText(find(".done p"), `${counted(data.fixes, "fix", "fixes")} so far. Any box can be sent here from Inspect.`);
    }
    const { label, isNew, isTwin, isDoubted, isDrawn } = screen;
    const whose = rival === "Model" ? "model's" : "other";
    setText(find(".suspect h3"), screen.title);
    setText(find(".position"), data.position ? `${data.position.toLocaleString("en")} / ${total.toLocaleString("en")}` : "");
    setText(find(".image"), (find(".image").title = screen.image));
    find("[data-leave=inspect]").hidden = !screen.canInspect;
    setText(find(".evidence"), screen.evidence);
    find(".about-iou").hidden = !screen.evidence.includes("IoU");
    setText(find("[data-key='1'] b"), isNew ? "Save" : label ? "Label is wrong" : "Label is missing");
    setText(find("[data-key='1'] small"), fixText(screen, this.fix, whose));
    setText(find("[data-key='2'] b"), isNew ? "Cancel" : isDrawn ? "Nothing is here" : isTwin ? "Both are right" : label && !isDoubted ? "Label is right" : `${rival} is wrong`);
    setText(find("[data-key='2'] small"), label ? "keep the label" : "add nothing");
    setText(find("[data-key=b] span"), `Take the ${whose} box`);
    setText(find("[data-key=c] span"), `Take the ${whose} class`);
    const names = [...new Set([...data.classes, this.draft.name])];
    if (this.listed !== (this.listed = JSON.stringify(names))) {
      const options = names.map((name) => element("option", { value: name }, name));
      this.classes.replaceChildren(...options, element("option", { value: "" }, "New class…"));
    }
    this.classes.value = this.draft.name;
    this.showDecisions();
    this.showOverview();
    this.paint();
  }

  showOverview() {
    const [{ photo, frame }, [x1, y1, x2, y2]] = [this.data.screen, this.draft.box];
    const set = (selector, values) => Object.entries(values).forEach((entry) => this.find(selector).setAttribute(...entry));
    this.find(".overview").toggleAttribute("hidden", !photo);
    set(".overview", { viewBox: `0 0 ${frame[0]} ${frame[1]}` });
    set(".overview rect", { x: x1, y: y1, width: Math.max(x2 - x1, 0), height: Math.max(y2 - y1, 0) });
    if (photo && this.find(".overview image").getAttribute("href") !== photo) set(".overview image", { href: photo });
  }

  showDecisions() {
    const { decisions, inConflict } = this.data.screen;
    if (this.noted === (this.noted = JSON.stringify([this.data.serial, decisions]))) return;
    const lines = decisions.map(({ who, what, time, verdict, fix, overruled }) => {
      const when = element("time", {}, new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" }));
      const keep = element("button", { onclick: () => this.waitingFor || this.ask(verdict, fix, true) }, "Keep this");
      return element("p", {}, element("b", {}, `${who}: `), `${what}${overruled ? " (overruled)" : ""}. `, when, ...(inConflict && !overruled ? [keep] : []));
    });
    const heading = element("p", { role: "alert" }, element("b", {}, "Conflict. "), "No answer applies until one is kept. N leaves it for later.");
    this.find(".decisions").replaceChildren(...(inConflict ? [heading] : []), ...lines);
    this.find(".decisions").classList.toggle("conflict", inConflict);
  }

  paint() {
    const [{ screen }, { styles }] = [this.data, this];
    if (!screen) return;
    const mark = (id, { box }, style, caption, grip) => ({ id, xyxy: box, edges: box, grip, state: { style: styles[style], caption } });
    const [{ label, offered }, { draft }] = [screen, this];
    const isFixed = !sameShape(draft, label ?? offered);
    const boxes = screen.others.map((shape, index) => mark(`O${index}`, shape, this.hovered === `O${index}` ? "named" : "other", shape.name));
    const [grip, look] = [isFixed ? undefined : "resize", screen.isDrawn ? "draft" : "offered"];
    if (offered && !(screen.isNew && isFixed)) boxes.push(mark(label || isFixed ? "offered" : "draft", offered, look, `${screen.offeredBy}: ${offered.name}`, label ? undefined : grip));
    if (label) boxes.push(mark(isFixed ? "label" : "draft", label, "label", `Label: ${label.name}`, grip));
    if (isFixed) boxes.push(mark("draft", draft, "draft", `Fix: ${draft.name}`, "resize"));
    for (const [index, { who, fix, overruled }] of screen.inConflict ? screen.decisions.entries() : []) {
      if (fix && !overruled) boxes.push(mark(`F${index}`, fix, "draft", `${who}: ${fix.name}`));
    }
    this.stage.show(this.peeking ? [] : boxes, []);
    const entries = [[label, styles.label], [offered, { ...styles[look], title: screen.offeredBy }], [isFixed && !screen.isNew, styles.draft], [true, styles.other]];
    if (this.keyed === (this.keyed = entries.map(([shown, { title }]) => shown && title).join())) return;
    this.find(".key").replaceChildren(
      ...entries.filter(([shown]) => shown).map(([, style]) => element("span", {}, swatch(style), style.title)),
      element("span", {}, "Drag the corners to fix a box · hold H to hide the boxes"),
    );
  }

  // What each key does now; nothing for one that does not apply.
  actions() {
    const { screen, canUndo, total } = this.data;
    const away = (action) => () => (this.edited && !this.warned ? this.warn() : this.ask(action));
    const always = { hello: () => this.ask("hello"), z: canUndo && away("undo"), n: total && away("next"), p: total && away("back") };
    if (!screen) return always;
    const [{ label, offered, isNew, isTwin }, { draft }] = [screen, this];
    const wrong = (fix) => () => this.ask("label_wrong", fix);
    const canTake = label && offered && !isTwin;
    return {
      ...always,
      1: wrong(this.fix),
      2: () => this.ask("label_right"),
      3: !isNew && (() => this.ask("unsure")),
      b: canTake && String(offered.box) !== String(label.box) && wrong({ name: draft.name, box: offered.box }),
      c: canTake && offered.name !== label.name && wrong({ name: offered.name, box: draft.box }),
      d: label && wrong(null),
      e: () => this.stage.canvas.focus({ preventScroll: true }),
      k: () => this.classes.focus({ preventScroll: true }),
      a: !isNew && (() => this.ask("add", this.newBox())),
    };
  }

  newBox() {
    const { centre, scale, frame } = this.stage;
    const corner = (sign) => centre.map((at, axis) => Math.round(Math.min(Math.max(at, 0), frame[axis]) + (sign * 60) / scale + sign / 2));
    return { name: this.draft.name, box: [...corner(-1), ...corner(1)] };
  }

  press(key) {
    if (this.waitingFor) this.pending.push(key);
    else (this.actions()[key] || (() => {}))();
  }

  ask(action, fix = null, settles = false) {
    Object.assign(this, { asked: action, waitingFor: Math.random().toString(36) });
    this.send("message", { action, fix, settles, screen: this.data.serial, reviewer: this.name.value, serial: this.waitingFor });
    this.render();
  }

  pressKey(event) {
    const target = event.composedPath()[0];
    // By its place, a digit is the same key on every layout.
    const key = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? SYNONYMS[event.key] ?? event.key.toLowerCase();
    if (event.type === "keyup") return key === "h" && this.peeking && ((this.peeking = false), this.paint());
    const isOurs = [this.name, this.classes, this.newClass, this.stage.canvas].includes(target);
    if (isOurs && (key === "enter" || key === "escape")) {
      if (key === "escape" && target === this.newClass) target.value = "";
      else if (key === "escape" && target !== this.name) (this.edited = null), this.render();
      return target.blur();
    }
    const isTyping = target.matches?.("input, textarea") || (target === this.classes && !/^[123]$/.test(key));
    const isSteering = event.key.startsWith("Arrow") && target.matches?.("canvas, [role=tab]");
    const isUndo = key === "z" && !event.altKey && !event.shiftKey;
    if (isTyping || isSteering || event.altKey || ((event.ctrlKey || event.metaKey) && !isUndo)) return;
    if (key === "h") return (this.peeking = true), this.paint();
    if (key in this.stage.zoomKeys) return this.stage.zoomKeys[key]();
    if (!/^[123abcdeknpz]$/.test(key)) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down must not answer for suspects that nobody has seen.
    if (!event.repeat || (!this.waitingFor && "np".includes(key))) this.press(key);
  }
}

export default function ({ parentElement, data, setStateValue, setTriggerValue }) {
  const root = parentElement.querySelector(".queue");
  root.queue ??= new Queue(root, data);
  root.queue.update(data, setStateValue, setTriggerValue);
  return whenGone(root, () => root.queue.close());
}
