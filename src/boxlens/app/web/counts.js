import { setText } from "./dom.js";

/** @typedef {import("./thresholds.js").Counts} Counts */

/**
 * Null where there is nothing to divide by.
 * @param {Counts} counts
 * @param {string[]} undefinedRates Those that the slice does not allow, which are null too.
 */
export function ratesOf([tp, fp, fn], undefinedRates = []) {
  const ratio = (/** @type {string} */ name, /** @type {number} */ whole) =>
    whole && !undefinedRates.includes(name) ? tp / whole : null;
  return {
    precision: ratio("precision", tp + fp),
    recall: ratio("recall", tp + fn),
    f1: ratio("f1", tp + (fp + fn) / 2),
  };
}

/**
 * The errors that cannot be in the slice. Their count is no 0, which would read as a perfect score.
 * @param {string[]} undefinedRates
 */
export function undefinedCounts(undefinedRates) {
  return undefinedRates.flatMap((rate) => ({ precision: "fp", recall: "fn" })[rate] ?? []);
}

/**
 * Counts with their precision, recall and F1, in whichever [data-count] elements `root` has.
 * @param {Element} root
 * @param {Counts} counts
 * @param {string[]} undefinedRates
 */
export function showCounts(root, counts, undefinedRates) {
  const texts = Object.fromEntries([
    ...["tp", "fp", "fn", "kept"].map((name, index) => [name, counts[index]?.toLocaleString("en") ?? ""]),
    ...Object.entries(ratesOf(counts, undefinedRates)).map(([name, rate]) => [name, rate?.toFixed(3) ?? "–"]),
    ...undefinedCounts(undefinedRates).map((name) => [name, "–"]),
  ]);
  for (const node of root.querySelectorAll("[data-count]")) setText(node, texts[node.getAttribute("data-count") ?? ""]);
}
