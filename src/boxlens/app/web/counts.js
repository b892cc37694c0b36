import { ratioText, setText } from "./dom.js";

/**
 * Counts with their precision, recall and F1, in whichever [data-count] elements `root` has.
 * @param {Element} root
 * @param {number} tp
 * @param {number} fp
 * @param {number} fn
 */
export function showCounts(root, tp, fp, fn) {
  /** @type {Record<string, string>} */
  const texts = {
    tp: tp.toLocaleString("en"),
    fp: fp.toLocaleString("en"),
    fn: fn.toLocaleString("en"),
    precision: ratioText(tp, tp + fp),
    recall: ratioText(tp, tp + fn),
    f1: ratioText(2 * tp, 2 * tp + fp + fn),
  };
  for (const node of root.querySelectorAll("[data-count]")) setText(node, texts[node.getAttribute("data-count") ?? ""]);
}
