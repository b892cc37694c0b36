// One filter: a row with a bar and a count for each value or, when it is folded, a small histogram.
import { element, setText } from "../../web/dom.js";

/** @typedef {{ index: number, title: string, counts: number[], is_chosen: boolean, is_range: boolean }} Value */
/** @typedef {{ key: string, title: string, help: string, values: Value[], is_main: boolean, takes_one: boolean }} Facet */

const FIRST_ROWS = 7;
const ALL_ROWS_UP_TO = 12;
const MOST_ROWS = 200;

/** @param {Value} value */
const total = (value) => value.counts.reduce((sum, count) => sum + count, 0);

/**
 * The values that are chosen after a click on one.
 * @param {Facet} facet
 * @param {Value} clicked
 * @returns {number[]}
 */
export function afterClick({ values, takes_one }, { index, is_chosen, is_range }) {
  const others = values.filter((each) => each.is_chosen && each.index !== index && each.is_range === is_range);
  const kept = takes_one ? [] : others.map((each) => each.index);
  if (!is_range) return is_chosen ? kept : [...kept, index];
  // Ranges stay one span: a click widens it, takes off an end, or keeps only a range from its middle.
  const [low, high] = [Math.min(index, ...kept), Math.max(index, ...kept)];
  if (is_chosen) return low < index && index < high ? [index] : kept;
  return Array.from({ length: high - low + 1 }, (_, at) => low + at);
}

export class FacetView {
  /** @type {Map<number, HTMLElement>} */
  rows = new Map();
  showsAll = false;
  /** @type {{ colour: string, title: string }[]} */
  verdicts = [];

  /**
   * @param {Facet} facet
   * @param {(chosen: number[]) => void} choose
   */
  constructor(facet, choose) {
    this.facet = facet;
    this.choose = choose;
    this.spark = element("span", { class: "spark", "aria-hidden": "true" });
    this.list = element("div", { role: "group", "aria-label": facet.title });
    this.search = element("input", { type: "search", placeholder: "Find", "aria-label": `Find in ${facet.title}` });
    this.search.addEventListener("input", () => this.render());
    this.more = element("button", { class: "more", onclick: () => this.toggleAll() });
    const summary = element(
      "summary",
      { title: facet.help },
      element("span", { class: "name" }, facet.title),
      this.spark,
    );
    this.node = element("details", { "data-facet": facet.key }, summary, this.search, this.list, this.more);
    this.node.open = facet.is_main || facet.values.some((value) => value.is_chosen);
  }

  toggleAll() {
    this.showsAll = !this.showsAll;
    this.search.value = "";
    this.render();
    if (this.showsAll) this.search.focus();
  }

  render() {
    const { values } = this.facet;
    const [isLong, wanted] = [values.length > ALL_ROWS_UP_TO, this.search.value.trim().toLowerCase()];
    const shown = this.showsAll
      ? values.filter((value) => value.title.toLowerCase().includes(wanted)).slice(0, MOST_ROWS)
      : values.filter((value, at) => !isLong || at < FIRST_ROWS || value.is_chosen);
    const most = Math.max(1, ...values.map(total));
    const rows = shown.map((value) => this.row(value, most));
    setChildren(this.list, rows);
    this.spark.replaceChildren(
      ...values.slice(0, ALL_ROWS_UP_TO).map((value) => {
        const bar = element("i", { class: value.is_chosen ? "chosen" : "" });
        bar.style.height = `${(100 * total(value)) / most}%`;
        return bar;
      }),
    );
    this.node.classList.toggle(
      "in-use",
      values.some((value) => value.is_chosen),
    );
    this.search.hidden = !this.showsAll;
    this.more.hidden = !isLong && !this.showsAll;
    setText(this.more, this.showsAll ? "Show fewer" : `Find among all ${values.length.toLocaleString("en")}`);
  }

  /**
   * @param {Value} value
   * @param {number} most
   */
  row(value, most) {
    const row = this.rows.get(value.index) ?? element("button");
    this.rows.set(value.index, row);
    const parts = this.verdicts
      .map((verdict, at) => ({ ...verdict, count: value.counts[at] }))
      .filter((each) => each.count);
    const bars = parts.map(({ colour, count }) => {
      const bar = element("i");
      Object.assign(bar.style, { width: `${(100 * count) / most}%`, minWidth: "1px", background: colour });
      return bar;
    });
    row.replaceChildren(
      element("span", { class: "name" }, value.title),
      element("span", { class: "count" }, total(value).toLocaleString("en")),
      element("span", { class: "bar" }, ...bars),
    );
    const told = parts
      .filter((each) => each.title)
      .map(({ title, count }) => `${title}: ${count.toLocaleString("en")}`);
    row.title = [value.title, ...told].join("\n");
    row.className = total(value) ? "value" : "value none";
    row.ariaPressed = String(value.is_chosen);
    row.onclick = () => this.choose(afterClick(this.facet, value));
    return row;
  }
}

/**
 * Moves no child that is in its place already, since that would take the focus from it.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function setChildren(parent, children) {
  for (const child of [...parent.children]) {
    if (!children.some((each) => each === child)) child.remove();
  }
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}
