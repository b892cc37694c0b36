import { ratesOf } from "../../web/counts.js";
import { COLOURS, GUIDE } from "./plot-slot.js";

/** @typedef {import("../../web/thresholds.js").Counts} Counts */
/** @typedef {import("./plot-slot.js").Line} Line */
/** @typedef {import("./plot-slot.js").Chart} Chart */
/** @typedef {[conf: number, counts: Counts][]} Curve From the highest confidence down. */
/** @typedef {{ name: string, curve: Curve, now: Counts | undefined }} Series */
/** @typedef {{ first: number, last: number, upTo: number, style: { key: string } }} State */

/** @type {Record<string, number>} Which of the counts a box in this style adds to. */
const COUNT_OF_STYLE = { tp: 0, fp: 1, duplicate: 1, missed: 2 };
const MOST_POINTS = 150;
const MOST_DOTS = 40;

/** The threshold with the fewest decimals, from two up, that keeps `score` and leaves out `below`. */
function simplest(/** @type {number} */ score, /** @type {number} */ below) {
  for (let decimals = 2; decimals < 10; decimals++) {
    const simple = Number(`${Math.floor(score * 10 ** decimals + 1e-9)}e-${decimals}`);
    if (simple <= score && simple > below) return simple;
  }
  return score;
}

/**
 * One image's counts at each confidence at which they change, read off the states that Python's matcher gave.
 * @param {{ states: State[] }[]} boxes
 * @param {number} step Of the IoU slider.
 * @returns {Curve}
 */
export function imageCurve(boxes, step) {
  /** @type {Map<number, number[]>} By confidence: what the counts gain on the way down. */
  const changes = new Map([[Infinity, [0, 0, 0]]]);
  const add = (/** @type {number} */ conf, /** @type {State} */ state, /** @type {number} */ amount) => {
    if (!(state.style.key in COUNT_OF_STYLE)) return;
    if (!changes.has(conf)) changes.set(conf, [0, 0, 0]);
    /** @type {number[]} */ (changes.get(conf))[COUNT_OF_STYLE[state.style.key]] += amount;
  };
  for (const box of boxes) {
    /** @type {State | undefined} */
    let lower;
    for (const state of box.states) {
      if (step < state.first || state.last < step || state.upTo === lower?.upTo) continue;
      add(state.upTo, state, 1);
      if (lower) add(lower.upTo, state, -1);
      lower = state;
    }
  }
  const levels = [...changes].sort(([a], [b]) => b - a);
  let counts = /** @type {Counts} */ ([0, 0, 0]);
  return levels
    .map(([conf, change], index) => {
      counts = /** @type {Counts} */ (counts.map((count = 0, which) => count + change[which]));
      return /** @type {Curve[0]} */ ([simplest(conf, levels[index + 1]?.[0] ?? -Infinity), counts]);
    })
    .slice(1);
}

/** @param {Curve} curve */
function thinned(curve) {
  const stride = Math.ceil(curve.length / MOST_POINTS);
  return curve.filter((_, index) => index % stride === 0 || index === curve.length - 1);
}

/**
 * @param {[conf: number, x: number | null, y: number | null][]} points Those that lack a value are left out.
 * @param {Partial<Line>} style
 * @returns {Line}
 */
function line(points, style) {
  const known = /** @type {number[][]} */ (points.filter((point) => !point.includes(null)));
  const [confs, x, y] = [0, 1, 2].map((column) => known.map((point) => point[column]));
  return { ...style, confs: style.look === "ring" ? [] : confs, x, y };
}

/**
 * @param {Series[]} series
 * @returns {Chart}
 */
export function precisionAgainstRecall(series) {
  const points = (/** @type {Curve} */ curve) =>
    curve.map(([conf, counts]) => {
      const { precision, recall } = ratesOf(counts);
      return /** @type {[number, number | null, number | null]} */ ([conf, recall, precision]);
    });
  const lines = series.flatMap(({ name, curve, now }, index) => {
    const [own, colour] = [points(thinned(curve)), index ? GUIDE : COLOURS[0]];
    return [
      line(own, { name, colour, look: index ? "dashed" : undefined }),
      ...(!index && own.length <= MOST_DOTS ? [line(own, { colour, look: "dots" })] : []),
      line(points(now ? [[0, now]] : []), { look: "ring" }),
    ];
  });
  return { title: "Precision against recall", xTitle: "Recall", xRange: [0, 1], lines };
}

/**
 * @param {Series} series
 * @param {number} conf
 * @param {string[]} undefinedRates
 * @returns {Chart}
 */
export function ratesAgainstConfidence({ name, curve, now }, conf, undefinedRates) {
  const shown = thinned(curve);
  const xRange = [Math.min(0, conf, shown[shown.length - 1][0]), Math.max(1, conf, shown[0][0])];
  const lines = /** @type {const} */ (["precision", "recall", "f1"]).flatMap((rate, index) => {
    const of = (/** @type {Counts} */ counts) => ratesOf(counts, undefinedRates)[rate];
    // Between two scores nothing changes: the counts are those of the higher one.
    const steps = shown.flatMap(([at, counts], point) =>
      [at, shown[point + 1]?.[0] ?? xRange[0]].map(
        (x) => /** @type {[number, number, number | null]} */ ([at, x, of(counts)]),
      ),
    );
    const look = /** @type {const} */ ([undefined, "dashed", "dotted"])[index];
    return [
      line(steps, { name: ["Precision", "Recall", "F1"][index], colour: COLOURS[index], look }),
      line(now ? [[conf, conf, of(now)]] : [], { look: "ring" }),
    ];
  });
  return {
    title: "Precision, recall and F1 against confidence",
    xTitle: `Confidence, ${name.toLowerCase()}`,
    xRange,
    lines,
  };
}
