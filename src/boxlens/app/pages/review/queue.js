// One suspect a screen. Python sends the screens round the shown one, so the keys wait for nothing.
import { fromBytes, setText, whenGone } from "../../web/dom.js";
import { Editor, isCalled } from "../../web/editor/editor.js";
import { stageBox } from "../../web/editor/label-stage.js";
import { outbox } from "../../web/editor/outbox.js";
import { Position } from "../../web/editor/position.js";
import { edgesOf, outlineOf, sameOutline, sameShape } from "../../web/editor/shapes.js";
import { counted, showDecisions, showKey, titleOf } from "../../web/editor/tools.js";

/** @import { EditorData, Label, ShownLabel } from "../../web/editor/editor.js" */
/** @import { Edit, Receipt } from "../../web/editor/outbox.js" */
/** @import { Shape } from "../../web/editor/shapes.js" */
/** @import { Send, Step, Window } from "../../web/editor/position.js" */
/**
 * @typedef {object} Screen From screen.py.
 * @property {string} ref Its name in the address.
 * @property {number | null} position Null for one that the queue does not list.
 * @property {boolean} isOpen
 * @property {string} image
 * @property {string} id
 * @property {string | null} photo
 * @property {string} title
 * @property {string} evidence
 * @property {Shape | null} label
 * @property {Shape | null} offered
 * @property {{ id: string }[]} masks Drawn, but not edited.
 * @property {Shape | null} usualFix
 * @property {string} offeredBy
 * @property {boolean} isTwin
 * @property {boolean} isDoubted
 * @property {boolean} isDrawn
 * @property {boolean} canInspect
 *
 * @typedef {object} Progress
 * @property {boolean} wantsDecided The filter lists conflicts or unsure answers, so an open suspect is a decided one.
 * @property {Record<string, { frame: number[], labels: Label[] }>} images
 * @property {string} rival
 * @property {number} decided
 * @property {number} openInAll
 * @property {number} fixes
 * @property {number} conflicts
 * @property {boolean} isFiltered
 * @property {boolean} offersEvery
 *
 * @typedef {EditorData & Window<Screen> & Progress} QueueData From queue.py.
 */

// A key that comes this soon after the screen has changed by itself was meant for the one before.
const REACTION_MS = 300;
const OVERVIEW_FROM_ZOOM = 1.2;

/**
 * @param {Screen} screen
 * @param {Shape | null} fix
 * @param {string} whose
 */
function fixText({ label, offered }, fix, whose) {
  if (!fix) return `delete this “${label?.name}”`;
  if (!label) return `add this “${fix.name}”${fix.crowd ? " as a crowd" : ""}`;
  const parts = [
    fix.name !== label.name && `make it “${fix.name}”`,
    !sameOutline(fix, label) && (offered && sameOutline(fix, offered) ? `take the ${whose} box` : "save the moved box"),
    fix.crowd !== label.crowd && (fix.crowd ? "mark it as a crowd" : "mark it as one object"),
  ];
  return parts.filter(Boolean).join(" and ") || "choose a fix below";
}

class Queue extends Editor {
  /** @type {Screen | null} A box that is being added. The position stays where it was. */
  adding = null;
  /** @type {Send} */
  leave = () => {};
  /** @type {Edit | undefined} The latest answer, until another key is pressed. */
  lastAnswer;
  /** @type {{ ref: string | null, step: Step | null, until: number } | null} Where such an answer interrupted. */
  interrupted = null;
  /** The screen that the stage was last zoomed for. */
  framed = "";

  /**
   * @param {HTMLElement} root
   * @param {QueueData} data
   */
  constructor(root, data) {
    root.hidden = false;
    super(root, data);
    this.data = data;
    this.position = new Position(data, (screen) => this.isOpen(screen));
    this.stage.wantsAllCaptions = true;
    this.stage.onHover = (/** @type {{ id: string } | null} */ box) => {
      this.hovered = box?.id;
      this.paint();
    };
    this.stage.onZoom = () => this.showOverview();
    this.stage.startsDrawing = (_, isOnBox) => Boolean(this.adding) && !(isOnBox && this.edited);
    this.stage.onDraw = (box) => {
      this.edit({ box, corners: null });
      return "draft";
    };
    for (const button of root.querySelectorAll("[data-leave]")) {
      button.addEventListener("click", () =>
        this.leave("leave", { to: button.getAttribute("data-leave"), from: this.screen?.ref }),
      );
    }
  }

  close() {
    this.position.close();
    super.close();
  }

