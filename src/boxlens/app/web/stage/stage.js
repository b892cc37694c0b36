import { element, setSource, setText } from "../dom.js";
import { outline, PixelSheet, tint } from "./lines.js";
import { depthIn, pathOf, placed, tips } from "./rings.js";

const CAPTION_HEIGHT = 18;
const MOST_CAPTIONS = 60;
const MOST_TRIED = 150;
// As in marks.py: with more captions than this in sight, small boxes go without, and the rest cover only a share.
export const DENSE_ABOVE = 12;
const CAPTION_SHARE = 0.12;
const MOST_ZOOM = 200;
// In pixels: how near an edge a pointer picks it, and how far it may slip during a click.
const REACH = { mouse: 6, touch: 14 };

// The photo and the boxes over it, with zoom, pan and picking. With `ownCaptions`, only boxes in focus are captioned.
// A rotated box or a mask has `rings` inside its `xyxy`, and a mask is `filled`. Replace rings; never change them.
export class Stage {
  constructor(root, styles, { onHover, onPick, onZoom = () => {}, ownCaptions = false }) {
    // `size` enlarges lines and captions, and `margin` is room round the frame, in the image's units.
    Object.assign(this, { ownCaptions, size: 1, margin: 0, reach: REACH.mouse });
    Object.assign(this, { root, styles, onPick, onHover, onZoom, frame: [1, 1], boxes: [], focus: [], pointers: new Map() });
    this.zoomKeys = { "+": () => this.zoomBy(1.6), "-": () => this.zoomBy(1 / 1.6), 0: () => this.fit() };
    const button = (key, text, name, title) => element("button", { "aria-label": name, title, onclick: this.zoomKeys[key] }, text);
    const buttons = [
      button("+", "+", "Zoom in", "Zoom in (Ctrl and the wheel, or double-click a box)"),
      button("-", "−", "Zoom out", "Zoom out"),
      button("0", "Fit", "Fit", "Show the whole image"),
    ];
    this.photo = element("img", { class: "photo", alt: "", draggable: false });
    this.sheet = element("div", { class: "sheet" }, this.photo);
    this.canvas = element("canvas", { role: "img", "aria-label": "The boxes, which are also listed below" });
    this.remark = element("span", { class: "no-photo" });
    root.append(this.sheet, this.canvas, this.remark, element("div", { class: "zoom" }, ...buttons));
    this.pen = this.canvas.getContext("2d");
    this.widths = new Map();
    this.font = getComputedStyle(root).fontFamily || "sans-serif";
    if (document.fonts.status !== "loaded") document.fonts.ready.then(() => (this.widths.clear(), this.paint()));
    this.resizing = new ResizeObserver(() => this.resize());
    this.resizing.observe(root);
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", (event) => this.release(event));
    this.canvas.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    // A finger leaves as soon as it is lifted, and what it tapped must stay explained.
    this.canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || onHover(null));
    // One finger scrolls the page until the person has zoomed in, but two belong to the picture.
    this.canvas.addEventListener("touchmove", (event) => event.targetTouches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => (this.reach = REACH[event.pointerType] ?? REACH.mouse), true);
    this.canvas.addEventListener("dblclick", (event) => this.zoomTo(this.boxAt(event.offsetX, event.offsetY)));
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.resize();
  }

  close() {
    this.resizing.disconnect();
  }

  setImage(name, frame, url, remark) {
    const other = name !== this.photo.alt;
    // The last image's photo must not show under this one's boxes while the new one loads.
    if (other) this.photo.removeAttribute("src");
    this.photo.alt = name;
    setSource(this.photo, url);
    setText(this.remark, remark);
    if (other || String(frame) !== String(this.frame)) this.fit(frame);
  }

  follow({ zoom, centre }) {
    if (zoom === this.zoom && String(centre) === String(this.centre)) return;
    Object.assign(this, { zoom, centre });
    this.place();
  }

  resize() {
    [this.width, this.height] = [this.root.clientWidth || 1, this.root.clientHeight || 1];
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.lines = new PixelSheet(this.canvas.width || 1, this.canvas.height || 1);
    if (this.zoom > 1) this.place();
    else this.fit();
  }

  fit(frame = this.frame) {
    this.frame = frame;
    this.zoom = 1;
    this.centre = [frame[0] / 2, frame[1] / 2];
    this.place();
  }

  get fitScale() {
    const [width, height] = this.frame.map((side) => side + 2 * this.margin);
    return Math.min((this.width - 6) / width, (this.height - 6) / height);
  }

  place() {
    this.zoom = Math.min(Math.max(this.zoom, 0.25), MOST_ZOOM);
    this.scale = this.fitScale * this.zoom;
    this.placedRings = new WeakMap();
    this.left = this.width / 2 - this.centre[0] * this.scale;
    this.top = this.height / 2 - this.centre[1] * this.scale;
    const [width, height] = this.frame.map((side) => side * this.fitScale);
    const transform = `translate(${this.left}px, ${this.top}px) scale(${this.zoom})`;
    Object.assign(this.sheet.style, { width: `${width}px`, height: `${height}px`, transform });
    this.root.classList.toggle("zoomed", this.zoom !== 1);
    this.root.dataset.zoom = this.zoom.toFixed(2);
    this.onZoom(this.zoom);
    this.paint();
  }

  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = Math.min(Math.max(this.zoom * factor, 0.25), MOST_ZOOM);
    const pull = (1 - this.zoom / zoom) / this.scale;
    this.centre = [this.centre[0] + (x - this.width / 2) * pull, this.centre[1] + (y - this.height / 2) * pull];
    this.zoom = zoom;
    this.place();
  }

  zoomTo(box) {
    if (!box) return this.fit();
    const [x1, y1, x2, y2] = box.xyxy;
    this.centre = [(x1 + x2) / 2, (y1 + y2) / 2];
    const scale = Math.min(this.width / Math.abs(x2 - x1), this.height / Math.abs(y2 - y1)) / 2.5;
    this.zoom = Math.max(1, scale / this.fitScale);
    this.place();
  }

  // Brings a box that was chosen elsewhere into sight, large enough to see.
  reveal(box) {
    const [x1, y1, x2, y2] = this.onScreen(box.xyxy);
    if (!this.sees(box) || Math.max(x2 - x1, y2 - y1) < 24) this.zoomTo(box);
  }

  wheel(event) {
    // A plain wheel scrolls the page until the person has zoomed in. A pinch arrives with ctrlKey.
    if (!event.ctrlKey && !event.metaKey && this.zoom <= 1) return;
    event.preventDefault();
    const factor = Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150);
    if (this.zoom * factor <= 1) this.fit();
    else this.zoomBy(factor, event.offsetX, event.offsetY);
  }

  press(event) {
    event.preventDefault();
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.travelled = this.pointers.size > 1 ? Infinity : 0;
  }

  move(event) {
    const [now, before] = [[event.offsetX, event.offsetY], this.pointers.get(event.pointerId)];
    if (!before) return this.onHover(this.boxAt(...now));
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.pointers.set(event.pointerId, now);
    this.travelled += distance(now, before);
    if (!other && this.zoom === 1) return;
    // In a pinch, the picture follows the point between the two fingers.
    this.centre = this.centre.map((value, axis) => value - (now[axis] - before[axis]) / (other ? 2 : 1) / this.scale);
    if (!other) return this.place();
    this.zoomBy((distance(now, other) || 1) / (distance(before, other) || 1), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
  }

  release(event) {
    if (!this.pointers.delete(event.pointerId)) return;
    if (this.travelled === Infinity && !this.pointers.size && this.zoom < 1.1) this.fit();
    if (this.travelled >= this.reach) return;
    const boxes = this.boxesAt(event.offsetX, event.offsetY);
    if (event.pointerType === "touch") this.onHover(boxes[0] ?? null);
    this.onPick(boxes);
  }

  onScreen([x1, y1, x2, y2]) {
    const x = (value) => Math.min(Math.max(this.left + value * this.scale, -50), this.width + 50);
    const y = (value) => Math.min(Math.max(this.top + value * this.scale, -50), this.height + 50);
    return [x(Math.min(x1, x2)), y(Math.min(y1, y2)), x(Math.max(x1, x2)), y(Math.max(y1, y2))];
  }

  // Any box's outline as rings, in the canvas's own pixels.
  ringsOf(box) {
    if (!box.rings) {
      const [x1, y1, x2, y2] = this.onScreen(box.xyxy);
      return placed([[x1, y1, x2, y1, x2, y2, x1, y2]], devicePixelRatio, 0, 0);
    }
    const view = [this.scale, this.left, this.top].map((value) => value * devicePixelRatio);
    if (!this.placedRings.has(box.rings)) this.placedRings.set(box.rings, placed(box.rings, ...view));
    return this.placedRings.get(box.rings);
  }

  // The boxes under a point: the one whose caption is there, then those with an edge near, then the smallest.
  boxesAt(x, y) {
    const found = [];
    for (const box of this.boxes) {
      const [x1, y1, x2, y2] = this.onScreen(box.xyxy);
      let depth = Math.min(x - x1, x2 - x, y - y1, y2 - y);
      if (box.rings && depth >= -this.reach) depth = depthIn(this.ringsOf(box), x * devicePixelRatio, y * devicePixelRatio) / devicePixelRatio;
      const onCaption = this.captions.some((c) => c.box === box && x >= c.x1 && x <= c.x2 && y >= c.y1 && y <= c.y2);
      // A found label lies almost under its prediction, which has more to say.
      const shy = box.state.style.prefix === null ? 2 : 1;
      if (onCaption) found.push([-1, box]);
      else if (Math.abs(depth) <= this.reach) found.push([Math.abs(depth) + shy, box]);
      else if (depth > 0) found.push([2 * this.reach + shy * (x2 - x1) * (y2 - y1), box]);
    }
    return found.sort((a, b) => a[0] - b[0]).map(([, box]) => box);
  }

  boxAt(x, y) {
    return this.boxesAt(x, y)[0] ?? null;
  }

  // `focus` is the box in question, then its partner and its rival. With `bare`, only those are painted.
  show(boxes, focus, bare) {
    Object.assign(this, { boxes, focus, bare });
    this.paint();
  }

  paint() {
    const { pen, focus } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.captions = [];
    const layers = new Map(this.styles.map((style) => [style.key, []]));
    const inSight = this.bare ? [] : this.boxes.filter((box) => this.sees(box));
    for (const box of inSight) layers.get(box.state.style.key).push(box);
    const draw = (boxes, ...look) => outline(this.lines, boxes.map((box) => (box.rings ? this.ringsOf(box) : this.onScreen(box.xyxy))), ...look);
    const fill = (boxes, ...look) => tint(this.lines, boxes.filter((box) => box.filled).map((box) => this.ringsOf(box)), ...look);
    // Thin lines keep a dense picture readable.
    const weight = this.size * (inSight.length > 3 * DENSE_ABOVE ? 0.6 : 1);
    this.lines.clear();
    // A found label lies under its prediction, and a second fill would only muddy the first.
    for (const style of this.styles) if (style.prefix !== null && !focus.length) fill(layers.get(style.key), style, 1);
    for (const box of focus.slice(0, 2).toReversed()) fill([box], box.state.style, 1);
    for (const style of this.styles) draw(layers.get(style.key), style, weight, focus.length ? 0.4 : 1);
    for (const box of focus.toReversed()) draw([box], box.state.style, this.size + 1 / box.state.style.width, 1);
    pen.putImageData(this.lines.image, 0, 0);
    if (focus.length > 1) this.shade(focus[0], focus[1]);
    this.overlay?.(pen);
    pen.font = `600 ${13.5 * this.size}px ${this.font}`;
    pen.textBaseline = "middle";
    for (const box of focus) if (this.sees(box)) this.caption(box, box.state.caption, true);
    if (focus.length) return;
    if (!this.ownCaptions) this.captionSome(inSight.filter((box) => box.state.style.prefix !== null));
  }

  // Those that there is room for: errors first, and then by score.
  captionSome(boxes) {
    const dense = boxes.length > DENSE_ABOVE;
    const [width, height] = this.frame.map((side) => side * this.scale);
    let room = dense ? CAPTION_SHARE * Math.min(width, this.width) * Math.min(height, this.height) : Infinity;
    const ranked = dense ? boxes.filter((box) => !this.isSmall(box)) : boxes;
    ranked.sort((a, b) => b.state.style.priority - a.state.style.priority || b.rank - a.rank);
    for (const box of ranked.slice(0, MOST_TRIED)) {
      room -= this.caption(box, box.state.caption, false) ?? 0;
      if (room <= 0) return;
    }
  }

  // A caption would hide such a box, and its neighbours.
  isSmall({ xyxy }) {
    return Math.max(Math.abs(xyxy[2] - xyxy[0]), Math.abs(xyxy[3] - xyxy[1])) * this.scale < 2.5 * CAPTION_HEIGHT * this.size;
  }

  sees({ xyxy: [x1, y1, x2, y2] }) {
    const { left, top, scale } = this;
    const across = left + Math.max(x1, x2) * scale >= 0 && left + Math.min(x1, x2) * scale <= this.width;
    return across && top + Math.max(y1, y2) * scale >= 0 && top + Math.min(y1, y2) * scale <= this.height;
  }

  shade(box, partner) {
    const { pen } = this;
    pen.save();
    pen.resetTransform();
    pen.clip(pathOf(this.ringsOf(partner)), "evenodd");
    Object.assign(pen, { fillStyle: `${box.state.style.colour}${box.filled ? 70 : 50}`, globalCompositeOperation: "destination-over" });
    pen.fill(pathOf(this.ringsOf(box)), "evenodd");
    pen.restore();
  }

  // A caption gives way to those already there; one that is `wanted` tries more places. Returns the area that it took.
  caption(box, caption, wanted) {
    if (!caption || this.captions.length >= MOST_CAPTIONS) return;
    const height = Math.round(CAPTION_HEIGHT * this.size);
    const [x1, y1, , y2] = this.onScreen(box.xyxy);
    if (!this.widths.has(caption)) this.widths.set(caption, this.pen.measureText(caption).width + 8);
    const width = this.widths.get(caption);
    // The corner of the box round a slanted shape may be nearer to its neighbour than to itself.
    const lefts = box.rings ? tips(this.ringsOf(box)).map((x) => x / devicePixelRatio - width / 2) : [x1 - 1, x1 - 1];
    const leftAt = (top) => Math.max(0, Math.min(lefts[Number(top > (y1 + y2) / 2)], this.width - width));
    // A stage that can search for a place has no use for those that do not touch the box.
    const apart = (top) => (wanted && !this.captionElsewhere ? [top] : []);
    const tops = [y1 - height, ...(wanted ? [y2] : []), ...apart(y1 - 2 * height), Math.max(y1, 0), y2, ...apart(y2 + height), y2 - height];
    const top = tops.find((each) => this.isFree(leftAt(each), each, width, height));
    if (top !== undefined) return this.writeCaption(box, caption, leftAt(top), top, width, height);
    if (wanted) return this.captionElsewhere?.(box, caption, width, height);
  }

  isFree(left, top, width, height) {
    const covers = (c) => left < c.x2 && c.x1 < left + width && top < c.y2 && c.y1 < top + height;
    return top >= 0 && top + height <= this.height && !this.captions.some(covers);
  }

  writeCaption(box, caption, left, top, width, height) {
    this.captions.push({ box, x1: left, y1: top, x2: left + width, y2: top + height });
    this.pen.fillStyle = box.state.style.colour;
    this.pen.fillRect(left, top, width, height);
    this.pen.fillStyle = "#111";
    this.pen.fillText(caption, left + 4, top + height / 2 + 1);
    return width * height;
  }
}
