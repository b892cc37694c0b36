// All labels of one image, each of which can be edited. An edit is saved as soon as it is made.
import { showCounts } from "../../../web/counts.js";
import { fromBytes, setText, whenGone } from "../../../web/dom.js";
import { Editor, isCalled } from "../../../web/editor/editor.js";
import { stageBox } from "../../../web/editor/label-stage.js";
import { outbox } from "../../../web/editor/outbox.js";
import { Position } from "../../../web/editor/position.js";
import { edgesOf, outlineOf, roughIou, sameOutline, sameShape } from "../../../web/editor/shapes.js";
import { counted, showDecisions, showKey, titleOf } from "../../../web/editor/tools.js";
import { showThumbnails } from "../strip.js";

/** @import { EditorData, Label, ShownLabel } from "../../../web/editor/editor.js" */
/** @import { Edit, Receipt } from "../../../web/editor/outbox.js" */
/** @import { Send, Window } from "../../../web/editor/position.js" */
/** @import { Shape } from "../../../web/editor/shapes.js" */
/**
 * @typedef {{ id: string, shape: Shape, score: number, style: string, caption: string }} Prediction
 *
 * @typedef {object} Screen From edit_mode.py.
 * @property {string} ref
 * @property {number} position
 * @property {string} image
 * @property {number[]} frame
 * @property {string | null} photo
 * @property {string | null} sharpPhoto
 * @property {Label[]} labels
 * @property {number[][]} missed The boxes of the labels that no prediction took.
 * @property {Prediction[]} predictions
 * @property {[number, number, number]} counts
 * @property {string[]} undefinedRates
 *
 * @typedef {{ thumbnails: { name: string, position: number }[], vocabulary: object }} Strip
 * @typedef {EditorData & Window<Screen> & { box: string | null, className: string | null, strip: Strip }} Data
 */

// Steps by key that come faster than this are one edit.
const KEY_REST_MS = 500;
const [SAME_OBJECT_IOU, NEAR_IOU] = [0.5, 0.1];
const SHARP_FROM_ZOOM = 2;
const ON_A_LABEL = ["tp", "duplicate", "ignored"];
const IN_HAND = "in hand";

/**
 * @template {{ shape: Shape | null }} T
 * @param {Shape} shape
 * @param {T[]} others
 * @param {number} leastIou
 */
function closest(shape, others, leastIou) {
  const fits = others.map((other) => (other.shape ? roughIou(shape, other.shape) : 0));
  const best = Math.max(...fits);
  return best >= leastIou ? others[fits.indexOf(best)] : undefined;
}

class EditMode extends Editor {
  /** The box in hand is new, and waits to be drawn or saved. */
  isAdding = false;
  /** It has been drawn, and waits only for its class. */
  isDrawn = false;
  /** The last step of an edit came from a drag, so the next one, without it, is its end. */
  wasHeld = false;
  lastClass = "";
  timer = 0;
  /** @type {Send} */
  leave = () => {};
  /** @type {string | undefined} */
  hovered;
  /** @type {string | undefined} The image that the selection belongs to. */
  shown;
  /** @type {string | undefined} The image whose sharp photo is wanted. */
  zoomedInto;

  /**
   * @param {HTMLElement} root
   * @param {Data} data
   */
  constructor(root, data) {
    root.hidden = false;
    super(root, data);
    this.data = data;
    this.position = new Position(data);
    /** @type {string | null} The id of a label or a prediction. */
    this.selected = data.box;
    this.shown = data.at ?? undefined;
    this.stage.onPick = (/** @type {{ id: string }[]} */ boxes) => this.pick(boxes);
    this.stage.onHover = (/** @type {{ id: string } | null} */ box) => {
      if (this.hovered === box?.id) return;
      this.hovered = box?.id;
      this.paint();
    };
    this.stage.onZoom = (/** @type {number} */ zoom) => {
      if (zoom <= SHARP_FROM_ZOOM || this.zoomedInto === this.shown) return;
      this.zoomedInto = this.shown;
      this.render();
    };
    // A finger must stay free to scroll the page, and a drag in a zoomed picture pans.
    this.stage.startsDrawing = (event, isOnBox) =>
      (this.isAdding && !this.isDrawn) || (!isOnBox && event.pointerType !== "touch" && this.stage.zoom === 1);
    this.stage.onDraw = (box) => {
      this.add(box);
      this.render();
      return IN_HAND;
    };
    this.find("[data-leave]").onclick = () => this.leave("download", true);
  }

  close() {
    this.flush();
    this.position.close();
    super.close();
  }

