import { thresholdText } from "../../web/dom.js";
import { COLOURS, GUIDE } from "./plot-slot.js";

/** @typedef {{ name: string, x: number[], y: number[] }} ToleranceCurve The IoU after moving or turning by each x. */
/** @typedef {{ subject: string, noun: string, shifts: ToleranceCurve[], turn: ToleranceCurve | null }} Tolerance */

/**
 * The x at which the IoU first falls below the threshold. Null if it never does.
 * @param {ToleranceCurve} curve
 * @param {number} threshold
 */
function limitOf({ x, y }, threshold) {
  const below = y.findIndex((iou) => iou < threshold);
  if (below < 1) return below ? null : 0;
  // The shared area, unlike the IoU, falls in a straight line as a rectangle slides.
  const [before, wanted, after] = [y[below - 1], threshold, y[below]].map((iou) => iou / (1 + iou));
  return x[below - 1] + ((x[below] - x[below - 1]) * (before - wanted)) / (before - after);
}

/**
 * @param {Tolerance} tolerance
 * @param {number} iou
 */
export function toleranceSentence({ subject, noun, shifts, turn }, iou) {
  const amount = (/** @type {number} */ value) => Number(value.toFixed(value >= 20 ? 0 : 1));
  const ways = shifts.map((curve) => `${amount(limitOf(curve, iou) ?? 0)} px ${curve.name.toLowerCase()}`);
  const angle = turn && limitOf(turn, iou);
  if (turn) ways.push(angle === null ? "turn by any angle" : `turn by ${amount(angle)}°`);
  return `${subject}. This ${noun} may move ${ways.join(", or ")}, at IoU ${thresholdText(iou)}.`;
}

/**
 * @param {Tolerance} tolerance
 * @param {number} iou
 * @param {boolean} wantsTurn
 * @returns {import("./plot-slot.js").Chart}
 */
export function toleranceChart({ shifts, turn }, iou, wantsTurn) {
  const [curves, title, xTitle] =
    wantsTurn && turn
      ? [[turn], "IoU against angle", "Turn in degrees"]
      : [shifts, "IoU against shift", "Shift in pixels"];
  const xRange = [0, Math.max(...curves.map(({ x }) => x[x.length - 1])) || 1];
  const limits = curves.flatMap((curve) => limitOf(curve, iou) ?? []);
  /** @type {import("./plot-slot.js").Line[]} */
  const lines = [
    { x: xRange, y: [iou, iou], colour: GUIDE, look: "dotted" },
    ...curves.map((curve, index) => ({
      ...curve,
      colour: COLOURS[index],
      look: index ? /** @type {const} */ ("dashed") : undefined,
    })),
    { x: limits, y: limits.map(() => iou), look: "ring" },
  ];
  return { title, xTitle, xRange, lines };
}
