import { fetchText } from "../../web/dom.js";

/** @typedef {import("../../web/thresholds.js").Counts} Counts */
/** @typedef {{ url: string, byScore: boolean, matchesAtOnce: number, counts: Counts }} TotalsPayload */

/** The counts of one run at each pair of thresholds. Python counts them all; this asks for them, nearest first. */
export class TotalsGrid {
  /**
   * @param {TotalsPayload} source
   * @param {number[]} ious The positions of the IoU slider.
   * @param {number[]} confs Those of the confidence slider.
   */
  constructor(source, ious, confs) {
    this.source = source;
    this.ious = ious;
    this.confs = confs;
    /** @type {Map<number, Map<number, Counts>>} */
    this.rows = new Map();
  }

  /** @type {(iou: number, conf: number) => Counts | undefined} */
  get(iou, conf) {
    return this.rows.get(iou)?.get(conf);
  }

  /** @type {(iou: number, conf: number, counts: Counts) => void} */
  set(iou, conf, counts) {
    this.rows.set(iou, (this.rows.get(iou) ?? new Map()).set(conf, counts));
  }

  /**
   * @param {number} iou
   * @returns {[number, Counts][]} From the highest confidence down. Empty until all have arrived.
   */
  alongConfidence(iou) {
    const row = this.rows.get(iou);
    return row && this.confs.every((conf) => row.has(conf)) ? [...row].sort(([a], [b]) => b - a) : [];
  }

  /**
   * The block to ask for next: the present pair, and then whatever a drag of one slider can reach from it.
   * Under a rule that is ordered by score one match gives a whole row, so that comes to the whole grid.
   * @param {number} iou
   * @param {number} conf
   * @param {boolean} ahead Whether to go beyond the present pair.
   * @returns {[ious: number[], confs: number[]] | null}
   */
  missing(iou, conf, ahead) {
    const { byScore, matchesAtOnce } = this.source;
    const nearest = (/** @type {number[]} */ values, /** @type {number} */ to) =>
      values
        .toSorted((a, b) => Math.abs(a - to) - Math.abs(b - to))
        .slice(0, matchesAtOnce)
        .sort((a, b) => a - b);
    const row = byScore ? [...new Set([...this.confs, conf])] : [conf];
    if (!this.get(iou, conf)) return [[iou], row];
    if (!ahead) return null;
    const confs = this.confs.filter((each) => !this.get(iou, each));
    const ious = this.ious.filter((each) => !this.get(each, conf));
    if (byScore && confs.length) return [nearest([...ious, iou], iou), row];
    if (ious.length && ious.length >= confs.length) return [nearest(ious, iou), row];
    return confs.length ? [[iou], nearest(confs, conf)] : null;
  }

  /**
   * @param {number[]} ious
   * @param {number[]} confs
   * @returns {Promise<boolean>} Whether the server answered.
   */
  async fetch(ious, confs) {
    const query = new URLSearchParams({ iou: ious.join(" "), conf: confs.join(" ") });
    const text = await fetchText(`${this.source.url}?${query}`);
    if (text === null) return false;
    /** @type {Counts[][]} */
    const block = JSON.parse(text);
    for (const [i, iou] of ious.entries()) for (const [j, conf] of confs.entries()) this.set(iou, conf, block[i][j]);
    return true;
  }
}