  /**
   * @param {Data} data
   * @param {Send} send
   * @param {Send} leave
   */
  update(data, send, leave) {
    // Python may only be catching up with the browser, and that must not end a drag.
    if (!this.position.isAhead && data.at !== this.shown) this.flush();
    [this.data, this.leave] = [data, leave];
    outbox.connect(data.link);
    this.position.update(data, send);
    this.fetchAhead(data.screens);
    this.render();
  }

  /** @param {Receipt[]} receipts */
  hear(receipts) {
    this.position.report();
    super.hear(receipts);
  }

  /** @param {Edit} edit */
  returnTo({ image, label }) {
    const ref = this.data.screens.find((screen) => screen.image === image)?.ref ?? image;
    if (ref !== this.position.ref) this.position.goTo(ref);
    [this.shown, this.selected] = [ref, label];
  }

  /** Those that are there, and those that reviewers differ on. */
  get labels() {
    const { screen } = this.position;
    return screen ? this.withEdits(screen.image, screen.labels).filter((label) => label.shape || label.inConflict) : [];
  }

  get predictions() {
    return this.position.screen?.predictions ?? [];
  }

  get label() {
    return this.labels.find((label) => isCalled(label, this.selected));
  }

  get prediction() {
    return this.predictions.find(({ id }) => id === this.selected);
  }

  get inHand() {
    const { label } = this;
    return this.edited ?? label?.shape ?? label?.original ?? this.prediction?.shape ?? null;
  }

  /** The selected label and the prediction on it, or the reverse. */
  get pair() {
    const { label, prediction } = this;
    if (label?.shape) return { label, prediction: closest(label.shape, this.predictions, NEAR_IOU) };
    return { label: prediction && closest(prediction.shape, this.labels, NEAR_IOU), prediction };
  }

  /** The label that the selected prediction has found. Accepting that one must not label the object twice. */
  get found() {
    const { prediction } = this;
    const alike = this.labels.filter(({ shape }) => shape?.name === prediction?.shape.name);
    return prediction?.style === "tp" ? closest(prediction.shape, alike, NEAR_IOU) : undefined;
  }

  /** The predictions that would each add an object: the best first, and none on a label or on one before it. */
  get unlabelled() {
    const { labels } = this;
    /** @type {Prediction[]} */
    const found = [];
    for (const prediction of this.predictions.toSorted((a, b) => b.score - a.score)) {
      const alike = found.filter(({ shape }) => shape.name === prediction.shape.name);
      const isLabelled = ON_A_LABEL.includes(prediction.style);
      if (!isLabelled && !closest(prediction.shape, [...labels, ...alike], SAME_OBJECT_IOU)) found.push(prediction);
    }
    return found;
  }

  /**
   * A click on the same spot goes on to the next box under it. A label comes before the prediction that lies on it.
   * @param {{ id: string }[]} boxes
   */
  pick(boxes) {
    if (this.isAdding) return;
    this.flush();
    const ids = boxes.map(({ id }) => (id === IN_HAND ? (this.label?.id ?? String(this.selected)) : id));
    const top = this.predictions.find(({ id }) => id === ids[0]);
    const under = top && closest(top.shape, this.labels, SAME_OBJECT_IOU)?.id;
    const order = under && ids.includes(under) ? [under, ...ids.filter((id) => id !== under)] : ids;
    const next = order[(order.indexOf(this.label?.id ?? String(this.selected)) + 1) % order.length];
    // A small box inside the selected one is meant for itself.
    this.selected = (boxes[0]?.id === IN_HAND || top ? next : order[0]) ?? null;
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    this.render();
  }

  selectNext() {
    const all = [...this.labels, ...this.predictions];
    const next = all[(all.findIndex(({ id }) => id === (this.label?.id ?? this.selected)) + 1) % all.length];
    this.selected = next.id;
    if (this.inHand) this.stage.reveal({ xyxy: this.inHand.box });
  }

  /** @param {number[]} box */
  add(box) {
    const { className, classes } = this.data;
    const name = this.inHand?.name || this.lastClass || className || (classes.length === 1 ? classes[0] : "");
    this.flush();
    [this.selected, this.isAdding, this.edited] = [null, true, { name, box, corners: null, crowd: false }];
  }

