import { showCounts, undefinedCounts } from "../../web/counts.js";
import { fromBytes, setText, whenGone } from "../../web/dom.js";
import { IDLE_APP } from "../../web/streamlit-page.js";
import { keepTablesFromSelectingOnFocus } from "../../web/tables.js";
import { announceThresholds, thresholds } from "../../web/thresholds.js";
import { positionsOf, Slider } from "./slider.js";
import { TotalsGrid } from "./totals.js";

/** @typedef {import("../../web/thresholds.js").Thresholds} Thresholds */
/** @typedef {keyof Thresholds} Key */
/**
 * @typedef {object} Payload
 * @property {string | null} acknowledged The serial of the last message that Python has taken over.
 * @property {Thresholds} values
 * @property {Record<Key, import("./slider.js").Scale>} scales
 * @property {import("./totals.js").TotalsPayload[]} totals One for each run.
 * @property {string[]} undefinedRates Those that the slice does not allow.
 * @property {string | null} sliceNote Why not.
 * @property {string[]} scope What the totals count, in two lines.
 * @property {boolean} hasLabels
 * @property {boolean} formsClusters Then the IoU threshold has a use even without labels.
 * @property {boolean} dimsPage
 */
/** @typedef {(name: string, value: unknown) => void} Send */

/** @type {Key[]} */
const CONFIDENCES = ["conf", "confB"];
// A held key sends one message when it rests. After a drag the page gets two frames, since a rerun blocks it.
const DELAYS_MS = { key: 150, pointer: 35, left: 0 };
const POLL_MS = 50;
const RETRY_MS = 1000;
// By then Streamlit itself dims what a long run has not replaced yet.
const LONG_RUN_MS = 1500;

const isIdle = () => Boolean(document.querySelector(IDLE_APP));
const sleep = (/** @type {number} */ delay) => new Promise((done) => setTimeout(done, delay));

/** @type {TotalsGrid[]} They outlive the page, since the next one mostly has the same totals. */
let grids = [];
/** @type {Toolbar | null} Each page has its own, which takes over from the last. */
let lastToolbar = null;

/** Shows each step of a drag at once, and tells Python when the person lets go. */
class Toolbar {
  /**
   * @param {HTMLElement} root
   * @param {Payload} data
   * @param {Send} send
   */
  constructor(root, data, send) {
    this.root = root;
    this.data = data;
    this.send = send;
    /** @type {Partial<Thresholds>} What Python does not have yet. */
    this.moved = {};
    /** @type {{ serial: string, moved: Partial<Thresholds> } | null} */
    this.sent = null;
    this.timer = 0;
    this.isFetching = false;
    this.isPageRunning = false;
    this.runs = [...root.querySelectorAll(".run")];
    this.figures = [...root.querySelectorAll("button")];
    this.sliders = [...root.querySelectorAll(".slider")].map((node) => {
      const key = /** @type {Key} */ (node.getAttribute("data-key"));
      const isAllowed = key === "iou" ? (/** @type {number} */ iou) => iou > 0 && iou <= 1 : Number.isFinite;
      const step = (/** @type {number} */ value) => this.step({ [key]: value });
      return { key, slider: new Slider(node, isAllowed, step, (how) => this.release(how)) };
    });
    // The page's own shortcuts cannot tell that a key was meant for a field in here.
    root.addEventListener("keydown", (event) => event.stopPropagation());
  }

  get values() {
    return { ...this.data.values, ...this.moved };
  }

  get isOpen() {
    return thresholds.toolbar === this;
  }

  close() {
    clearTimeout(this.timer);
    if (!this.isOpen) return;
    thresholds.toolbar = null;
    document.body.removeAttribute("data-thresholds-moved");
  }

  /**
   * A change of page drops a step that is waiting or on its way, so this sends it again.
   * @param {Toolbar} last
   */
  takeOver(last) {
    const keys = /** @type {Key[]} */ (Object.keys(last.moved));
    const lost = keys.filter((key) => this.data.values[key] === last.data.values[key]);
    if (!lost.length) return;
    this.step(Object.fromEntries(lost.map((key) => [key, last.moved[key]])));
    this.release("key");
  }

