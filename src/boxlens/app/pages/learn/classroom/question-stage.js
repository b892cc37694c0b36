import { LessonStage } from "../picture.js";
import { STYLES, styleOf } from "./page.js";

/** @import { Drawn } from "./types.js" */

const SMALLEST_PX = 8;
const CROWD_COLOURS = { true: "#00E0A4", false: "#FF6B35", null: "#FFE14D" };

// A question's picture. Boxes can be drawn on it, and it shows those of the whole class.
export class QuestionStage extends /** @type {new (...given: any[]) => any} */ (LessonStage) {
  /** @type {any} The drag, as `EditingStage` keeps it. It has a `box` while one is being drawn. */
  held = null;

  /**
   * @param {HTMLElement} root
   * @param {() => void} onDrawn Called when a box has been drawn, moved or resized.
   */
  constructor(root, onDrawn) {
    super(root, STYLES, { ownCaptions: true, onEdit: () => this.held || onDrawn(), onChoose: () => {} });
    /** @type {(() => Drawn | null) | null} Gives the box that a drag on the photo draws, which may replace one. */
    this.nextBox = null;
    /** @type {[number[], boolean | null][]} */
    this.crowd = [];
    /** @type {number[] | null} */
    this.dot = null;
  }

  /**
   * @param {number[]} frame
   * @param {string | null} photo
   * @param {Drawn[]} boxes
   * @param {{ overlays?: string[][], focus?: string[] }} more
   */
  display(frame, photo, boxes, { overlays = [], focus = [] } = {}) {
    const picture = { name: "The photo", frame, photo, boxes, overlays, focus, margin: 0, snap: 1, remark: "" };
    this.present(picture, () => false, false);
    if (!this.nextBox) return;
    this.canvas.style.touchAction = "none";
    this.canvas.tabIndex = 0;
    if (!this.movable.length) this.canvas.ariaLabel = "The photo. Drag to draw a box, or press Enter to place one";
  }

  /** @returns {number[][]} The boxes that have been drawn here. */
  get drawn() {
    const isLargeEnough = (/** @type {number[]} */ [x1, y1, x2, y2]) =>
      Math.min(x2 - x1, y2 - y1) * this.scale >= SMALLEST_PX;
    return this.movable.map((/** @type {{ edges: number[] }} */ box) => box.edges).filter(isLargeEnough);
  }

  /**
   * @param {Drawn} box
   * @param {number[]} edges
   */
  putBox({ id, style, caption }, edges) {
    const state = { style: styleOf(style), caption };
    if (!this.boxes.some((/** @type {Drawn} */ box) => box.id === id))
      this.boxes.push({ id, grip: "resize", edges, xyxy: edges, state });
    this.chosenId = id;
  }

  /** @param {PointerEvent} event */
  press(event) {
    const from = [event.offsetX, event.offsetY];
    const box = !this.held && !this.pointers.size && !this.gripAt(...from) && this.nextBox?.();
    if (!box) return super.press(event);
    event.preventDefault();
    this.canvas.setPointerCapture(event.pointerId);
    const corner = [this.left, this.top].map((origin, axis) =>
      Math.round(Math.min(Math.max((from[axis] - origin) / this.scale, 0), this.frame[axis])),
    );
    // As if the far corner of a box of no size had been taken. A tap so leaves an earlier box as it is.
    this.held = { id: box.id, sides: [2, 3], from, start: [...corner, ...corner], pointer: event.pointerId, box };
  }

  /** @param {PointerEvent} event */
  move(event) {
    if (this.held?.box) this.putBox(this.held.box, this.held.start);
    super.move(event);
    if (this.nextBox && !this.canvas.style.cursor) this.canvas.style.cursor = "crosshair";
  }

  letGo() {
    // Also after a mere slip, which may have left a box of no size to clear away.
    if (this.held?.box) this.held.moved = true;
    super.letGo();
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    const box = event.key === "Enter" && !this.movable.length && this.nextBox?.();
    if (!box) return super.pressKey(event);
    const edges = [0.35, 0.35, 0.65, 0.65].map((share, side) => Math.round(share * this.frame[side % 2]));
    this.putBox(box, edges);
    this.onEdit();
  }

  // However many boxes there are, each may be asked about.
  paint() {
    super.paint();
    const named = new Set(this.captions.map((/** @type {{ box: Drawn }} */ { box }) => box.id));
    for (const box of this.boxes)
      if (box.state.caption && !named.has(box.id) && this.sees(box)) this.caption(box, box.id, true);
  }

  /** @param {CanvasRenderingContext2D} pen */
  overlay(pen) {
    super.overlay(pen);
    // The base class paints once before this one's fields exist.
    if (!this.crowd) return;
    pen.save();
    if (this.dot) {
      const [x, y] = this.onScreen([...this.dot, ...this.dot]);
      Object.assign(pen, { fillStyle: "#FF2D7A", strokeStyle: "#fff", lineWidth: 2 * this.size });
      pen.beginPath();
      pen.arc(x, y, 6 * this.size, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
    // Under the label and the example, and the fainter the more there are.
    pen.globalCompositeOperation = "destination-over";
    pen.globalAlpha = Math.max(0.4, 1 - this.crowd.length / 100);
    pen.lineWidth = this.size * (this.crowd.length > 10 ? 1 : 1.6);
    for (const [box, isRight] of this.crowd) {
      const [x1, y1, x2, y2] = this.onScreen(box);
      pen.strokeStyle = CROWD_COLOURS[`${isRight}`];
      pen.setLineDash(isRight === false ? [6 * this.size, 3 * this.size] : []);
      pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
    }
    // Thin lines are lost on a bright photo.
    Object.assign(pen, { globalAlpha: this.crowd.length ? 0.4 : 0, fillStyle: "#000" });
    pen.fillRect(this.left, this.top, this.frame[0] * this.scale, this.frame[1] * this.scale);
    pen.restore();
  }
}
