import { setText } from "../../web/dom.js";
import { thresholds } from "../../web/thresholds.js";
import { PlotSlot } from "./plot-slot.js";
import { imageCurve, precisionAgainstRecall, ratesAgainstConfidence } from "./precision-recall.js";
import { toleranceChart, toleranceSentence } from "./tolerance.js";

/**
 * @typedef {object} Shown
 * @property {import("./lookup.js").Scene & { iou: number, through: number[] | null }} scene Judged at the present thresholds.
 * @property {number | null} label The class filter.
 * @property {number} iou
 * @property {number} conf
 * @property {import("../../web/thresholds.js").Counts | undefined} counts Undefined while they are not known.
 * @property {string[]} undefinedRates
 * @property {boolean} isOnlyImage
 * @property {import("./tolerance.js").Tolerance | null} tolerance
 * @property {boolean} isToleranceStale
 */

/** The two plots beside the picture. They are drawn from what the browser already holds, so they follow a drag. */
export class Plots {
  /**
   * @param {Element} root
   * @param {() => void} redraw
   */
  constructor(root, redraw) {
    const [rates, tolerance] = root.querySelectorAll("section");
    this.rates = new PlotSlot(rates, redraw, (conf) => thresholds.toolbar?.set({ conf }));
    this.tolerance = new PlotSlot(tolerance, redraw);
    this.sentence = /** @type {Element} */ (root.querySelector(".tolerance"));
    /** @type {{ inputs: unknown[], curve: import("./precision-recall.js").Curve }} */
    this.ofImage = { inputs: [], curve: [] };
  }

  /** @param {Shown} shown */
  show(shown) {
    this.showRates(shown);
    const { tolerance, iou, isToleranceStale } = shown;
    this.tolerance.buttons[1].hidden = !tolerance?.turn;
    if (!tolerance?.turn) this.tolerance.axis = 0;
    this.tolerance.show([tolerance, iou], () => {
      setText(this.sentence, tolerance ? toleranceSentence(tolerance, iou) : "");
      if (!tolerance) return "Select a box to see how far it may move.";
      return toleranceChart(tolerance, iou, this.tolerance.axis === 1);
    });
    for (const part of [this.tolerance.root, this.sentence]) part.classList.toggle("stale", isToleranceStale);
  }

  /** @param {Shown} shown */
  showRates({ scene, label, iou, conf, counts, undefinedRates, isOnlyImage }) {
    // Under a rule that is not ordered by score, the scene holds all confidences at one IoU only.
    const curveIou = scene.through?.[0] ?? scene.iou;
    const inputs = [scene, label, curveIou];
    if (inputs.some((input, index) => input !== this.ofImage.inputs[index])) {
      this.ofImage = { inputs, curve: imageCurve(scene.ofClass(label), scene.stepOf(curveIou)) };
    }
    const whole = isOnlyImage ? undefined : thresholds.toolbar?.totals();
    const series = [{ name: "This image", curve: this.ofImage.curve, now: counts }];
    if (whole) series.push({ name: "All images", curve: whole.curve, now: whole.now });
    this.rates.show([this.ofImage, iou, conf, String(counts), String(whole?.now), whole?.curve.length], () => {
      const first = series.find(({ curve }) => curve.some(([, [tp, fp]]) => tp + fp));
      if (!first) return "There are no predictions here to plot.";
      if (this.rates.axis) return ratesAgainstConfidence(first, conf, undefinedRates);
      const lacking = undefinedRates.find((rate) => rate !== "f1");
      return lacking ? `This slice has no ${lacking}.` : precisionAgainstRecall(series);
    });
    this.rates.root.classList.toggle("stale", curveIou !== iou || !counts);
  }
}
