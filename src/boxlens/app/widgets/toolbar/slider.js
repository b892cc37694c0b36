import { thresholdText } from "../../web/dom.js";

/** @typedef {{ first: number, last: number, exponent: number }} Scale Positions, as multiples of ten to the exponent. */

/** Through text, so that 7 hundredths is the very number that "0.07" is. */
const scaled = (/** @type {number} */ multiple, /** @type {number} */ exponent) => Number(`${multiple}e${exponent}`);

/** @param {Scale} scale */
export function positionsOf({ first, last, exponent }) {
  return Array.from({ length: last - first + 1 }, (_, index) => scaled(first + index, exponent));
}

/** A threshold: a slider that reports every step, and a field for a value between or beyond its steps. */
export class Slider {
  /**
   * @param {Element} root
   * @param {(value: number) => boolean} isAllowed
   * @param {(value: number) => void} onStep
   * @param {(how: "key" | "pointer" | "left") => void} onRelease
   */
  constructor(root, isAllowed, onStep, onRelease) {
    const [number, range] = root.querySelectorAll("input");
    this.number = number;
    this.range = range;
    this.held = false;
    this.exponent = -2;
    /** @type {number | null} */
    this.shown = null;
    range.addEventListener("input", () => {
      const value = this.nearestStep(range.valueAsNumber);
      if (isAllowed(value)) onStep(value);
    });
    range.addEventListener("change", () => this.held || onRelease("key"));
    range.addEventListener("pointerdown", () => {
      this.held = true;
    });
    for (const type of ["pointerup", "pointercancel"]) {
      range.addEventListener(type, () => {
        this.held = false;
        // The arrow keys go back to changing the image.
        range.blur();
        onRelease("pointer");
      });
    }
    // A click elsewhere must not overtake the last key.
    root.addEventListener("focusout", (event) => /** @type {FocusEvent} */ (event).relatedTarget && onRelease("left"));
    number.addEventListener("change", () => {
      const [typed, before] = [number.valueAsNumber, this.shown ?? 0];
      this.shown = null;
      onStep(isAllowed(typed) ? typed : before);
      onRelease("key");
    });
  }

  /** @param {number} value */
  nearestStep(value) {
    return scaled(Math.round(value / 10 ** this.exponent), this.exponent);
  }

  /**
   * @param {Scale} scale
   * @param {number} value The ends give way to one that lies beyond them.
   */
  setScale({ first, last, exponent }, value) {
    const multiple = Number((value / 10 ** exponent).toFixed(6));
    this.exponent = exponent;
    this.range.min = String(scaled(Math.min(first, Math.floor(multiple)), exponent));
    this.range.max = String(scaled(Math.max(last, Math.ceil(multiple)), exponent));
  }

  /** @param {number} value */
  show(value) {
    // With steps, the browser would round a value between two of them.
    const step = this.nearestStep(value) === value ? String(scaled(1, this.exponent)) : "any";
    if (this.range.step !== step) this.range.step = step;
    if (this.range.valueAsNumber !== value) this.range.valueAsNumber = value;
    if (this.shown !== value) this.number.value = thresholdText(value);
    this.shown = value;
  }
}
