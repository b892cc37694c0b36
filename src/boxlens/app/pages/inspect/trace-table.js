import { element, setText } from "../../web/dom.js";

const ROW_HEIGHT = 28;
const ROWS_KEPT = 30;
const REST_MS = 100;
const VERDICT_WORDS = { tp: "TP", fp: "FP", fn: "FN", ignored: "ignored", unjudged: "predicted", below_conf: "below conf.", suppressed: "suppressed", outside: "outside the slice" };

// The trace of the shown image. Only the rows in sight exist, so a slider step costs the same at any size.
export class TraceTable {
  constructor(root, { onHover, onPick }) {
    Object.assign(this, { root, boxes: [], rows: [], onHover, onPick });
    this.body = root.querySelector("tbody");
    this.table = root.querySelector("table");
    root.addEventListener("scroll", () => this.fill());
    new IntersectionObserver((entries) => (this.isInSight = entries.at(-1).isIntersecting)).observe(root);
    this.body.addEventListener("pointerleave", () => onHover(null));
  }

  // Below the fold, it lets the picture have the frames of a drag.
  show(scene, boxes, selected, focus, isDragged) {
    Object.assign(this, { scene, boxes, selected, focus });
    this.table.setAttribute("aria-rowcount", boxes.length + 1);
    clearTimeout(this.timer);
    if (isDragged && !this.isInSight) this.timer = setTimeout(() => this.fill(), REST_MS);
    else this.fill();
  }

  reveal(box) {
    const top = this.boxes.indexOf(box) * ROW_HEIGHT;
    const inSight = top >= this.root.scrollTop && top <= this.root.scrollTop + this.root.clientHeight - 2 * ROW_HEIGHT;
    if (top >= 0 && !inSight) this.root.scrollTop = top - 2 * ROW_HEIGHT;
  }

  newRow() {
    const row = element("tr", { tabindex: 0 }, ...Array.from({ length: 8 }, () => element("td")));
    row.addEventListener("pointerenter", () => this.onHover(row.box));
    row.addEventListener("click", () => this.onPick(row.box));
    row.addEventListener("keydown", (event) => event.key === "Enter" && this.onPick(row.box));
    return this.body.appendChild(row);
  }

  fill() {
    const count = Math.min(ROWS_KEPT, this.boxes.length);
    const wanted = Math.floor(this.root.scrollTop / ROW_HEIGHT) - ROWS_KEPT / 3;
    const first = Math.max(0, Math.min(wanted, this.boxes.length - count));
    while (this.rows.length < count) this.rows.push(this.newRow());
    while (this.rows.length > count) this.rows.pop().remove();
    this.body.style.setProperty("--above", `${first * ROW_HEIGHT}px`);
    this.body.style.setProperty("--below", `${(this.boxes.length - first - count) * ROW_HEIGHT}px`);
    this.rows.forEach((row, index) => this.fillRow(row, this.boxes[first + index], first + index));
  }

  fillRow(row, box, index) {
    const { reason, style, related, iou } = box.state;
    const [partner = "", takenBy = ""] = { duplicate: related, suppressed: ["", ...related] }[reason.key] ?? [related[0]];
    const sentence = this.scene.sentence(box);
    const texts = [box.id, box.name, box.score, VERDICT_WORDS[reason.verdict], partner, iou, takenBy, sentence];
    texts.forEach((text, column) => setText(row.cells[column], text));
    Object.assign(row, { box, title: sentence, ariaRowIndex: index + 2, ariaSelected: box === this.selected });
    row.style.setProperty("--colour", style.colour);
    row.classList.toggle("related", this.focus.includes(box));
  }
}
