// A student's page.
import { setText } from "../../../web/dom.js";
import { AnswerForm } from "./answer-form.js";
import { Answers } from "./answers.js";
import { Connection } from "./connection.js";
import { find } from "./page.js";
import { Screens } from "./screens.js";

/** @import { View } from "./types.js" */

class StudentPage {
  screens = new Screens();
  connection = new Connection((view) => this.show(view));
  answers = new Answers(this.connection, () => this.connection.view && this.show(this.connection.view));
  /** @type {AnswerForm | null} */
  form = null;

  constructor() {
    find("#back").onclick = () => this.connection.goOn(-1);
    find("#next").onclick = () => this.connection.goOn(1);
  }

  /** @param {View} view */
  show(view) {
    const [{ step }, { screens, connection }] = [view, this];
    if (screens.show(view, connection, view.free)) {
      const { question } = screens;
      this.form = step && question && !question.isRevealed ? new AnswerForm(question, step.id, this.answers) : null;
    }
    this.form?.update(step?.question?.answer ?? null);
    find("#following").hidden = view.free || !step?.lesson;
    find("footer").hidden = !(view.free && step);
    if (view.ended) return;
    const { position } = connection;
    setText(find("#position"), `${position + 1} of ${view.steps.length}`);
    find("#back").disabled = position < 1;
    find("#next").disabled = position === view.steps.length - 1;
  }
}

if (find("body.student")) new StudentPage();
