// Fetches cards in small blocks, those in view first, and forgets those that are far from it.

/** @typedef {import("./card.js").Card} Card */

const BLOCK = 6;
const REQUESTS_AT_ONCE = 2;
const BLOCKS_KEPT = 100;
const RETRY_MS = 1500;

export class CardLoader {
  /** @type {Map<number, { source: string, cards: Card[] }>} By block. An outdated one shows until it is replaced. */
  blocks = new Map();
  /** @type {Set<number>} */
  pending = new Set();
  source = "";
  size = 0;
  problem = "";
  isResting = false;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @param {number} index */
  card(index) {
    return this.blocks.get(Math.floor(index / BLOCK))?.cards[index % BLOCK];
  }

  /**
   * @param {number} start
   * @param {number} stop
   * @returns {number[]} The blocks of these cards that are absent or outdated.
   */
  lacking(start, stop) {
    const first = Math.floor(Math.max(start, 0) / BLOCK);
    // Even an empty grid asks, since other thresholds may fill it.
    const length = Math.max(Math.ceil(Math.min(stop, this.size) / BLOCK) - first, first ? 0 : 1);
    return Array.from({ length }, (_, at) => first + at).filter((at) => this.blocks.get(at)?.source !== this.source);
  }

  /** @param {number[]} wanted Blocks, the most urgent first. */
  load(wanted) {
    for (const block of wanted) {
      if (this.isResting || this.pending.size >= REQUESTS_AT_ONCE) return;
      if (!this.pending.has(block)) this.fetch(block);
    }
  }

  /** @param {number} block */
  async fetch(block) {
    const source = this.source;
    this.pending.add(block);
    try {
      const response = await fetch(`${source}&start=${block * BLOCK}&count=${BLOCK}`);
      if (response.status === 422) this.rest(source, await response.text());
      else if (!response.ok) this.rest(source, "");
      else this.take(source, block, await response.json());
    } catch {
      this.rest(source, "");
    }
    this.pending.delete(block);
    this.onChange();
  }

  /**
   * @param {string} source
   * @param {number} block
   * @param {{ size: number, cards: Card[] }} answer
   */
  take(source, block, { size, cards }) {
    if (source !== this.source) return;
    [this.size, this.problem] = [size, ""];
    this.blocks.set(block, { source, cards });
    const byDistance = [...this.blocks.keys()].sort((a, b) => Math.abs(a - block) - Math.abs(b - block));
    for (const far of byDistance.slice(BLOCKS_KEPT)) this.blocks.delete(far);
  }

  /**
   * Waits before the next attempt. A lost connection has a notice of its own, so only a refusal is a `problem`.
   * @param {string} source
   * @param {string} problem
   */
  rest(source, problem) {
    if (source !== this.source) return;
    [this.isResting, this.problem] = [true, problem];
    setTimeout(() => {
      this.isResting = false;
      this.onChange();
    }, RETRY_MS);
  }
}
