// Which suspect is shown. The browser moves first, among the screens that it has, and tells Python afterwards.
import { Messenger } from "../../web/editor/messenger.js";
import { outbox } from "../../web/editor/outbox.js";

/** @import { Link } from "../../web/editor/outbox.js" */
/** @import { Shape } from "../../web/editor/shapes.js" */
/**
 * @typedef {object} Screen From screen.py.
 * @property {string} ref Its name in the address.
 * @property {number | null} position Null for one that the queue does not list.
 * @property {boolean} isOpen
 * @property {string} image
 * @property {string} id
 * @property {string | null} photo
 * @property {string} title
 * @property {string} evidence
 * @property {Shape | null} label
 * @property {Shape | null} offered
 * @property {Shape | null} usualFix
 * @property {string} offeredBy
 * @property {boolean} isTwin
 * @property {boolean} isDoubted
 * @property {boolean} isDrawn
 * @property {boolean} canInspect
 *
 * @typedef {object} Window The part of the queue that the browser has.
 * @property {Screen[]} screens Their positions skip no open suspect from the first of them to `reach`.
 * @property {number} reach The last position that is known; -1 if all open suspects are.
 * @property {string | null} at
 * @property {number} total
 * @property {string} filter
 * @property {boolean} wantsDecided The filter lists conflicts or unsure answers, so an open suspect is a decided one.
 * @property {string} acknowledged
 * @property {Link} link
 *
 * @typedef {1 | -1 | "open"} Step
 */

export class Position {
  /** @type {Screen | null} */
  screen = null;
  /** @type {Step | null} One from `ref` that led beyond the known screens. */
  pendingStep = null;
  /** Python has yet to hear of the last move. */
  isAhead = false;
  messenger = new Messenger("message");

  /**
   * @param {Window} data
   * @param {(screen: Screen) => boolean} isOpen
   */
  constructor(data, isOpen) {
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
   * @param {Window} data
   * @param {(key: string, value: unknown) => void} send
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
    if (reach < 0) return this.goTo(next?.ref ?? null);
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
