import { element } from "../../../web/dom.js";
import showBoard from "../board.js";
import { find, fromTemplate, photoUrl, STYLES } from "./page.js";

/** @import { Connection } from "./connection.js" */
/** @import { Step } from "./types.js" */

// A lesson as a step of the class: the Learn page's board, whose messages go to the class's server.
export class LessonScreen {
  acknowledged = "";
  canSteer = false;
  /** @type {(() => void) | null} */
  close = null;

  /**
   * @param {HTMLElement} root
   * @param {Step} step
   * @param {Connection} connection
   */
  constructor(root, step, connection) {
    this.step = step;
    this.connection = connection;
    /** @type {HTMLElement} */
    this.host = element("div", { class: "lesson", style: "height: 100%" });
    this.board = this.host.attachShadow({ mode: "open" });
    this.board.append(fromTemplate("lesson"));
    root.replaceChildren(this.host);
  }

  /**
   * @param {Step} step
   * @param {boolean} canSteer
   */
  update(step, canSteer) {
    [this.step, this.canSteer] = [step, canSteer];
    this.host.classList.toggle("following", !canSteer);
    const { board } = step.lesson;
    const picture = { ...board.picture, photo: photoUrl(step.photo) };
    if (!canSteer) picture.boxes = picture.boxes.map((/** @type {object} */ box) => ({ ...box, grip: "" }));
    const data = {
      ...step.lesson,
      board: { ...board, picture },
      lessons: [],
      styles: STYLES,
      acknowledged: this.acknowledged,
    };
    this.close = showBoard({ parentElement: this.board, data, setStateValue: this.tell });
  }

  /**
   * @param {string} _name
   * @param {{ events: string[][], serial: string }} message
   */
  tell = async (_name, { events, serial }) => {
    // Awaited even with nothing to send, since the board must not be updated in the midst of sending.
    await (events.length && this.canSteer && this.connection.act({ do: "lesson", step: this.step.id, events }));
    this.acknowledged = serial;
    if (this.host.isConnected) this.update(this.step, this.canSteer);
  };

  /**
   * Whether the lesson has a step of its own to go to.
   * @param {"next" | "back"} key
   */
  canGo(key) {
    return Boolean(find(`button[data-key=${key}]:not([aria-disabled=true])`, this.board));
  }
}