  /**
   * @param {Partial<Shape>} change
   * @param {boolean} [isStep]
   */
  edit(change, isStep) {
    const wasDragged = this.wasHeld;
    this.wasHeld = Boolean(this.stage.held);
    super.edit(change);
    clearTimeout(this.timer);
    this.isDrawn ||= this.isAdding && wasDragged;
    if (this.stage.held) return;
    if (this.isAdding) {
      if (this.isDrawn && this.inHand?.name) this.save();
      else this.render();
    } else if (isStep && !wasDragged) this.timer = setTimeout(() => this.save(), KEY_REST_MS);
    else this.save();
  }

  /** Saves the steps that were waiting for more. */
  flush() {
    if (this.edited && !this.isAdding) this.save();
  }

  /** The shape in hand becomes the selected label, or a new one. */
  save() {
    const [{ inHand, prediction }, { screen }] = [this, this.position];
    clearTimeout(this.timer);
    if (!inHand || !screen) return;
    if (!inHand.name) {
      this.isDrawn = true;
      return this.picker.ask();
    }
    const twin = this.labels.find(({ shape }) => sameShape(shape, inHand));
    const label = this.label ?? twin ?? this.found ?? this.newLabel(screen.image, prediction?.shape ?? inHand);
    const hasArea = inHand.box[2] > inHand.box[0] && inHand.box[3] > inHand.box[1];
    if (hasArea && !sameShape(inHand, label.shape)) {
      this.submit([this.editOf(label, "label_wrong", inHand, { prediction: prediction?.id })]);
      [this.selected, this.lastClass] = [label.id, inHand.name];
    } else if (label.shape) this.selected = label.id;
    this.cancel();
    this.render();
  }

  cancel() {
    clearTimeout(this.timer);
    [this.isAdding, this.isDrawn, this.wasHeld, this.stage.held] = [false, false, false, null];
    super.cancel();
  }

  /**
   * @param {ShownLabel} label
   * @param {Shape | null} fix
   */
  change(label, fix) {
    return () => {
      this.submit([this.editOf(label, "label_wrong", fix)]);
      this.selected = fix && label.id;
    };
  }

  /** @param {Prediction[]} predictions */
  acceptAll(predictions) {
    const image = String(this.position.screen?.image);
    this.submit(
      predictions.map(({ id, shape }) =>
        this.editOf(this.newLabel(image, shape), "label_wrong", shape, { prediction: id }),
      ),
    );
    this.selected = null;
  }

  actions() {
    const { screen, isWaiting } = this.position;
    const step = (/** @type {1 | -1} */ by) =>
      this.data.total > 1 && !isWaiting && this.leaving(() => this.position.step(by));
    const always = { ...super.actions(), n: step(1), p: step(-1) };
    if (!screen) return always;
    const save = () => this.save();
    const drop = () => {
      this.selected = this.edited ? this.selected : null;
      this.cancel();
    };
    if (this.isAdding) return { ...always, escape: drop, 1: save, enter: save, 2: drop, d: drop };
    const [{ label, prediction }, { unlabelled }] = [this.pair, this];
    const [own, offered] = [label?.shape, prediction?.shape];
    const canTake = label && own && offered;
    return {
      ...always,
      escape: drop,
      1: this.prediction && save,
      a: () => this.add(this.stage.middleBox()),
      b: canTake && !sameOutline(own, offered) && this.change(label, { ...own, ...outlineOf(edgesOf(offered)) }),
      c: canTake && own.name !== offered.name && this.change(label, { ...own, name: offered.name }),
      d: this.label && this.change(this.label, null),
      m: unlabelled.length > 0 && (() => this.acceptAll(unlabelled)),
      s: this.labels.length + this.predictions.length > 0 && (() => this.selectNext()),
    };
  }

  /** @param {Event} event */
  guardDraft(event) {
    if (event.type === "pointerdown" && !this.stage.held) this.flush();
    super.guardDraft(event);
  }

  /** @param {string} key */
  press(key) {
    if (this.stage.held && key !== "escape") return;
    if (!["t", "T", "escape"].includes(key)) this.flush();
    super.press(key);
  }

  render() {
    const [{ screen }, { data }] = [this.position, this];
    if (screen && screen.ref !== this.shown) {
      this.cancel();
      [this.shown, this.selected] = [screen.ref, null];
      this.stage.canvas.blur();
    }
    super.render();
    this.find(".waiting").hidden = Boolean(screen);
    this.find(".stage").style.visibility = screen ? "" : "hidden";
    showThumbnails(
      this.find(".thumbnails"),
      { ...data.strip, position: screen?.position },
      (/** @type {number} */ position) => {
        this.flush();
        this.leaving(() =>
          this.position.goTo(data.strip.thumbnails.find((each) => each.position === position)?.name ?? null),
        )();
        this.render();
      },
    );
    if (!screen) return;
    setText(
      this.find(".position"),
      `${(screen.position + 1).toLocaleString("en")} / ${data.total.toLocaleString("en")}`,
    );
    showCounts(this.find(".counts"), screen.counts, screen.undefinedRates);
    this.find(".counts").classList.toggle("stale", this.recent.length > 0 || Boolean(outbox.problem));
    const isSharp = this.zoomedInto === screen.ref && screen.photo && screen.sharpPhoto;
    this.stage.open(screen.image, screen.frame, isSharp ? screen.sharpPhoto : screen.photo);
    this.describe();
    this.paint();
  }