  /**
   * @param {QueueData} data
   * @param {Send} send
   * @param {Send} leave
   */
  update(data, send, leave) {
    const isFirstRender = data === this.data;
    const [{ filter, images }, { ref, screen }] = [this.data, this.position];
    if (screen) data.images[screen.image] ??= images[screen.image];
    [this.data, this.leave] = [data, leave];
    outbox.connect(data.link);
    this.position.update(data, send);
    // Python may not have heard of the move after an answer that is still unsaved, if the page was left at once.
    const first = isFirstRender ? this.position.screen : null;
    if (first?.isOpen && !this.isOpen(first)) this.position.step("open");
    if (ref !== this.position.ref) this.cancel();
    this.fetchAhead(data.screens);
    // The filters would keep the keys for themselves.
    const idle = document.querySelector(
      "[role=combobox][aria-expanded=false]:focus, [role=tab]:focus:not(:focus-visible)",
    );
    if ((filter !== data.filter || !this.framed) && idle instanceof HTMLElement) idle.blur();
    this.render();
  }

  /** @param {Receipt[]} receipts */
  hear(receipts) {
    const answer = this.lastAnswer;
    // An answer that was refused, or that turns out to differ from another, comes back unless the person has gone on.
    const returns = receipts.some(({ id, isRefused, inConflict }) => id === answer?.id && (isRefused || inConflict));
    if (answer && returns && !this.hasDraft) {
      const { ref, pendingStep: step } = this.position;
      this.interrupted = { ref, step, until: performance.now() + REACTION_MS };
      this.returnTo(answer);
    }
    this.position.report();
    super.hear(receipts);
  }

  /** @param {Edit} edit */
  returnTo({ image, label }) {
    const known = this.data.images[image]?.labels.find((each) => isCalled(each, label));
    this.position.goTo(`${image}:${known?.id ?? label}`);
  }

  get screen() {
    return this.adding ?? this.position.screen;
  }

  /** @param {string} image */
  labelsOn(image) {
    return this.withEdits(image, this.data.images[image]?.labels ?? []);
  }

  /**
   * What a screen asks about, as it is now.
   * @param {Screen} screen
   * @returns {ShownLabel}
   */
  subjectOf({ id, image, label, offered }) {
    const own = this.data.images[image]?.labels.filter((each) => each.id === id) ?? [];
    const known = this.withEdits(image, own).find((each) => each.id === id);
    return known ?? { ...this.newLabel(image, /** @type {Shape} */ (label ?? offered)), id };
  }

  /** @param {Screen} screen */
  isOpen(screen) {
    const edit = this.recent.findLast(({ image, label }) => image === screen.image && label === screen.id);
    return edit ? edit.type === "undo" && (this.data.wantsDecided || !edit.after.isDecided) : screen.isOpen;
  }

  /** What the label would become if "label is wrong" were pressed now. */
  get fix() {
    return this.edited ?? this.standingFix ?? this.screen?.usualFix ?? null;
  }

  get standingFix() {
    const shape = this.screen && this.subjectOf(this.screen).shape;
    return sameShape(shape, this.screen?.label ?? null) ? null : shape;
  }

  get inHand() {
    return this.edited ?? this.standingFix ?? this.screen?.label ?? this.screen?.offered ?? null;
  }

  cancel() {
    this.adding = null;
    super.cancel();
  }

  /**
   * @param {string} verdict
   * @param {Shape | null} fix
   */
  answer(verdict, fix = null, settles = false) {
    const { screen, adding } = this;
    if (!screen) return;
    if (verdict === "label_wrong" && sameShape(fix, screen.label)) {
      return this.refuse("That would change nothing. Drag the box, choose a class, or delete the label.");
    }
    const label = adding && fix ? this.newLabel(screen.image, fix) : this.subjectOf(screen);
    this.submit([this.editOf(label, verdict, fix, { settles })]);
    this.cancel();
    if (adding) return;
    // A conflict that was already seen can be left to somebody else.
    this.lastAnswer = label.inConflict ? undefined : this.recent.at(-1);
    this.position.step("open");
  }

  /** @param {Screen} screen */
  add(screen) {
    const offered = { name: this.inHand?.name ?? "", box: this.stage.middleBox(), corners: null, crowd: false };
    const texts = { title: "New box", evidence: "Drag over the object, and name it.", offeredBy: "New box" };
    this.adding = {
      ...screen,
      ...texts,
      id: "",
      label: null,
      offered,
      masks: [],
      usualFix: offered,
      isDrawn: true,
      isTwin: false,
    };
  }

