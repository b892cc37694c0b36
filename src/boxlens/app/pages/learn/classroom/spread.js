// How the answers of a class are spread: as a histogram, or as the votes on each box.
import { element } from "../../../web/dom.js";

/** @import { Histogram, Votes } from "./types.js" */

/** @param {number} share */
function percent(share) {
  return `${100 * share}%`;
}

/** @param {Histogram} histogram */
function bars({ title, low, high, counts, right }) {
  const [most, width] = [Math.max(1, ...counts), high - low];
  const at = (/** @type {number} */ share) => String(Number((low + share * width).toFixed(2)));
  const bands = right.map(([from, to]) =>
    element("div", {
      class: "band",
      style: `left: ${percent((from - low) / width)}; width: ${percent((to - from) / width)}`,
    }),
  );
  // The pairs of a class are too many to print over narrow bars.
  const bar = (/** @type {number} */ count) =>
    element(
      "div",
      { class: "bar", style: `height: ${percent(count / most)}` },
      element("span", {}, count && most < 100 ? String(count) : ""),
    );
  const spoken = counts.flatMap((count, bin) => (count ? [`${count} from ${at(bin / counts.length)}`] : [])).join(", ");
  return element(
    "figure",
    { class: "histogram" },
    element("figcaption", {}, title, right.length ? ". Green is right." : ""),
    element(
      "div",
      { class: "bars", role: "img", "aria-label": `${title}: ${spoken || "none"}` },
      ...bands,
      ...counts.map((count) => element("div", { class: "bin" }, bar(count))),
    ),
    element(
      "div",
      { class: "axis", "aria-hidden": true },
      ...[0, 0.25, 0.5, 0.75, 1].map((share) => element("span", {}, at(share))),
    ),
  );
}

/** @param {Votes} votes */
function table({ boxes, options, counts, right }) {
  const cells = counts.map((row, box) => {
    const total = row.reduce((sum, count) => sum + count, 0) || 1;
    return row.map((count, option) => {
      const isRight = option === right[box];
      return element(
        "td",
        { class: isRight ? "right" : "", style: `--share: ${percent(count / total)}` },
        `${count}${isRight ? " ✓" : ""}`,
      );
    });
  });
  const line = (/** @type {string} */ title, /** @type {Node[]} */ parts) =>
    element("tr", {}, element("th", { scope: "row" }, title), ...parts);
  if (boxes.length === 1) {
    const lines = options.map((option, index) => line(option, [cells[0][index]]));
    return element("table", { class: "votes single", "aria-label": "Votes" }, element("tbody", {}, ...lines));
  }
  const head = element("tr", {}, element("td"), ...options.map((option) => element("th", {}, option)));
  const body = element("tbody", {}, ...boxes.map((box, index) => line(box, cells[index])));
  return element("table", { class: "votes", "aria-label": "Votes" }, element("thead", {}, head), body);
}

/** @param {Histogram | Votes} data */
export function spread(data) {
  return data.type === "Histogram" ? bars(data) : table(data);
}