  describe() {
    const { label, prediction, inHand, isAdding, predictions } = this;
    const title = inHand?.name ? `“${titleOf(inHand)}”` : "";
    let [heading, advice] = [
      "Nothing is selected",
      "Click or tap a box to edit it. For a new one, drag over the object. On a touch screen or when zoomed in, choose “Add a box” first.",
    ];
    if (this.isDrawn)
      [heading, advice] = ["Which class is it?", "Choose it in the list below, or press K and type it."];
    else if (isAdding)
      [heading, advice] = [
        `New label ${title}`,
        "Drag over the object. Or press E, move this box by the arrow keys, and press 1.",
      ];
    else if (label)
      [heading, advice] = [
        `${label.isAdded ? "Added label" : `Label ${label.id}`} ${title}`,
        "Drag it or its corners.",
      ];
    else if (prediction)
      [heading, advice] = [`Prediction ${prediction.id} ${title}`, "Accept it as it is, or edit it into a label."];
    setText(this.find(".chosen h3"), heading);
    setText(this.find(".advice"), advice);
    const accept = this.found ? "Accept it in place of its label" : "Accept the prediction as a label";
    setText(this.find("[data-key='1'] span"), isAdding ? "Save the new label" : accept);
    const { length } = this.unlabelled;
    setText(this.find("[data-key=m] span"), length ? `Accept ${counted(length, "prediction")}` : "Accept all");
    const hasModel = predictions.length > 0;
    this.find("[data-key='1']").hidden = !hasModel && !isAdding;
    for (const key of "mbc") this.find(`[data-key=${key}]`).hidden = !hasModel;
    showDecisions(this.find(".decisions"), label?.decisions ?? [], Boolean(label?.inConflict), ({ verdict, fix }) => {
      if (this.label) this.submit([this.editOf(this.label, verdict, fix, { settles: true })]);
      this.render();
    });
  }

  paint() {
    const { styles, inHand, label, prediction, hovered } = this;
    const missed = new Set(this.position.screen?.missed.map(String));
    const partner = label && this.pair.prediction;
    const boxes = this.predictions.map((each) => {
      const style = each === partner || each.id === hovered ? styles.offered : styles[each.style];
      return { ...stageBox(each.id, each.shape, style, each.caption), rank: each.score };
    });
    for (const { id, shape, original, inConflict } of this.labels.filter((each) => each.id !== label?.id)) {
      const drawn = shape ?? original;
      const key = inConflict ? "conflict" : drawn.crowd ? "crowd" : missed.has(String(drawn.box)) ? "missed" : "named";
      boxes.push(stageBox(id, drawn, styles[id === hovered ? "label" : key], titleOf(drawn)));
    }
    const kinds = new Set(boxes.map(({ state }) => state.style));
    const others = boxes.filter(({ id }) => id !== prediction?.id || this.edited);
    if (inHand)
      others.push(
        stageBox(
          IN_HAND,
          inHand,
          styles.draft,
          prediction && !this.edited ? prediction.caption : titleOf(inHand),
          true,
        ),
      );
    this.stage.show(this.isPeeking ? [] : others, []);
    const listed = this.data.styles.filter(({ key }) => kinds.has(styles[key]) && key !== "offered" && key !== "label");
    showKey(this.find(".key"), listed.toReversed(), "Hold H to hide the boxes");
  }
}

/** @type {WeakMap<HTMLElement, EditMode>} */
const editors = new WeakMap();

/** @param {{ parentElement: ShadowRoot, data: Uint8Array, setStateValue: Send, setTriggerValue: Send }} component */
export default function ({ parentElement, data: bytes, setStateValue, setTriggerValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".edit-mode"));
  const data = fromBytes(bytes);
  const editor = editors.get(root) ?? new EditMode(root, data);
  editors.set(root, editor);
  Object.assign(root, { editor });
  editor.update(data, setStateValue, setTriggerValue);
  return whenGone(root, () => editor.close());
}