  actions() {
    const { screen, inHand, adding } = this;
    /** @param {1 | -1} by */
    const step = (by) =>
      this.data.total > 0 && !this.position.isWaiting && this.leaving(() => adding || this.position.step(by));
    const always = { ...super.actions(), n: step(1), p: step(-1), escape: () => this.cancel() };
    if (!screen || !inHand) return always;
    const { label, offered } = screen;
    const wrong = (/** @type {Shape | null} */ fix) => () => this.answer("label_wrong", fix);
    const canTake = label && offered && !screen.isTwin;
    return {
      ...always,
      1: wrong(this.fix),
      2: () => (adding ? this.cancel() : this.answer("label_right")),
      3: !adding && (() => this.answer("unsure")),
      b: canTake && !sameOutline(offered, label) && wrong({ ...inHand, ...outlineOf(edgesOf(offered)) }),
      c: canTake && offered.name !== label.name && wrong({ ...inHand, name: offered.name }),
      d: label && wrong(null),
      a: !adding && this.leaving(() => this.add(screen)),
    };
  }

  /** @param {string} key */
  press(key) {
    const { interrupted } = this;
    if (interrupted && performance.now() < interrupted.until) this.position.goTo(interrupted.ref, interrupted.step);
    [this.lastAnswer, this.interrupted] = [undefined, null];
    super.press(key);
  }

  render() {
    const { data, screen } = this;
    const { total, decided } = data;
    super.render();
    Object.assign(this.find("progress"), { max: total || 1, value: decided });
    const fixes = counted(data.fixes, "fix", "fixes");
    const tally = `${decided.toLocaleString("en")} of ${total.toLocaleString("en")} decided · ${fixes}`;
    setText(this.find(".tally"), data.isFiltered ? `${tally} in all` : tally);
    this.find(".tally").classList.toggle("stale", Boolean(outbox.problem));
    const subject = screen && this.subjectOf(screen);
    setText(this.find(".conflicts"), `${counted(data.conflicts, "conflict")} between reviewers: show`);
    this.find(".conflicts").hidden = !data.conflicts || Boolean(subject?.inConflict);
    for (const name of [".stage", ".suspect", ".verdicts", ".key"]) this.find(name).hidden = !screen;
    // A conflict needs the room; the keys still work.
    this.find(".fixes").hidden = !subject || Boolean(subject.inConflict);
    this.find(".done").hidden = Boolean(screen);
    if (screen && subject) this.showSuspect(screen, subject);
    else this.showEnd(fixes);
  }

  /** @param {string} fixes */
  showEnd(fixes) {
    const { total, openInAll, offersEvery } = this.data;
    const isBehind = this.position.isWaiting || this.recent.length > 0;
    this.framed = "";
    this.showOverview();
    setText(this.find("[data-leave=all]"), `Go on with ${counted(openInAll, "open suspect")}`);
    this.find("[data-leave=all]").hidden = isBehind || !openInAll;
    this.find("[data-leave=every]").hidden = isBehind || !offersEvery || openInAll > 0;
    this.find("[data-leave=Download]").hidden = isBehind;
    this.find("[data-leave=Download]").classList.toggle("primary", !openInAll);
    const done =
      total > 1
        ? `All ${counted(total, offersEvery ? "suspect" : "label")} here are decided`
        : "Nothing to decide here";
    setText(this.find(".done h3"), isBehind ? "Waiting for the server" : done);
    setText(this.find(".done p"), isBehind ? "" : `${fixes} so far. Any other label can be edited on Inspect.`);
  }

  /**
   * @param {Screen} screen
   * @param {ShownLabel} subject
   */
  showSuspect(screen, subject) {
    const [{ label, offered, isTwin, isDoubted, isDrawn, position }, { rival, total, images }] = [screen, this.data];
    const whose = rival === "Model" ? "model's" : "other";
    const right = isDrawn
      ? "Nothing is here"
      : isTwin
        ? "Both are right"
        : label && !isDoubted
          ? "Label is right"
          : `${rival} is wrong`;
    const texts = {
      ".suspect h3": screen.title,
      ".position": position === null ? "" : `${(position + 1).toLocaleString("en")} / ${total.toLocaleString("en")}`,
      ".image": screen.image,
      ".evidence": screen.evidence,
      "[data-key='1'] b": this.adding ? "Save" : label ? "Label is wrong" : "Label is missing",
      "[data-key='1'] small": fixText(screen, this.fix, whose),
      "[data-key='2'] b": this.adding ? "Cancel" : right,
      "[data-key='2'] small": label ? "keep the label" : "add nothing",
      "[data-key=a] span": "Add another box",
      "[data-key=b] span": `Take the ${whose} box`,
      "[data-key=c] span": `Take the ${whose} class`,
    };
    for (const [selector, text] of Object.entries(texts)) setText(this.find(selector), text);
    this.find("[data-leave=inspect]").hidden = !screen.canInspect;
    this.find(".about-iou").hidden = !screen.evidence.includes("IoU");
    showDecisions(this.find(".decisions"), subject.decisions ?? [], Boolean(subject.inConflict), ({ verdict, fix }) => {
      this.answer(verdict, fix, true);
      this.render();
    });
    const frame = images[screen.image]?.frame ?? this.stage.frame;
    this.stage.open(screen.image, frame, screen.photo);
    // First, since the key under the stage may take more lines and so change its size.
    this.paint();
    if (this.framed !== screen.ref) {
      this.framed = screen.ref;
      this.stage.resize();
      this.stage.frameAround([label, offered].flatMap((shape) => (shape ? [shape.box] : [])));
      this.stage.canvas.blur();
    }
  }

