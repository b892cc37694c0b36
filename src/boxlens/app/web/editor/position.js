// Which suspect or image is shown. The browser moves first, among the screens that it has, and tells Python afterwards.
import { Messenger } from "./messenger.js";
import { outbox } from "./outbox.js";

/** @import { Link } from "./outbox.js" */
/** @typedef {1 | -1 | "open"} Step To the next, the one before, or the next that waits for an answer. */
/** @typedef {(key: string, value: unknown) => void} Send */
/**
 * @template S
 * @typedef {object} Window The part of a list that the browser has.
 * @property {S[]} screens
 * @property {string | null} at The `ref` of the one that Python shows.
 * @property {number} total
 * @property {number | null} [reach] The position up to which all open ones are among them, unless all are.
 * @property {string} [filter] When it changes, Python's choice holds.
 * @property {string | null} acknowledged
 * @property {Link} link
 */

/** @template {{ ref: string, position: number | null }} S `position` is null for one that the list does not have. */
export class Position {
  /** @type {S | null} */
  screen = null;
  /** @type {Step | null} One from `ref` that led beyond the known screens. */
  pendingStep = null;
  /** Python has yet to hear of the last move. */
  isAhead = false;
  messenger = new Messenger("message");

  /**
   * @param {Window<S>} data
   * @param {(screen: S) => boolean} isOpen
   */
  constructor(data, isOpen = () => true) {
    this.data = data;
    this.isOpen = isOpen;
    this.ref = data.at;
  }

  close() {
    this.messenger.forget();
  }

  get isWaiting() {
    return this.isAhead && !this.screen && (this.ref !== null || this.pendingStep !== null);
  }

  /**
   * @param {Window<S>} data
   * @param {Send} send
   */
  update(data, send) {
    if (data.filter !== this.data.filter || data.acknowledged === this.messenger.serial) {
      this.isAhead = false;
      this.messenger.forget();
    }
    if (!this.isAhead) [this.ref, this.pendingStep] = [data.at, null];
    this.data = data;
    this.screen = this.pendingStep ? null : (this.find(this.ref) ?? (this.isAhead ? this.screen : null));
    this.messenger.heard(send, data.acknowledged);
    this.report();
  }

  /** @param {string | null} ref */
  find(ref) {
    return this.data.screens.find((screen) => screen.ref === ref);
  }

  /**
   * @param {string | null} ref
   * @param {Step | null} step
   */
  goTo(ref, step = null) {
    [this.ref, this.pendingStep, this.isAhead] = [ref, step, true];
    this.messenger.forget();
    this.screen = (!step && this.find(ref)) || null;
    this.report();
  }

  /** @param {Step} step */
  step(step) {
    const { screens, total, reach } = this.data;
    const from = this.screen?.position ?? (step === -1 ? 0 : -1);
    /** @param {number | null} position */
    const distance = (position) => (position === null ? Infinity : (position - from - 1 + total) % total);
    if (step !== "open") {
      const next = screens.find(({ position }) => position === (from + step + total) % total);
      return next ? this.goTo(next.ref) : this.goTo(this.ref, step);
    }
    const open = screens.filter((screen) => screen.position !== null && this.isOpen(screen));
    const [next] = open.sort((a, b) => distance(a.position) - distance(b.position));
    if (typeof reach !== "number") return this.goTo(next?.ref ?? null);
    const isKnown = next && from !== reach && distance(next.position) <= distance(reach);
    return isKnown ? this.goTo(next.ref) : this.goTo(this.ref, step);
  }

  /** It waits until all is saved, so that Python's answer holds that too, and chooses no suspect that is answered. */
  report() {
    const { ref, pendingStep, data } = this;
    const cannotWait = outbox.problem && this.screen;
    if ((outbox.unsaved.length && !cannotWait) || this.messenger.isWaiting) return;
    if (this.isAhead) this.messenger.tell({ move: { at: ref, step: pendingStep, filter: data.filter } });
    else if (outbox.revision > data.link.revision) this.messenger.tell({ move: null });
  }
}