  /**
   * @param {Payload} data
   * @param {Send} send
   */
  update(data, send) {
    thresholds.toolbar = Object.assign(this, { data, send });
    if (this.sent?.serial === data.acknowledged) {
      for (const { key } of this.sliders) if (this.moved[key] === this.sent.moved[key]) delete this.moved[key];
      this.sent = null;
      this.awaitPage();
    }
    grids = data.totals.map((source, run) => {
      const [key, known] = [CONFIDENCES[run], grids.find((grid) => grid.source.url === source.url)];
      const grid = known ?? new TotalsGrid(source, positionsOf(data.scales.iou), positionsOf(data.scales[key]));
      grid.set(data.values.iou, data.values[key] ?? 0, source.counts);
      return grid;
    });
    for (const { key, slider } of this.sliders) {
      if (key in data.scales && !slider.held) slider.setScale(data.scales[key], this.values[key] ?? 0);
    }
    this.root.hidden = false;
    this.root.classList.toggle("two", grids.length > 1);
    this.root.classList.toggle("unlabelled", !data.hasLabels);
    this.root.classList.toggle("clusters", data.formsClusters);
    const iou = /** @type {HTMLElement} */ (this.root.querySelector("[data-key=iou]"));
    iou.title = iou.dataset[data.hasLabels ? "matching" : "clusters"] ?? "";
    const lacking = [...data.undefinedRates, ...undefinedCounts(data.undefinedRates)];
    for (const figure of this.figures) {
      const isLacking = lacking.includes(figure.value.toLowerCase());
      figure.disabled = grids.length > 1 || isLacking;
      figure.dataset.about ??= figure.title;
      figure.title = (isLacking && data.sliceNote) || figure.dataset.about;
    }
    for (const node of this.root.querySelectorAll(".of-two")) node.toggleAttribute("hidden", grids.length === 1);
    for (const [line, node] of this.root.querySelectorAll(".scope span").entries()) setText(node, data.scope[line]);
    const largest = Math.max(...data.totals.map(({ counts: [tp, fp, fn] }) => tp + Math.max(fp, fn)));
    this.root.style.setProperty("--digits", String(largest.toLocaleString("en").length + 1));
    this.render();
  }

  render() {
    const { values, data } = this;
    for (const { key, slider } of this.sliders) if (key in values) slider.show(values[key] ?? 0);
    let areKnown = true;
    for (const [run, grid] of grids.entries()) {
      const counts = grid.get(values.iou, values[CONFIDENCES[run]] ?? 0);
      if (counts) showCounts(this.runs[run], counts, data.undefinedRates);
      areKnown &&= Boolean(counts);
    }
    for (const figure of this.figures) figure.ariaLabel = `${figure.name} ${figure.lastElementChild?.textContent}`;
    this.root.querySelector(".totals")?.classList.toggle("stale", !areKnown);
    const isAhead = this.isPageRunning || this.sliders.some(({ key }) => values[key] !== data.values[key]);
    document.body.toggleAttribute("data-thresholds-moved", data.dimsPage && isAhead);
    announceThresholds(false);
    this.fetchTotals();
  }

  /** @param {Partial<Thresholds>} change */
  step(change) {
    Object.assign(this.moved, change);
    this.render();
  }

  /** @param {Partial<Thresholds>} change */
  set(change) {
    this.step(change);
    this.release("pointer");
  }

  /** @param {keyof typeof DELAYS_MS} how */
  release(how) {
    if (!Object.keys(this.moved).length || JSON.stringify(this.moved) === JSON.stringify(this.sent?.moved)) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.sent = { serial: Math.random().toString(36), moved: { ...this.moved } };
      this.send("message", this.sent);
    }, DELAYS_MS[how]);
    if (how === "pointer") announceThresholds(true);
  }

  totals() {
    const { iou, conf } = this.values;
    return { now: grids[0].get(iou, conf), curve: grids[0].alongConfidence(iou) };
  }

  /** Python answers the toolbar first, and draws the rest of the page after it. */
  async awaitPage() {
    this.isPageRunning = true;
    const start = performance.now();
    do await sleep(POLL_MS);
    while (!isIdle() && performance.now() - start < LONG_RUN_MS);
    this.isPageRunning = false;
    if (this.isOpen) this.render();
  }

  /** One request at a time. The pair under the thumb comes at once; the others wait until the page is drawn. */
  async fetchTotals() {
    if (this.isFetching) return;
    this.isFetching = true;
    while (this.isOpen) {
      const { values } = this;
      const missing = (/** @type {boolean} */ ahead) =>
        grids.flatMap((grid, run) => {
          const block = grid.missing(values.iou, values[CONFIDENCES[run]] ?? 0, ahead);
          return block ? [{ grid, block }] : [];
        })[0];
      const urgent = missing(false);
      const next = urgent ?? missing(true);
      if (!next) break;
      const isDragged = this.sliders.some(({ slider }) => slider.held);
      if (!urgent && (!isIdle() || (isDragged && !next.grid.source.byScore))) await sleep(POLL_MS);
      else if (!(await next.grid.fetch(...next.block))) await sleep(RETRY_MS);
      else if (this.isOpen) this.render();
    }
    this.isFetching = false;
  }
}

// Every page with a table that can be clicked has the toolbar.
keepTablesFromSelectingOnFocus();

/** @type {WeakMap<Element, Toolbar>} */
const mounted = new WeakMap();

/** @param {{ parentElement: ParentNode, data: Uint8Array, setStateValue: Send, setTriggerValue: Send }} component */
export default function ({ parentElement, data: bytes, setStateValue, setTriggerValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".sliders"));
  const data = fromBytes(bytes);
  const toolbar = mounted.get(root) ?? new Toolbar(root, data, setStateValue);
  mounted.set(root, toolbar);
  for (const figure of toolbar.figures) figure.onclick = () => setTriggerValue("figure", figure.value);
  toolbar.update(data, setStateValue);
  if (lastToolbar && lastToolbar !== toolbar) toolbar.takeOver(lastToolbar);
  lastToolbar = toolbar;
  return whenGone(root, () => toolbar.close());
}
