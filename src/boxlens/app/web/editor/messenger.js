// A message to Python that must arrive. Streamlit drops what is sent while its connection is down.
import { newId } from "./outbox.js";

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [1500, 20_000];

export class Messenger {
  /** Of the message that Python has yet to acknowledge. */
  serial = "";
  message = {};
  timer = 0;
  /** @type {(key: string, value: unknown) => void} */
  send = () => {};

  /** @param {string} key Of the component's state. */
  constructor(key) {
    this.key = key;
  }

  get isWaiting() {
    return this.serial !== "";
  }

  /** @param {object} message */
  tell(message) {
    [this.message, this.serial] = [message, newId()];
    this.repeat(2 * FIRST_WAIT_MS);
  }

  /**
   * Each repeat starts the page's script again, so the waits grow until even a slow one can end.
   * @param {number} wait
   */
  repeat(wait) {
    this.send(this.key, { ...this.message, serial: this.serial, time: Date.now() });
    this.repeatIn(wait);
  }

  /** @param {number} wait */
  repeatIn(wait) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.repeat(Math.min(2 * wait, LONGEST_WAIT_MS)), wait);
  }

  /**
   * For each render of the component.
   * @param {(key: string, value: unknown) => void} send
   * @param {string | null} acknowledged
   */
  heard(send, acknowledged) {
    this.send = send;
    if (acknowledged === this.serial) this.forget();
    else if (this.isWaiting) this.repeatIn(FIRST_WAIT_MS);
  }

  forget() {
    clearTimeout(this.timer);
    this.serial = "";
  }
}
