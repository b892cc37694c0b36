// The filters beside the grid. A click shows at once, and the counts follow a drag of the sliders.
import { fetchText, fromBytes, setText, whenGone } from "../../web/dom.js";
import { urlAtThresholds } from "../../web/following.js";
import { onThresholds } from "../../web/thresholds.js";
import { FacetView, setChildren } from "./facet.js";

/** @typedef {{ summary: string, facets: import("./facet.js").Facet[] }} Counts */
/**
 * @typedef {object} Payload
 * @property {string} url
 * @property {number} acknowledged The serial of the last choice that Python has taken over.
 * @property {{ iou: number, conf: number }} thresholds
 * @property {Counts} counts
 * @property {{ colour: string, title: string }[]} verdicts
 * @property {string} figure The title of the figure whose boxes are shown, if any.
 * @property {boolean} isFiltered
 */
/** @typedef {{ serial: number, key: string, chosen: number[] }} Choice */
/** @typedef {(name: string, value: object) => void} Send */

class Filters {
  /** @type {Map<string, FacetView>} */
  views = new Map();
  /** @type {Choice[]} All are sent each time, since Streamlit drops a message that a newer one overtakes. */
  unconfirmed = [];
  source = "";
  isFetching = false;

  /**
   * @param {HTMLElement} root
   * @param {Payload} data
   * @param {Send} send
   */
  constructor(root, data, send) {
    this.data = data;
    this.counts = data.counts;
    this.send = send;
    /** @param {string} selector */
    const find = (selector) => /** @type {HTMLElement} */ (root.querySelector(selector));
    this.summary = find("header p");
    this.clear = find(".clear");
    this.figure = find(".figure");
    this.facets = find(".facets");
    this.clear.onclick = () => this.choose("all", []);
    this.figure.onclick = () => this.choose("figure", []);
    const fold = find(".fold");
    fold.onclick = () => {
      fold.ariaExpanded = String(fold.ariaExpanded === "false");
    };
    this.close = onThresholds(() => this.follow());
  }

  /**
   * @param {Payload} data
   * @param {Send} send
   */
  update(data, send) {
    [this.data, this.counts, this.send, this.source] = [data, data.counts, send, `${data.url}?`];
    this.unconfirmed = this.unconfirmed.filter((choice) => choice.serial > data.acknowledged);
    this.render();
    this.follow();
  }

  /**
   * @param {string} key
   * @param {number[]} chosen
   */
  choose(key, chosen) {
    const serial = Math.max(this.data.acknowledged, ...this.unconfirmed.map((choice) => choice.serial)) + 1;
    this.unconfirmed.push({ serial, key, chosen });
    this.send("message", { choices: this.unconfirmed });
    this.render();
  }

  async follow() {
    const source = urlAtThresholds(this.data.url, this.data.thresholds);
    if (this.isFetching || source === this.source) return;
    [this.isFetching, this.source] = [true, source];
    const text = await fetchText(source);
    this.isFetching = false;
    if (text && source === this.source) {
      this.counts = JSON.parse(text);
      this.render();
    }
    this.follow();
  }

  render() {
    const nodes = this.counts.facets.map((facet) => {
      const view = this.views.get(facet.key) ?? new FacetView(facet, (chosen) => this.choose(facet.key, chosen));
      this.views.set(facet.key, view);
      const chosen = this.unconfirmed.findLast(({ key }) => key === facet.key || key === "all")?.chosen;
      const values = facet.values.map((each) => ({
        ...each,
        is_chosen: chosen?.includes(each.index) ?? each.is_chosen,
      }));
      Object.assign(view, { facet: { ...facet, values }, verdicts: this.data.verdicts }).render();
      return view.node;
    });
    setChildren(this.facets, nodes);
    setText(this.summary, this.counts.summary);
    this.summary.classList.toggle("stale", this.unconfirmed.length > 0);
    setText(this.figure, this.data.figure);
    this.figure.hidden = !this.data.figure;
    this.clear.hidden = !this.data.isFiltered;
  }
}

/** @type {WeakMap<Element, Filters>} */
const mounted = new WeakMap();

/** @param {{ parentElement: ParentNode, data: Uint8Array, setStateValue: Send }} component */
export default function ({ parentElement, data: bytes, setStateValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".filters"));
  const data = fromBytes(bytes);
  const filters = mounted.get(root) ?? new Filters(root, data, setStateValue);
  mounted.set(root, filters);
  filters.update(data, setStateValue);
  return whenGone(root, () => filters.close());
}
