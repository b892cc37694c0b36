import { LessonScreen } from "./lesson.js";
import { find, fromTemplate } from "./page.js";
import { QuestionScreen } from "./question.js";

/** @import { Connection } from "./connection.js" */
/** @import { View } from "./types.js" */

// Keeps the page's main part on the step of the view.
export class Screens {
  root = find("main");
  key = "";
  /** @type {QuestionScreen | null} */
  question = null;
  /** @type {LessonScreen | null} */
  lesson = null;

  /**
   * @param {View} view
   * @param {Connection} connection
   * @param {boolean} canSteer
   * @returns {boolean} Whether it is another step than before.
   */
  show({ step, ended }, connection, canSteer) {
    const key = ended ? "ended" : (step?.id ?? "lobby");
    const isNew = key !== this.key;
    if (isNew) {
      this.key = key;
      this.root.replaceChildren(step ? "" : fromTemplate(key));
      this.question?.close();
      this.lesson?.close?.();
      this.question = step?.question ? new QuestionScreen(this.root, step, step.question) : null;
      this.lesson = step?.lesson ? new LessonScreen(this.root, step, connection) : null;
      scrollTo(0, 0);
    }
    if (step?.lesson) this.lesson?.update(step, canSteer);
    if (step?.question?.result) this.question?.reveal(step.question.result, step.question);
    return isNew;
  }
}