  /** The whole photo in a corner, while the stage shows only a part and the box in question is clear of it. */
  showOverview() {
    const [{ stage, inHand }, photo, overview] = [this, this.screen?.photo, this.find(".overview")];
    const isWanted = photo && inHand && stage.zoom > OVERVIEW_FROM_ZOOM && !this.isPeeking;
    overview.toggleAttribute("hidden", !isWanted);
    if (!isWanted) return;
    const [[x1, y1, x2, y2], [width, height]] = [inHand.box, stage.frame];
    /** @type {(selector: string, values: object) => void} */
    const set = (selector, values) => {
      for (const [name, value] of Object.entries(values)) this.find(selector).setAttribute(name, value);
    };
    set(".overview", { viewBox: `0 0 ${width} ${height}` });
    overview.style.setProperty("--aspect", String(width / height));
    set(".overview rect", { x: x1, y: y1, width: Math.max(x2 - x1, 0), height: Math.max(y2 - y1, 0) });
    if (this.find(".overview image").getAttribute("href") !== photo) set(".overview image", { href: photo });
    const [[left, , , bottom], own] = [stage.onScreen(inHand.box), overview.getBoundingClientRect()];
    const corner = stage.canvas.getBoundingClientRect();
    overview.toggleAttribute("hidden", corner.left + left < own.right && corner.top + bottom > own.top);
  }

  paint() {
    const { screen, inHand, styles } = this;
    if (!screen || !inHand) return;
    const [{ label, offered }, subject] = [screen, this.subjectOf(screen)];
    const isFixed = !sameShape(inHand, label ?? offered);
    const look = screen.isDrawn ? styles.draft : styles.offered;
    const boxes = this.labelsOn(screen.image).flatMap(({ id, shape }) =>
      shape && id !== screen.id
        ? stageBox(id, shape, id === this.hovered ? styles.named : styles.other, shape.name)
        : [],
    );
    if (offered && !(this.adding && isFixed)) {
      const isInHand = !label && !isFixed;
      boxes.push(
        stageBox(isInHand ? "draft" : "offered", offered, look, `${screen.offeredBy}: ${offered.name}`, isInHand),
      );
    }
    if (label)
      boxes.push(stageBox(isFixed ? "label" : "draft", label, styles.label, `Label: ${titleOf(label)}`, !isFixed));
    if (isFixed) boxes.push(stageBox("draft", inHand, styles.draft, `Fix: ${titleOf(inHand)}`, true));
    for (const { who, fix, overruled } of (subject.inConflict && subject.decisions) || []) {
      if (fix && !overruled) boxes.push(stageBox(`F${boxes.length}`, fix, styles.draft, `${who}: ${titleOf(fix)}`));
    }
    const masks = screen.masks.map((mask) => {
      const style = mask.id.startsWith("G") ? styles.label : look;
      return { ...mask, id: `mask of ${mask.id}`, state: { style, caption: "" } };
    });
    this.stage.show(this.isPeeking ? [] : [...masks, ...boxes], []);
    this.showOverview();
    const keys = [
      label && styles.label,
      offered && { ...look, title: screen.offeredBy },
      isFixed && !this.adding && styles.draft,
      styles.other,
    ];
    const advice = "Drag the corners to fix a box · hold H to hide the boxes";
    showKey(
      this.find(".key"),
      keys.flatMap((style) => style || []),
      advice,
    );
  }
}

/** @type {WeakMap<HTMLElement, Queue>} */
const queues = new WeakMap();

/** @param {{ parentElement: ShadowRoot, data: Uint8Array, setStateValue: Send, setTriggerValue: Send }} component */
export default function ({ parentElement, data: bytes, setStateValue, setTriggerValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".queue"));
  const data = fromBytes(bytes);
  const queue = queues.get(root) ?? new Queue(root, data);
  queues.set(root, queue);
  Object.assign(root, { queue });
  queue.update(data, setStateValue, setTriggerValue);
  return whenGone(root, () => queue.close());
}
