import { element } from "../../web/dom.js";
import { plot } from "../../web/plot/plot.js";

/**
 * @typedef {object} Line
 * @property {number[]} x
 * @property {number[]} y
 * @property {string} [name] For the key.
 * @property {string} [colour]
 * @property {"dashed" | "dotted" | "dots" | "ring"} [look]
 * @property {number[]} [confs] The confidence at each point, which a click on it sets.
 */
/** @typedef {{ title: string, xTitle: string, xRange: number[], lines: Line[] }} Chart Its y axis runs from 0 to 1. */

export const COLOURS = ["#3B82F6", "#C2780A", "#8B6FE8"];
export const GUIDE = "#8A8F98";

/**
 * Makes `shown` equal to `wanted`. What is equal already stays, so that a drag does not lay out the axes again.
 * @param {Element} shown
 * @param {Element} wanted
 */
function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  const [olds, news] = [[...shown.children], [...wanted.children]];
  const isAlike = olds.length === shown.childNodes.length && olds.length === wanted.childNodes.length;
  if (!isAlike || !shown.cloneNode().isEqualNode(wanted.cloneNode()) || olds.length !== news.length) {
    return shown.replaceWith(wanted);
  }
  for (const [index, child] of olds.entries()) patch(child, news[index]);
}

/** A place for one small plot, with a choice of its x axis where there are several. */
export class PlotSlot {
  /**
   * @param {Element} root
   * @param {() => void} redraw
   * @param {(conf: number) => void} [onConfidence]
   */
  constructor(root, redraw, onConfidence) {
    this.root = root;
    this.buttons = [...root.querySelectorAll("button")];
    this.body = /** @type {HTMLElement} */ (root.querySelector(".body"));
    /** Which of the x axes is chosen. */
    this.axis = 0;
    /** @type {unknown[]} */
    this.inputs = [];
    /** @type {Chart | null} */
    this.chart = null;
    for (const [axis, button] of this.buttons.entries()) {
      button.onclick = () => {
        this.axis = axis;
        redraw();
      };
    }
    this.body.onclick = (event) => {
      const conf = this.confidenceNear(event);
      if (conf !== undefined) onConfidence?.(conf);
    };
  }

  /**
   * @param {unknown[]} inputs All that `make` reads. It is called only if one of them has changed.
   * @param {() => Chart | string} make A string says why there is nothing to plot.
   */
  show(inputs, make) {
    const all = [this.axis, ...inputs];
    if (all.every((input, index) => input === this.inputs[index])) return;
    this.inputs = all;
    for (const [axis, button] of this.buttons.entries()) button.ariaPressed = String(axis === this.axis);
    const chart = make();
    this.chart = typeof chart === "string" ? null : chart;
    if (typeof chart === "string") return this.body.replaceChildren(element("p", { class: "hint" }, chart));
    const { title, xTitle, xRange, lines } = chart;
    const figure = plot({ x_title: xTitle, y_title: "", x_range: xRange, y_range: [0, 1], lines });
    figure.ariaLabel = title;
    if (this.body.firstElementChild) patch(this.body.firstElementChild, figure);
    else this.body.append(figure);
  }

  /** @param {MouseEvent} event */
  confidenceNear({ clientX, clientY }) {
    const area = this.body.querySelector(".plot > svg")?.getBoundingClientRect();
    if (!this.chart || !area || clientY < area.top - 6) return undefined;
    const [low, high] = this.chart.xRange;
    const points = this.chart.lines.flatMap(({ x, y, confs }) =>
      (confs ?? []).map((conf, index) => {
        const across = area.left + (area.width * (x[index] - low)) / (high - low) - clientX;
        return { conf, distance: Math.hypot(across, area.bottom - area.height * y[index] - clientY) };
      }),
    );
    return points.sort((a, b) => a.distance - b.distance)[0]?.conf;
  }
}
