import { EditingStage } from "../stage/editing.js";
import { centreOf, cornersOf, edgesOf, outlineOf, rounded, stretched, turned } from "./shapes.js";

/** @import { Edges, Shape } from "./shapes.js" */
/** @typedef {{ id: string, xyxy: number[], edges: Edges, grip?: string }} StageBox */

const TURN_HANDLE_PX = 26;
const NEW_BOX_PX = 120;
// The box in question fills at most this share of the picture, and the picture shows at least this share of the photo.
const [MOST_FILL, LEAST_CONTEXT] = [0.5, 0.3];

/**
 * A shape as the stage takes it.
 * @param {string} id
 * @param {Shape} shape
 * @param {object} style
 * @param {string} caption
 * @param {boolean} [isEditable]
 */
export function stageBox(id, shape, style, caption, isEditable) {
  const edges = edgesOf(shape);
  const [rings, grip] = [shape.corners ? [edges] : undefined, isEditable ? "resize" : undefined];
  return { id, xyxy: shape.box, edges, rings, grip, rank: 0, state: { style, caption } };
}

// A stage on which boxes can also be drawn, and turned. A handle's `sides` is [corner] on a rotated box, and [] turns.
export class LabelStage extends /** @type {new (...given: any[]) => any} */ (EditingStage) {
  canTurn = false;
  snap = 1;
  /** @type {number[] | null} Where on the screen a drag that may draw a box began. */
  drawsFrom = null;
  /** @type {any} The drag, as `EditingStage` keeps it. */
  held = null;
  /** @type {(event: PointerEvent, isOnBox: boolean) => boolean} Whether a drag from here draws. It may choose a box. */
  startsDrawing = () => false;
  /** @type {(box: number[]) => string} Must show a new box there, and return its id. */
  onDraw = () => "";

  /**
   * @param {string} name
   * @param {number[]} frame
   * @param {string | null} photo
   */
  open(name, frame, photo) {
    // Without a photo the frame follows the boxes, and the picture must not jump with each edit.
    this.setImage(name, name === this.photo.alt && !photo ? this.frame : frame, photo, photo ? "" : "No photo");
    this.snap = Math.max(...frame) < 100 ? 0.1 : 1;
  }

