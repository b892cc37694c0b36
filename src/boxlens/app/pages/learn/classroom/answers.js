import { BASE } from "./page.js";

/** @import { Connection } from "./connection.js" */

const RETRY_MS = 1500;

// A student's answers that the server does not have yet, by step. They outlast a reload.
export class Answers {
  isSending = false;

  /**
   * @param {Connection} connection
   * @param {() => void} onSent
   */
  constructor(connection, onSent) {
    this.connection = connection;
    this.onSent = onSent;
    const kept = JSON.parse(sessionStorage.getItem(BASE) ?? "{}");
    /** @type {Record<string, number[]>} What the controls show. */
    this.drafts = kept.drafts ?? {};
    /** @type {Record<string, number[]>} Those for which Send has been pressed. */
    this.unsent = kept.unsent ?? {};
    this.flush();
  }

  store() {
    sessionStorage.setItem(BASE, JSON.stringify({ drafts: this.drafts, unsent: this.unsent }));
  }

  /**
   * @param {string} step
   * @param {number[]} answer
   */
  keepDraft(step, answer) {
    this.drafts[step] = answer;
    this.store();
  }

  /**
   * @param {string} step
   * @param {number[]} answer
   */
  send(step, answer) {
    this.unsent[step] = answer;
    delete this.drafts[step];
    this.store();
    this.flush();
  }

  // One at a time, so that an earlier answer cannot overtake a later one.
  async flush() {
    if (this.isSending) return;
    this.isSending = true;
    while (Object.keys(this.unsent).length && !this.connection.view?.ended) {
      const [[step, answer]] = Object.entries(this.unsent);
      if ((await this.connection.send({ do: "answer", step, answer })) === "lost") {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      } else if (this.unsent[step] === answer) {
        delete this.unsent[step];
        this.store();
        this.onSent();
      }
    }
    this.isSending = false;
  }
}
