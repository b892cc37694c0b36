import { Stage } from "./stage.js";

const HANDLE_REACH = 14;
const TOUCH_HANDLE_REACH = 26;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// A stage whose boxes can be moved, and pulled by the corners, with a pointer or the keyboard.
// A box has its true corners in `edges`; `xyxy` is where it is drawn. Its `grip` is "move" or "resize".
export class EditingStage extends Stage {
  constructor(root, styles, { onEdit, onChoose, ...rest }) {
    super(root, styles, { onHover: () => {}, onPick: () => {}, ...rest });
    Object.assign(this, { onEdit, onChoose, snap: 1 });
    this.canvas.addEventListener("keydown", (event) => this.pressKey(event));
    this.canvas.addEventListener("pointerdown", (event) => (this.isTouched = event.pointerType === "touch"), true);
    this.canvas.addEventListener("pointercancel", () => this.letGo());
    for (const type of ["focus", "blur"]) this.canvas.addEventListener(type, () => this.paint());
  }

  get movable() {
    return this.boxes.filter((box) => box.grip);
  }

  get chosen() {
    return this.movable.find(({ id }) => id === this.chosenId) ?? this.movable.find(({ id }) => id[0] === "P") ?? this.movable[0];
  }

  show(boxes, focus) {
    super.show(boxes, focus);
    const editable = this.movable.length > 0;
    const help = "Arrow keys move a box, and with Shift resize it; Enter takes the next box";
    Object.assign(this.canvas, { tabIndex: editable ? 0 : -1, role: editable ? "application" : "img" });
    this.canvas.ariaLabel = editable ? `The boxes. ${help}` : "The boxes";
    this.canvas.title = editable ? `Drag a box or its corners. ${help}.` : "";
    this.canvas.style.touchAction = editable ? "none" : "";
  }

  choose(box) {
    if (this.chosenId !== (this.chosenId = box.id)) this.onChoose(box);
  }

  // Where on the screen a box can be pulled, and which of its edges go along.
  handlesOf(box) {
    const place = this.onScreen(box.xyxy);
    return [[2, 3], [0, 1], [2, 1], [0, 3]].map((sides) => ({ at: sides.map((side) => place[side]), sides }));
  }

  // The box under a point, and which of its edges a drag from there takes along.
  gripAt(x, y) {
    for (const box of [this.chosen, ...this.movable.toReversed()].filter((box) => box?.grip === "resize")) {
      const place = this.onScreen(box.xyxy);
      const most = Math.max(HANDLE_REACH * this.size, this.isTouched ? TOUCH_HANDLE_REACH : 0);
      // Inside a small box, the corners leave room to take the whole.
      const isInside = x > place[0] && x < place[2] && y > place[1] && y < place[3];
      const reach = isInside ? Math.min(most, Math.max(6, (place[2] - place[0]) / 3)) : most;
      const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
      const [handle] = this.handlesOf(box).sort((a, b) => distance(a) - distance(b));
      if (distance(handle) <= reach) return { box, sides: handle.sides };
    }
    const under = this.boxesAt(x, y).filter((box) => box.grip);
    const onCaption = this.captions.find((c) => c.box.grip && x >= c.x1 && x <= c.x2 && y >= c.y1 && y <= c.y2);
    const box = onCaption?.box ?? under.find((box) => box === this.chosen) ?? under.find(({ id }) => id[0] === "P") ?? under[0];
    return box && { box, sides: [0, 1, 2, 3] };
  }

  press(event) {
    // A second finger is a pinch, even if the first came down on a box.
    if (this.held && !this.held.moved) {
      this.pointers.set(this.held.pointer, this.held.from);
      this.held = null;
    }
    if (this.held) return;
    const grip = !this.pointers.size && this.gripAt(event.offsetX, event.offsetY);
    if (!grip) return super.press(event);
    event.preventDefault();
    this.canvas.setPointerCapture(event.pointerId);
    this.canvas.focus({ preventScroll: true, focusVisible: false });
    this.held = { id: grip.box.id, sides: grip.sides, from: [event.offsetX, event.offsetY], start: grip.box.edges, pointer: event.pointerId };
    this.choose(grip.box);
    this.paint();
  }

  move(event) {
    if (!this.held) {
      const sides = this.gripAt(event.offsetX, event.offsetY)?.sides;
      this.canvas.style.cursor = !sides ? "" : sides.length > 2 ? "move" : sides.length < 2 ? "crosshair" : sides[1] - sides[0] === 1 ? "nwse-resize" : "nesw-resize";
      return super.move(event);
    }
    const { id, sides, from, start, pointer, moved } = this.held;
    // A click or a tap slips a little, and must leave the box where it is.
    const slips = !moved && Math.hypot(event.offsetX - from[0], event.offsetY - from[1]) < this.reach / 2;
    if (event.pointerId !== pointer || slips) return;
    const offset = [event.offsetX, event.offsetY].map((at, axis) => (at - from[axis]) / this.scale);
    this.shift(this.boxes.find((box) => box.id === id), start, sides, offset);
  }

  release(event) {
    if (this.held?.pointer === event.pointerId) this.letGo();
    else super.release(event);
  }

  letGo() {
    const { held } = this;
    this.held = null;
    if (held?.moved) this.onEdit(this.boxes.find((box) => box.id === held.id));
  }

  shift(box, start, sides, offset) {
    const steps = offset.map((distance, axis) => {
      // Some of the box stays in sight, so that it can be taken again.
      const [near, far] = sides.length > 2 ? [start[axis], start[axis + 2]] : [start[sides[axis]], start[sides[axis]]];
      const keep = Math.min(far - near, 20 / this.fitScale) - this.margin;
      const allowed = Math.min(Math.max(distance, Math.min(0, keep - far)), Math.max(0, this.frame[axis] - keep - near));
      return Math.round(allowed / this.snap) * this.snap;
    });
    const [x1, y1, x2, y2] = start.map((edge, side) => edge + (sides.includes(side) ? steps[side % 2] : 0));
    const edges = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
    if (String(edges) === String(box.edges)) return;
    if (this.held) this.held.moved = true;
    Object.assign(box, { edges, xyxy: edges });
    this.paint();
    this.onEdit(box);
  }

  pressKey(event) {
    const [box, direction] = [this.chosen, ARROWS[event.key]];
    if (!box || event.altKey || event.ctrlKey || event.metaKey || !(direction || event.key === "Enter")) return;
    event.preventDefault();
    if (!direction) {
      this.choose(this.movable[(this.movable.indexOf(box) + 1) % this.movable.length]);
      return this.paint();
    }
    const step = Math.max(this.snap, Math.round(4 / this.scale));
    const sides = event.shiftKey && box.grip === "resize" ? [2, 3] : [0, 1, 2, 3];
    this.shift(box, box.edges, sides, direction.map((part) => part * step));
  }

  paint() {
    super.paint();
    const [{ pen, chosen }, half] = [this, 4 * this.size];
    if (!chosen) return;
    const [x1, , x2, y2] = this.onScreen(chosen.xyxy);
    Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#111", lineWidth: 1.5 });
    for (const { at: [x, y], sides } of chosen.grip === "resize" ? this.handlesOf(chosen) : [{ at: [(x1 + x2) / 2, y2] }]) {
      pen.beginPath();
      // A handle that pulls no edge turns the box.
      if (sides?.length === 0) pen.arc(x, y, 1.5 * half, 0, 2 * Math.PI);
      else pen.rect(x - half, y - half, 2 * half, 2 * half);
      pen.fill();
      pen.stroke();
    }
  }
}
