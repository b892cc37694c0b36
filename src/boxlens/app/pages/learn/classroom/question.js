import { element, setText } from "../../../web/dom.js";
import { photoUrl } from "./page.js";
import { QuestionStage } from "./question-stage.js";
import { spread } from "./spread.js";

/** @import { Drawn, Grade, Question, Result, Step } from "./types.js" */

export const OWN_BOX = { id: "P0", xyxy: [0, 0, 0, 0], style: "prediction", caption: "Yours" };

/**
 * @param {string} look
 * @param {string} title
 * @param {string} text
 */
function note(look, title, text) {
  return element("p", { class: `note ${look}` }, element("b", {}, title), text);
}

/** @param {Grade | null} grade */
function ownNote(grade) {
  if (!grade) return note("", "", "You did not answer this one.");
  if (grade.is_right === null) return note("", "", grade.feedback);
  return grade.is_right ? note("right", "✓ Right", grade.feedback) : note("wrong", "✗ Not quite", grade.feedback);
}

// One question on the projector or on a phone: its picture, and beside it what the role needs or the result.
export class QuestionScreen {
  /**
   * @param {HTMLElement} root
   * @param {Step} step
   * @param {Question} question
   */
  constructor(root, step, question) {
    this.question = question;
    this.photo = photoUrl(step.photo);
    this.isRevealed = false;
    this.onDrawn = () => {};
    const picture = element("div", { class: "stage", style: `--shape: ${question.frame.join("/")}` });
    this.hint = element("p", { class: "hint faint" }, question.prompt.hint);
    /** @type {HTMLElement} */
    this.panel = element("div", { class: "panel" }, this.hint);
    root.replaceChildren(
      element("div", { class: "question" }, element("h1", {}, question.prompt.text), picture, this.panel),
    );
    this.stage = new QuestionStage(picture, () => this.onDrawn());
    this.stage.dot = question.prompt.dot;
    this.show(question.prompt.boxes);
  }

  close() {
    this.stage.close();
  }

  /**
   * @param {Drawn[]} boxes
   * @param {{ overlays?: string[][], focus?: string[] }} more
   */
  show(boxes, more = {}) {
    this.stage.display(this.question.frame, this.photo, boxes, more);
  }

  /**
   * For the projector.
   * @param {number} answered
   * @param {number} students
   */
  showCount(answered, students) {
    if (!this.count) {
      const parts = [element("b"), "have answered", element("progress", { "aria-hidden": true })];
      this.count = this.panel.appendChild(
        element("p", { class: "count", role: "status", "aria-label": "Answered" }, ...parts),
      );
    }
    setText(this.count.firstChild, `${answered} of ${students} `);
    Object.assign(this.count.lastChild, { max: students || 1, value: answered });
  }

  /**
   * @param {Result} result
   * @param {Question} question On a phone it has the student's own answer and grade.
   */
  reveal(result, { prompt, answer, grade }) {
    if (this.isRevealed) return;
    this.isRevealed = true;
    Object.assign(this.stage, { nextBox: null, held: null, dot: null, crowd: result.drawn });
    const own = prompt.input.type === "Draw" && answer ? [{ ...OWN_BOX, xyxy: answer, style: "duplicate" }] : [];
    this.show([...result.boxes, ...own], { overlays: result.overlays });
    const { mistake, tally } = result;
    this.panel.replaceChildren(
      element("h2", {}, result.answer),
      ...(grade === undefined ? [] : [ownNote(grade)]),
      spread(result.spread),
      note(tally ? "right" : "", tally, result.reason),
      // The matcher's reason for the answer is often also that for the mistake.
      ...(mistake ? [note("wrong", mistake.what, mistake.why === result.reason ? "" : mistake.why)] : []),
    );
  }
}
