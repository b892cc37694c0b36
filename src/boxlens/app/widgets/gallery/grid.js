// A grid that holds elements only for the rows in view, and for a few on either side.
import { element, setText, whenGone } from "../../web/dom.js";
import { urlAtThresholds } from "../../web/following.js";
import { onThresholds } from "../../web/thresholds.js";
import { drawCard } from "./card.js";
import { CardLoader } from "./loader.js";

/**
 * @typedef {object} Payload
 * @property {string} url
 * @property {string} name Differs wherever other cards are meant.
 * @property {number} size
 * @property {string} title
 * @property {string} empty What to say when there is no card.
 * @property {number} leastWidth
 * @property {number} pictureRatio
 * @property {number} lines
 * @property {number} above
 * @property {{ iou: number, conf: number } | null} thresholds
 */
/** @typedef {{ cell: HTMLElement, button: HTMLElement, card?: import("./card.js").Card }} Slot */
/** @typedef {(name: string, value: object) => void} Send */

// These three follow grid.css.
const GAP = 8;
const LINE = 17;
const TEXT_MARGINS = 9;
const ROWS_AHEAD = 2;
/** Browsers cannot scroll through much more. In a longer grid, a scrolled pixel passes several. */
const TALLEST = 8_000_000;
const PLACE_KEY = "boxlens-grid-";

class Grid {
  /** @type {Map<number, Slot>} */
  slots = new Map();
  loader = new CardLoader(() => this.schedule());
  columns = 1;
  rowHeight = 1;
  /** The row at the top of the view, in cards and with a fraction. It holds through a change of width. */
  top = 0;
  /** The one card that Tab reaches. */
  active = 0;
  wantsFocus = false;
  frame = 0;

  /**
   * @param {HTMLElement} root
   * @param {Payload} data
   * @param {Send} send
   */
  constructor(root, data, send) {
    this.root = root;
    this.data = { ...data, name: "" };
    this.send = send;
    /** @param {string} selector */
    const find = (selector) => /** @type {HTMLElement} */ (root.querySelector(selector));
    this.extent = find(".extent");
    this.list = find(".cards");
    this.notice = find(".notice");
    root.addEventListener("scroll", () => this.schedule(), { passive: true });
    root.addEventListener("keydown", (event) => this.onKey(event));
    this.resizing = new ResizeObserver(() => this.layOut());
    this.resizing.observe(root);
    this.stopFollowing = onThresholds(() => this.schedule());
  }

  /**
   * @param {Payload} data
   * @param {Send} send
   */
  update(data, send) {
    const [isOther, isNew] = [data.name !== this.data.name, data.url !== this.data.url];
    [this.data, this.send] = [data, send];
    if (isOther || isNew) {
      Object.assign(this.loader, { source: urlAtThresholds(data.url, data.thresholds), size: data.size });
    }
    if (isOther) {
      this.loader.blocks.clear();
      this.slots.clear();
      this.list.replaceChildren();
      Object.assign(this, { top: 0, active: 0, wantsFocus: false }, storedPlace(data.name));
    }
    this.list.ariaLabel = data.title;
    this.root.style.setProperty("--above", `${data.above}px`);
    this.root.style.setProperty("--lines", String(data.lines));
    this.layOut();
  }

  close() {
    this.resizing.disconnect();
    this.stopFollowing();
  }

  layOut() {
    const [{ leastWidth, pictureRatio, lines }, width] = [this.data, this.root.clientWidth];
    if (!width) return;
    // Cards with one line may shrink, so that a phone shows two across.
    const least = lines > 1 ? leastWidth : Math.min(leastWidth, (width - GAP) / 2 - 1);
    this.columns = Math.max(1, Math.floor((width + GAP) / (least + GAP)));
    const picture = Math.round(((width + GAP) / this.columns - GAP) / pictureRatio);
    this.rowHeight = picture + (lines + 1) * LINE + TEXT_MARGINS + GAP;
    this.root.style.setProperty("--picture", `${picture}px`);
    this.list.style.gridTemplateColumns = `repeat(${this.columns}, 1fr)`;
    this.list.style.gridAutoRows = `${this.rowHeight - GAP}px`;
    this.scrollTo((this.top / this.columns) * this.rowHeight);
    this.render();
  }

  /** Gives the scrolled element its height. Returns how many pixels of the grid one scrolled pixel passes. */
  stretch() {
    const [whole, shown] = [Math.ceil(this.loader.size / this.columns) * this.rowHeight, this.root.clientHeight];
    this.extent.style.height = `${Math.min(whole, TALLEST)}px`;
    return whole > TALLEST ? (whole - shown) / (TALLEST - shown) : 1;
  }

  /** @param {number} offset In pixels of the grid. */
  scrollTo(offset) {
    const scrolled = offset / this.stretch();
    if (Math.abs(this.root.scrollTop - scrolled) >= 1) this.root.scrollTop = scrolled;
  }

