// Edits on their way to the disk. Each stays in the browser's storage, and is sent again, until the server has it.

/** @import { Shape } from "./shapes.js" */
/**
 * @typedef {object} Outcome What holds for a label.
 * @property {Shape | null} shape Null if it is deleted, or was never added.
 * @property {boolean} isDecided
 *
 * @typedef {object} Edit As `Edit` or `Undo` in features/review/edits.py, with what the browser needs to show it.
 * @property {"edit" | "undo"} type
 * @property {string} id Those of one action are the same up to a dot.
 * @property {string} reviewer
 * @property {string} image
 * @property {string} label
 * @property {Shape} original
 * @property {Outcome} before
 * @property {Outcome} after
 * @property {string} [undoes]
 * @property {number} [revision] Of the decisions, once it is among them.
 *
 * @typedef {{ id: string, text: string, isRefused: boolean, inConflict: boolean }} Receipt
 * @typedef {{ url: string, labels: string, revision: number, seen: number }} Link From widgets/editor/channel.py.
 */

const PREFIX = "boxlens.outbox.";
const MOST_AT_ONCE = 20;
const [RETRY_MS, POLL_MS, PATIENCE_MS] = [1000, 3000, 8000];
const NO_CONNECTION = "The server does not answer.";

/**
 * A browser may refuse its storage, or have it full.
 * @template T
 * @param {(storage: Storage) => T} use
 */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function newId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

class Outbox {
  /** @type {Link | null} */
  link = null;
  /** @type {Map<string, Edit>} By their keys in the storage, which name the labels and sort by time. */
  waiting = new Map();
  /** @type {Edit[]} */
  saved = [];
  /** The latest that the server has told of. */
  revision = 0;
  /** Why the last attempt failed. */
  problem = "";
  isInStorage = true;
  /** @type {Set<(receipts: Receipt[]) => void>} */
  listeners = new Set();
  /** @type {Set<{ hasDraft: boolean }>} Those on the page. They ask Python for news themselves. */
  editors = new Set();
  isSending = false;
  timer = 0;
  lastTime = 0;

  constructor() {
    addEventListener("beforeunload", (event) => {
      if (this.waiting.size || [...this.editors].some((editor) => editor.hasDraft)) event.preventDefault();
    });
    addEventListener("online", () => this.send());
  }

  /** @param {Link} link */
  connect(link) {
    const isOther = link.url !== this.link?.url;
    this.link = link;
    this.revision = Math.max(link.revision, isOther ? 0 : this.revision);
    if (!isOther) return;
    this.saved = [];
    for (const key of storedKeys().filter((key) => key.startsWith(this.prefix))) {
      const edit = withStorage((storage) => JSON.parse(storage[key]));
      if (edit) this.waiting.set(key, edit);
    }
    this.send();
  }

  get prefix() {
    return `${PREFIX}${this.link?.labels}.`;
  }

  /** Those for the open labels, oldest first. */
  get unsaved() {
    return [...this.waiting].filter(([key]) => key.startsWith(this.prefix)).sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** How many wait for labels that are not open. */
  get elsewhere() {
    return storedKeys().filter((key) => !key.startsWith(this.prefix)).length;
  }

  /**
   * This tab's edits that data of that revision may lack, oldest first.
   * @param {number} revision
   */
  since(revision) {
    return [...this.saved.filter((edit) => Number(edit.revision) > revision), ...this.unsaved.map(([, edit]) => edit)];
  }

  /** @param {Edit[]} edits */
  add(edits) {
    for (const edit of edits) {
      this.lastTime = Math.max(Date.now(), this.lastTime + 1);
      const key = `${this.prefix}${this.lastTime}.${edit.id}`;
      this.waiting.set(key, edit);
      withStorage((storage) => storage.setItem(key, JSON.stringify(edit)));
      this.isInStorage &&= Boolean(withStorage((storage) => storage.getItem(key)));
    }
    this.send();
  }

  /** With nothing to save, it only asks whether others have. */
  async send() {
    const [{ link }, batch] = [this, this.unsaved.slice(0, MOST_AT_ONCE)];
    if (this.isSending || !link) return;
    clearTimeout(this.timer);
    if (batch.length || (this.listeners.size && !document.hidden)) {
      this.isSending = true;
      const { revision, receipts, problem } = await post(
        link.url,
        batch.map(([, edit]) => edit),
      );
      this.isSending = false;
      for (const [index, receipt] of receipts.entries()) {
        const [key, edit] = batch[index];
        this.waiting.delete(key);
        withStorage((storage) => storage.removeItem(key));
        if (!receipt.isRefused && link.url === this.link?.url) this.saved.push({ ...edit, revision });
      }
      this.problem = link.url === this.link?.url ? problem : "";
      if (link.url === this.link?.url) this.revision = Math.max(this.revision, revision);
      for (const listener of this.listeners) listener(receipts);
    }
    const pause = this.problem ? RETRY_MS : this.unsaved.length ? 0 : POLL_MS;
    this.timer = setTimeout(() => this.send(), pause);
  }

  /** What to say while edits wait for longer than a moment. */
  get warning() {
    const { length } = this.unsaved;
    if (!length || !this.problem) return "";
    const kept = this.isInStorage ? "This browser keeps" : "Keep this page open: it holds";
    return `Not saved yet. ${this.problem} ${kept} ${length === 1 ? "1 edit" : `${length} edits`} and tries again.`;
  }
}

function storedKeys() {
  return withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX))) ?? [];
}

/**
 * @param {string} url
 * @param {Edit[]} edits
 * @returns {Promise<{ revision: number, receipts: Receipt[], problem: string }>}
 */
async function post(url, edits) {
  const failed = { revision: 0, receipts: [], problem: NO_CONNECTION };
  try {
    const [body, signal] = [JSON.stringify(edits), AbortSignal.timeout(PATIENCE_MS)];
    const response = await fetch(url, { method: "POST", body, signal });
    if (response.status === 401) return { ...failed, problem: "Reload the page and give the passphrase." };
    return response.ok ? await response.json() : failed;
  } catch {
    return failed;
  }
}

/** One for the tab, so that it goes on sending when another page is opened. */
export const outbox = new Outbox();
