import { element, setText, whenGone } from "../../web/dom.js";
import { CONNECTED_APP, CONNECTION_DIALOG, IDLE_APP } from "../../web/streamlit-page.js";

/**
 * @typedef {object} Payload
 * @property {string} url Where to ask for the server's status.
 * @property {string} version Of the scripts on this page.
 * @property {string[]} changed What the page already says has changed on disk.
 * @property {number | null} acknowledged The serial of the last request to run again that Python has seen.
 */

const TICK_MS = 250;
const ASK_EVERY_MS = 2000;
// A network that has gone closes nothing, so only silence shows it. It is counted in ticks, since a page that is too
// busy to tick is also too busy to hear an answer.
const SILENT_TICKS = 20;
const ASK_AGAIN_MS = 4000;
// So long without a tick, the computer has slept or the tab was hidden, and the server may have let go of the page.
const ABSENCE_MS = 30_000;
const LOST = "No connection to boxlens. What you see may be out of date. The page carries on once the server answers.";
const RETURNING = "The connection is back. Bringing the page up to date…";

class Connection {
  /** Of the last request to run again, until the run has ended. @type {{ serial: number, at: number } | null} */
  request = null;
  /** Whether the page has missed something, and is dimmed until it has run again. */
  isBehind = false;
  wantsRun = false;
  /** Back or Forward was pressed meanwhile, which Streamlit does not make up for. */
  missedReturn = false;
  isSilent = false;
  /** Ends the question to the server that is under way. @type {AbortController | null} */
  asking = null;
  quietTicks = 0;
  askedAt = Number.NEGATIVE_INFINITY;
  tickedAt = Date.now();
  /** @type {string | null} */
  forgottenUrl = null;

  /**
   * @param {Payload} data
   * @param {(name: string, value: object) => void} send
   */
  constructor(data, send) {
    this.data = data;
    this.send = send;
    this.notice = element("div", { class: "connection-notice", role: "alert" });
    this.timer = setInterval(() => this.tick(), TICK_MS);
    addEventListener("popstate", this.noteReturn);
    // A browser sends only a few requests at once, so the question may be waiting behind a gallery's pictures.
    this.arrivals = new PerformanceObserver((list) => {
      const entries = /** @type {PerformanceResourceTiming[]} */ (list.getEntries());
      if (entries.some((entry) => entry.transferSize > 0)) this.quietTicks = 0;
    });
    this.arrivals.observe({ type: "resource" });
  }

  noteReturn = () => {
    this.missedReturn = this.isLost;
  };

  get isLost() {
    return this.isSilent || !document.querySelector(CONNECTED_APP);
  }

  close() {
    removeEventListener("popstate", this.noteReturn);
    clearInterval(this.timer);
    this.arrivals.disconnect();
    this.show(null);
  }

  tick() {
    if (document.hidden) return;
    this.wantsRun ||= Date.now() - this.tickedAt > ABSENCE_MS;
    this.tickedAt = Date.now();
    if (!this.asking && Date.now() - this.askedAt >= ASK_EVERY_MS) this.ask();
    else if (++this.quietTicks > SILENT_TICKS) this.asking?.abort();
    const { isLost } = this;
    if (isLost) {
      this.isBehind = this.wantsRun = true;
      // Streamlit's own dialog would cover the page, and advise a command that does not start boxlens.
      document.querySelector(CONNECTION_DIALOG)?.querySelector("button")?.click();
    } else if (this.missedReturn) {
      dispatchEvent(new PopStateEvent("popstate"));
    } else {
      this.catchUp();
    }
    this.show(isLost ? LOST : this.isBehind ? RETURNING : null);
  }

  catchUp() {
    // A request would stop work that is under way, or bring back a page that is being left.
    if (!document.querySelector(IDLE_APP)) return;
    const isAnswered = this.request?.serial === this.data.acknowledged;
    const isOverdue = this.request !== null && !isAnswered && Date.now() - this.request.at > ASK_AGAIN_MS;
    if (this.wantsRun || isOverdue) {
      this.isBehind ||= isOverdue;
      this.wantsRun = false;
      this.request = { serial: Date.now(), at: Date.now() };
      this.send("message", { serial: this.request.serial });
    } else if (isAnswered) {
      this.request = null;
      this.isBehind = false;
    }
  }

  async ask() {
    const { url } = this.data;
    this.asking = new AbortController();
    this.quietTicks = 0;
    const response = await fetch(url, { signal: this.asking.signal }).catch(() => null);
    const status = response?.ok ? await response.json().catch(() => null) : null;
    this.asking = null;
    this.askedAt = Date.now();
    this.isSilent = !status;
    // A restarted server asks for the passphrase again, and an upgraded one has other scripts.
    if (response?.status === 401 || (status && status.version !== this.data.version)) location.reload();
    if (!status || url !== this.data.url || this.request) return;
    if (status.changed) {
      this.wantsRun ||= String(status.changed) !== String(this.data.changed);
    } else if (url !== this.forgottenUrl) {
      this.forgottenUrl = url;
      this.isBehind = this.wantsRun = true;
    }
  }

  /** @param {string | null} text */
  show(text) {
    document.body.toggleAttribute("data-disconnected", text !== null);
    if (text === null) return this.notice.remove();
    setText(this.notice, text);
    if (!this.notice.isConnected) document.body.append(this.notice);
  }
}

/** @type {WeakMap<Node, Connection>} */
const connections = new WeakMap();

/** @param {{ parentElement: Node, data: Payload, setStateValue: (name: string, value: object) => void }} options */
export default function ({ parentElement, data, setStateValue }) {
  const connection = connections.get(parentElement) ?? new Connection(data, setStateValue);
  connections.set(parentElement, Object.assign(connection, { data, send: setStateValue }));
  return whenGone(parentElement, () => connection.close());
}