  schedule() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.render();
    });
  }

  render() {
    const { root, loader, columns, rowHeight } = this;
    if (!root.isConnected || !root.clientWidth) return;
    const offset = this.stretch() * root.scrollTop;
    const first = Math.floor(offset / rowHeight) * columns;
    const last = Math.min(Math.ceil((offset + root.clientHeight) / rowHeight) * columns, loader.size);
    const [start, stop] = [
      Math.max(0, first - ROWS_AHEAD * columns),
      Math.min(last + ROWS_AHEAD * columns, loader.size),
    ];
    const top = (offset / rowHeight) * columns;
    if (top !== this.top) storePlace(this.data.name, { top });
    this.top = top;
    this.list.style.transform = `translateY(${root.scrollTop - offset + (start / columns) * rowHeight}px)`;
    this.fill(start, stop, this.active >= start && this.active < stop ? this.active : first);

    // A drag is followed one whole view at a time, or the last cards would never have their turn.
    if (!loader.lacking(first, last).length) loader.source = urlAtThresholds(this.data.url, this.data.thresholds);
    const inView = loader.lacking(first, last);
    loader.load(inView.length ? inView : [...loader.lacking(last, stop), ...loader.lacking(start, first)]);
    root.ariaBusy = String(inView.length > 0);
    setText(this.notice, loader.problem || (loader.size ? "" : this.data.empty));
    this.notice.hidden = !this.notice.textContent;
  }

  /**
   * @param {number} start
   * @param {number} stop
   * @param {number} tabStop
   */
  fill(start, stop, tabStop) {
    for (const [index, { cell }] of this.slots) {
      if (index >= start && index < stop) continue;
      // The keys go on working when the card with the focus is scrolled away.
      if (cell.matches(":focus-within")) this.root.focus({ preventScroll: true });
      cell.remove();
      this.slots.delete(index);
    }
    /** @type {HTMLElement | null} */
    let next = null;
    for (let index = stop - 1; index >= start; index--) {
      /** @type {Slot} */
      const slot = this.slots.get(index) ?? this.addSlot(index, next);
      const card = this.loader.card(index);
      if (card && card !== slot.card) drawCard(slot.button, card);
      slot.card = card ?? slot.card;
      slot.button.hidden = !slot.card;
      slot.button.tabIndex = index === tabStop ? 0 : -1;
      slot.cell.ariaSetSize = String(this.loader.size);
      next = slot.cell;
    }
    const wanted = this.slots.get(this.active);
    if (this.wantsFocus && wanted?.card) {
      wanted.button.focus({ preventScroll: true });
      this.wantsFocus = false;
    }
  }

  /**
   * @param {number} index
   * @param {HTMLElement | null} before
   * @returns {Slot}
   */
  addSlot(index, before) {
    const button = element("button", { class: "card", onclick: () => this.open(index) });
    button.addEventListener("focus", () => {
      if (!this.wantsFocus) this.active = index;
    });
    const slot = {
      button,
      cell: element("div", { class: "cell", role: "listitem", "aria-posinset": index + 1 }, button),
    };
    this.list.insertBefore(slot.cell, before);
    this.slots.set(index, slot);
    return slot;
  }

  /** @param {number} index */
  open(index) {
    storePlace(this.data.name, { top: this.top, active: index, wantsFocus: true });
    this.send("opened", { target: this.slots.get(index)?.card?.target });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { root, columns, rowHeight } = this;
    const page = Math.max(1, Math.floor(root.clientHeight / rowHeight)) * columns;
    const steps = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      PageUp: -page,
      PageDown: page,
    };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey || !this.loader.size) return;
    event.preventDefault();
    const from = this.slots.has(this.active) ? this.active : Math.ceil(this.top / columns) * columns;
    this.active = Math.min(Math.max(from + step, 0), this.loader.size - 1);
    this.wantsFocus = true;
    const rowTop = Math.floor(this.active / columns) * rowHeight;
    this.scrollTo(Math.min(Math.max(this.stretch() * root.scrollTop, rowTop + rowHeight - root.clientHeight), rowTop));
    this.render();
  }
}

/**
 * The place is the tab's own, and so outlasts Back and a reload. A browser that refuses cookies refuses this too.
 * @param {string} name
 * @param {{ top: number, active?: number, wantsFocus?: boolean }} place
 */
function storePlace(name, place) {
  try {
    sessionStorage.setItem(PLACE_KEY + name, JSON.stringify(place));
  } catch {}
}

/**
 * The focus returns to an opened card only once, so that a filter that leads here again does not lose it.
 * @param {string} name
 */
function storedPlace(name) {
  try {
    const place = JSON.parse(sessionStorage.getItem(PLACE_KEY + name) ?? '{"top": 0}');
    storePlace(name, { top: place.top });
    return place;
  } catch {
    return {};
  }
}

/** @type {WeakMap<Element, Grid>} */
const mounted = new WeakMap();

/** @param {{ parentElement: ParentNode, data: Payload, setTriggerValue: Send }} component */
export default function ({ parentElement, data, setTriggerValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".grid"));
  const grid = mounted.get(root) ?? new Grid(root, data, setTriggerValue);
  mounted.set(root, grid);
  grid.update(data, setTriggerValue);
  return whenGone(root, () => grid.close());
}
