// The toolbar's thresholds as they are on screen, for components that follow a drag. Python hears only of its end.

/** @typedef {{ iou: number, conf: number, confB?: number }} Thresholds `confB` is run B's, on the Compare page. */
/** @typedef {[tp: number, fp: number, fn: number, keptWithoutLabels?: number]} Counts */
/**
 * @typedef {object} Toolbar
 * @property {Thresholds} values
 * @property {(change: Partial<Thresholds>) => void} set Moves a slider and lets go of it.
 * @property {() => { now: Counts | undefined, curve: [conf: number, counts: Counts][] }} totals The whole set's: at
 *   the present thresholds, and from the highest confidence down at the present IoU. Missing until they have arrived.
 */

/** @type {{ toolbar: Toolbar | null }} Null until the toolbar is on the page. */
export const thresholds = { toolbar: null };

/** @type {Set<(released: boolean) => void>} */
const listeners = new Set();

/**
 * @param {(released: boolean) => void} listener Called whenever a threshold or the totals may have changed.
 * @returns {() => void} Stops the calls.
 */
export function onThresholds(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** @param {boolean} released */
export function announceThresholds(released) {
  for (const listener of listeners) listener(released);
}
