import { BASE, find, toast } from "./page.js";

/** @import { View } from "./types.js" */

// The server says something every ten seconds (live.py).
const SILENCE_MS = 15_000;
const RETRY_MS = 1000;
const ACTION_MS = 10_000;

// Keeps a page's view up to date, through sleep and lost connections, and sends what the page does.
export class Connection {
  /** @type {View | null} */
  view = null;
  /** @type {WebSocket | null} */
  socket = null;
  timer = 0;

  /** @param {(view: View) => void} onView */
  constructor(onView) {
    this.onView = onView;
    // A phone that wakes up may hold a socket that is dead without knowing it.
    document.addEventListener("visibilitychange", () => document.hidden || this.connect());
    addEventListener("online", () => this.connect());
    this.connect();
  }

  connect() {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onclose: null, onmessage: null }).close();
    if (this.view?.ended) return;
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}${BASE}/live`);
    this.socket.onmessage = ({ data }) => {
      find(".offline").hidden = true;
      this.connectAfter(SILENCE_MS);
      if (data !== "{}") this.take(JSON.parse(data));
    };
    this.socket.onclose = () => {
      find(".offline").hidden = false;
      // Spread out, so that a whole class does not come back in the same instant.
      this.connectAfter(RETRY_MS * (1 + Math.random()));
    };
    this.connectAfter(SILENCE_MS);
  }

  /** @param {number} milliseconds */
  connectAfter(milliseconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      find(".offline").hidden = false;
      this.connect();
    }, milliseconds);
  }

  /** @param {View} view */
  take(view) {
    if (this.view && (this.view.ended || view.revision < this.view.revision)) return;
    this.view = view;
    if (view.ended) this.connect();
    this.onView(view);
  }

  /**
   * @param {Record<string, unknown>} action One of those in actions.py.
   * @returns {Promise<"done" | "refused" | "lost">} A refusal has been shown.
   */
  async send(action) {
    const options = { method: "POST", body: JSON.stringify(action), signal: AbortSignal.timeout(ACTION_MS) };
    const response = await fetch(`${BASE}/act`, options).catch(() => null);
    const text = await response?.text().catch(() => undefined);
    if (!response || text === undefined || response.status >= 500) return "lost";
    if (response.ok) this.take(JSON.parse(text));
    else toast(text);
    return response.ok ? "done" : "refused";
  }

  /**
   * For an action that is not tried again.
   * @param {Record<string, unknown>} action
   */
  async act(action) {
    const outcome = await this.send(action);
    if (outcome === "lost") toast("That did not reach the class. Try again.");
    return outcome === "done";
  }

  /**
   * @param {string} path
   * @param {File} file
   * @returns {Promise<Response | null>} Null if it failed, which has been shown.
   */
  async upload(path, file) {
    const url = `${BASE}/${path}?name=${encodeURIComponent(file.name)}`;
    const response = await fetch(url, { method: "PUT", body: file }).catch(() => null);
    if (response?.ok) return response;
    toast(response?.status === 422 ? await response.text() : "The file was too large, or the connection was lost.");
    return null;
  }

  /** The position of the shown step, or -1 before the first. */
  get position() {
    return this.view?.steps.findIndex(({ id }) => id === this.view?.step?.id) ?? -1;
  }

  /** @param {number} by */
  goOn(by) {
    const [steps, position] = [this.view?.steps ?? [], this.position + by];
    if (position < steps.length) this.act({ do: "go", step: steps[position]?.id ?? null });
  }
}
