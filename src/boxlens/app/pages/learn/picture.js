import { EditingStage } from "../../web/stage/editing.js";
import { DENSE_ABOVE } from "../../web/stage/stage.js";

const GLIDE_MS = 350;
const APART_PX = 6;
const SEARCH_STEP_PX = 6;
const UNION = "#3B5BDB80";
const INTERSECTION = "#F0E44280";

// A lesson's picture: shading that follows a drag, every caption, and boxes that glide when Python moves them.
export class LessonStage extends EditingStage {
  // `mine` tells the boxes whose place here is newer than Python's.
  present(picture, mine, glide) {
    this.followFont();
    const same = picture.name === this.photo.alt;
    const before = new Map(same ? this.boxes.map((box) => [box.id, box]) : []);
    Object.assign(this, { margin: picture.margin, snap: picture.snap, overlays: picture.overlays });
    this.setImage(picture.name, picture.frame, picture.photo, picture.remark);
    this.root.classList.toggle("grid", picture.margin > 0);
    this.root.style.setProperty("--cell", picture.frame.map((side) => `${100 / side}%`).join(" "));
    const boxes = picture.boxes.map(({ id, xyxy, style, caption, grip, rings, filled }) => {
      const edges = mine(id) && before.has(id) ? before.get(id).edges : xyxy;
      return { id, grip, edges, rings, filled, state: { style: this.styles.find(({ key }) => key === style), caption } };
    });
    const places = boxes.map((box, index) => (picture.margin ? this.setApart(box, boxes.slice(0, index)) : box.edges));
    const starts = boxes.map((box, index) => (glide && before.get(box.id)?.xyxy) || places[index]);
    const [began, still] = [performance.now(), String(starts) === String(places) || matchMedia("(prefers-reduced-motion)").matches];
    const focus = picture.focus.flatMap((id) => boxes.filter((box) => box.id === id));
    const step = () => {
      const left = still || this.held ? 0 : Math.max(0, 1 - (performance.now() - began) / GLIDE_MS) ** 2;
      boxes.forEach((box, i) => (box.xyxy = places[i].map((edge, side) => edge + (starts[i][side] - edge) * left)));
      this.show(boxes, focus);
      if (left) this.gliding = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.gliding);
    step();
  }

  // Captions and lines grow with the font, which changes when a phone is turned or a window goes full screen.
  followFont() {
    const size = parseFloat(getComputedStyle(this.root).fontSize) / 13 || this.size;
    if (size !== this.size) this.widths.clear();
    this.size = size;
  }

  // On the grid, boxes often share edges exactly, and the later one would hide the earlier.
  setApart({ edges }, earlier) {
    const overlapping = earlier.filter(({ edges: [x1, y1, x2, y2] }) => x1 < edges[2] && edges[0] < x2 && y1 < edges[3] && edges[1] < y2);
    return edges.map((edge, side) => {
      const shared = overlapping.filter((other) => other.edges[side] === edge).length;
      return edge + ((side < 2 ? 1 : -1) * shared * APART_PX * this.size) / this.fitScale;
    });
  }

  overlay(pen) {
    pen.save();
    pen.globalCompositeOperation = "destination-over";
    for (const [kind, ...ids] of this.overlays ?? []) {
      const pair = ids.map((id) => this.boxes.find((box) => box.id === id));
      if (pair.every(Boolean)) this[kind](pen, ...pair.map((box) => this.onScreen(box.xyxy)));
    }
    pen.restore();
  }

  union(pen, a, b) {
    pen.beginPath();
    for (const [x1, y1, x2, y2] of [a, b]) pen.rect(x1, y1, x2 - x1, y2 - y1);
    pen.fillStyle = UNION;
    pen.fill("evenodd");
  }

  intersection(pen, a, b) {
    const [x, y] = [Math.max(a[0], b[0]), Math.max(a[1], b[1])];
    pen.fillStyle = INTERSECTION;
    pen.fillRect(x, y, Math.max(0, Math.min(a[2], b[2]) - x), Math.max(0, Math.min(a[3], b[3]) - y));
  }

  enclosure(pen, a, b) {
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(a[side], b[side]));
    this.trace(pen, [[x1, y2], [x1, y1], [x2, y1], [x2, y2], [x1, y2], [x2, y1]], "#FFB84D", [8, 6]);
    pen.fillStyle = "#0005";
    pen.fillRect(x1, y1, x2 - x1, y2 - y1);
  }

  centres(pen, a, b) {
    pen.globalCompositeOperation = "source-over";
    const ends = [a, b].map(([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2]);
    this.trace(pen, ends, "#FF5C8A", []);
    for (const [x, y] of ends) pen.beginPath(), pen.arc(x, y, 2 * this.size, 0, 2 * Math.PI), pen.stroke();
  }

  trace(pen, points, strokeStyle, dash) {
    Object.assign(pen, { strokeStyle, lineWidth: 2.5 * this.size }).setLineDash(dash);
    pen.stroke(new Path2D(`M${points.join("L")}`));
  }

  // The free place that is nearest to the box's outline, with a line to it if they are apart.
  captionElsewhere(box, caption, width, height) {
    const [x1, y1, x2, y2] = this.onScreen(box.xyxy);
    const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
    let best = null;
    for (let top = 0; top + height <= this.height; top += SEARCH_STEP_PX) {
      for (let left = 0; left + width <= this.width; left += SEARCH_STEP_PX) {
        const from = [left + width / 2, top + height / 2];
        const [x, y] = [clamp(from[0], x1, x2), clamp(from[1], y1, y2)];
        for (const to of [[x, y1], [x, y2], [x1, y], [x2, y]]) {
          const gap = Math.hypot(Math.max(0, Math.abs(to[0] - from[0]) - width / 2), Math.max(0, Math.abs(to[1] - from[1]) - height / 2));
          // Of the places that touch the outline, one that hides little of it.
          const cost = 100 * gap - Math.hypot((to[0] - from[0]) / width, (to[1] - from[1]) / height);
          if (!(best?.cost <= cost) && this.isFree(left, top, width, height)) best = { cost, gap, left, top, from, to };
        }
      }
    }
    if (!best) return;
    if (best.gap) this.trace(this.pen, [best.from, best.to], box.state.style.colour, []);
    return this.writeCaption(box, caption, best.left, best.top, width, height);
  }

  paint() {
    this.followFont();
    super.paint();
    const rest = this.boxes.filter((box) => !this.focus.includes(box) && this.sees(box));
    const few = rest.filter((box) => box.state.caption).length <= DENSE_ABOVE;
    // On a crowded photo, whole captions would bury the boxes.
    if (few) for (const box of rest) this.caption(box, box.state.caption, true);
    else if (this.margin) for (const box of rest) this.caption(box, box.id, true);
    else if (!this.focus.length) for (const box of rest) if (box.state.caption && !this.isSmall(box)) this.caption(box, box.id, false);
  }
}