  /** @param {number[][]} boxes */
  frameAround(boxes) {
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map((side) =>
      (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])),
    );
    const scale = MOST_FILL * Math.min(this.width / (x2 - x1 || 1), this.height / (y2 - y1 || 1));
    // A speck in a large photo needs more zoom than its context would allow.
    const most = Math.max(1 / LEAST_CONTEXT, 90 / (Math.max(x2 - x1, y2 - y1, 1) * this.fitScale));
    const zoom = Math.max(1, Math.min(scale / this.fitScale, most));
    const centre = [(x1 + x2) / 2, (y1 + y2) / 2].map((middle, axis) => {
      const half = Math.min([this.width, this.height][axis] / (this.fitScale * zoom), this.frame[axis]) / 2;
      return Math.min(Math.max(middle, half), this.frame[axis] - half);
    });
    this.follow({ zoom, centre });
  }

  /** A small box in the middle of what is in sight. */
  middleBox() {
    const [x, y] = this.pointAt(this.width / 2, this.height / 2);
    const half = Math.ceil(NEW_BOX_PX / 2 / this.scale / this.snap) * this.snap;
    return rounded([x - half, y - half, x + half, y + half]);
  }

  /**
   * The nearest point of the image.
   * @param {number} x
   * @param {number} y
   */
  pointAt(x, y) {
    const point = [(x - this.left) / this.scale, (y - this.top) / this.scale];
    return rounded(
      point.map((at, axis) => Math.round(Math.min(Math.max(at, 0), this.frame[axis]) / this.snap) * this.snap),
    );
  }

  /** @param {StageBox} box */
  handlesOf(box) {
    /** @param {number[]} point */
    const onScreen = ([x, y]) => [this.left + x * this.scale, this.top + y * this.scale];
    const corners = cornersOf(box.edges).map(onScreen);
    const handles =
      box.edges.length > 4 ? corners.map((at, corner) => ({ at, sides: [corner] })) : super.handlesOf(box);
    if (!this.canTurn) return handles;
    // Beyond the side that is furthest right, since the caption stands above.
    const middles = corners.map(([x, y], at) => [
      (x + corners[(at + 1) % 4][0]) / 2,
      (y + corners[(at + 1) % 4][1]) / 2,
    ]);
    const [[x0, y0], [x, y]] = [onScreen(centreOf(box.edges)), middles.toSorted((a, b) => b[0] - a[0])[0]];
    const beyond = 1 + TURN_HANDLE_PX / (Math.hypot(x - x0, y - y0) || 1);
    return [...handles, { at: [x0 + (x - x0) * beyond, y0 + (y - y0) * beyond], sides: [] }];
  }

  /** @param {PointerEvent} event */
  press(event) {
    const sides = this.gripAt(event.offsetX, event.offsetY)?.sides;
    const isFirst = !this.held && !this.pointers.size && event.button === 0;
    const draws = isFirst && !(sides && sides.length < 4) && this.startsDrawing(event, Boolean(sides));
    this.drawsFrom = draws ? [event.offsetX, event.offsetY] : null;
    super.press(event);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {{ box: StageBox, sides: number[] } | undefined}
   */
  gripAt(x, y) {
    return this.drawsFrom && this.drawsFrom[0] === x && this.drawsFrom[1] === y ? undefined : super.gripAt(x, y);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const from = this.drawsFrom;
    if (from && this.pointers.has(event.pointerId)) {
      if (Math.hypot(event.offsetX - from[0], event.offsetY - from[1]) < this.reach) return;
      const point = this.pointAt(from[0], from[1]);
      const start = [...point, ...point];
      const corner = [this.left + point[0] * this.scale, this.top + point[1] * this.scale];
      this.pointers.clear();
      this.drawsFrom = null;
      this.held = { sides: [2, 3], from: corner, start, pointer: event.pointerId, moved: true };
      this.held.id = this.onDraw(start);
    }
    super.move(event);
  }

  /** @param {PointerEvent} event */
  release(event) {
    const isClick = this.held && !this.held.moved && this.held.sides.length === 4;
    this.drawsFrom = null;
    super.release(event);
    if (isClick) this.onPick(this.boxesAt(event.offsetX, event.offsetY));
  }

  /**
   * @param {StageBox} box
   * @param {Edges} start
   * @param {number[]} sides
   * @param {number[]} offset
   */
  shift(box, start, sides, offset) {
    if (start.length === 4 && sides.length) return super.shift(box, start, sides, offset);
    const centre = centreOf(start);
    if (!sides.length) {
      const [x, y] = [
        (this.held.from[0] - this.left) / this.scale - centre[0],
        (this.held.from[1] - this.top) / this.scale - centre[1],
      ];
      box.edges = turned(start, Math.atan2(y + offset[1], x + offset[0]) - Math.atan2(y, x));
    } else if (sides.length < 4) {
      box.edges = stretched(start, sides[0], offset, this.snap);
    } else {
      const allowed = offset.map((distance, axis) =>
        Math.min(Math.max(distance, -centre[axis]), this.frame[axis] - centre[axis]),
      );
      box.edges = rounded(start.map((at, index) => at + Math.round(allowed[index % 2] / this.snap) * this.snap));
    }
    box.xyxy = outlineOf(box.edges).box;
    if (this.held) this.held.moved = true;
    this.onEdit(box);
  }

  /**
   * @param {StageBox} box
   * @param {string} caption
   * @param {boolean} wanted
   */
  caption(box, caption, wanted) {
    // The space leaves room for the corner's handle.
    return super.caption(box, caption && box.grip ? `  ${caption}` : caption, wanted || this.wantsAllCaptions);
  }
}
