// The controls with which a student answers: a slider, a box to draw, or rows of choices.
import { element, setText } from "../../../web/dom.js";
import { styleOf } from "./page.js";
import { OWN_BOX } from "./question.js";

/** @import { Answers } from "./answers.js" */
/** @import { QuestionScreen } from "./question.js" */
/** @import { Choose, Slide } from "./types.js" */

const UNCHOSEN = -1;

export class AnswerForm {
  /** @type {number[] | null} The answer that the server has. */
  received = null;

  /**
   * @param {QuestionScreen} screen
   * @param {string} id The step's.
   * @param {Answers} answers
   */
  constructor(screen, id, answers) {
    this.screen = screen;
    this.id = id;
    this.answers = answers;
    const { input } = screen.question.prompt;
    /** @type {number[]} */
    this.value = answers.drafts[id] ?? screen.question.answer ?? [];
    this.button = element("button", { class: "primary", onclick: () => this.send() });
    this.buttons = element("div", { class: "send" }, this.button);
    this.status = element("p", { role: "status", "aria-label": "Your answer" });
    const controls =
      input.type === "Slide" ? this.slider(input) : input.type === "Choose" ? this.choices(input) : this.drawing();
    screen.panel.append(element("div", { class: "answer-form" }, ...controls, this.buttons, this.status));
  }

  /** @param {number[]} value */
  change(value) {
    this.value = value;
    this.answers.keepDraft(this.id, value);
    this.update(this.received);
  }

  send() {
    this.answers.send(this.id, this.value);
    this.update(this.received);
  }

  /** @param {number[] | null} received */
  update(received) {
    this.received = received;
    const unsent = this.answers.unsent[this.id];
    const isSent = String(this.value) === String(unsent ?? received);
    this.button.disabled = isSent || !this.value.length || (this.isChoice && this.value.includes(UNCHOSEN));
    setText(this.button, received && !isSent ? "Send the change" : "Send");
    const state = isSent
      ? "✓ Sent. You can change it until the answer is shown."
      : "Your earlier answer counts until you send this one.";
    setText(this.status, unsent ? "Sending…" : received ? state : "");
  }

  get isChoice() {
    return this.screen.question.prompt.input.type === "Choose";
  }

  /** @param {Slide} input */
  slider({ title, low, high, step, start, scores }) {
    const range = element("input", {
      type: "range",
      "aria-label": title,
      min: low,
      max: high,
      step,
      value: this.value[0] ?? start,
    });
    const shown = element("b");
    const follow = () => {
      const value = range.valueAsNumber;
      setText(shown, value.toFixed(2));
      this.screen.show(this.screen.question.prompt.boxes.filter(({ id }) => !(scores[id] < value)));
      return [value];
    };
    const nudge = (/** @type {string} */ text, /** @type {string} */ name, /** @type {number} */ steps) => {
      const onclick = () => {
        range.stepUp(steps);
        this.change(follow());
      };
      return element("button", { "aria-label": name, onclick }, text);
    };
    range.oninput = () => this.change(follow());
    this.value = follow();
    return [
      element(
        "div",
        { class: "slide" },
        nudge("−", "Lower", -1),
        element("span", {}, title, shown),
        nudge("+", "Higher", 1),
        range,
      ),
    ];
  }

  drawing() {
    const { screen } = this;
    const help = element("p");
    const follow = (/** @type {number[]} */ xyxy) => {
      screen.show([...screen.question.prompt.boxes, ...(xyxy.length ? [{ ...OWN_BOX, xyxy, grip: "resize" }] : [])]);
      setText(help, xyxy.length ? "Drag your box, or pull its corners." : "Drag across the photo to draw.");
      return xyxy;
    };
    screen.stage.nextBox = () => OWN_BOX;
    screen.onDrawn = () => this.change(follow(screen.stage.drawn[0] ?? this.value));
    this.buttons.prepend(element("button", { onclick: () => this.change(follow([])) }, "Clear"));
    follow(this.value);
    return [help];
  }

  /** @param {Choose} input */
  choices({ boxes, options }) {
    const { screen } = this;
    const isSingle = boxes.length === 1;
    let alone = "";
    const follow = () => {
      const shown = screen.question.prompt.boxes.filter(({ id }) => !alone || id === alone || !boxes.includes(id));
      screen.show(shown);
      rows.forEach(({ name, buttons }, row) => {
        name.ariaPressed = boxes[row] === alone;
        for (const [option, button] of buttons.entries()) button.ariaPressed = this.value[row] === option;
      });
    };
    const rows = boxes.map((box, row) => {
      const showAlone = () => {
        alone = alone === box ? "" : box;
        follow();
      };
      const choose = (/** @type {number} */ option) => {
        this.change(this.value.map((chosen, index) => (index === row ? option : chosen)));
        follow();
      };
      const style = `--colour: ${styleOf(screen.question.prompt.boxes.find(({ id }) => id === box)?.style).colour}`;
      return {
        name: element("button", { class: "which", style, "aria-label": `Show ${box} alone`, onclick: showAlone }, box),
        buttons: options.map((text, option) => element("button", { onclick: () => choose(option) }, text)),
      };
    });
    if (!this.value.length) this.value = boxes.map(() => UNCHOSEN);
    if (!isSingle) screen.hint.append(" Tap a box's name to see it alone.");
    follow();
    return rows.map(({ name, buttons }, row) =>
      element(
        "div",
        { class: `choices ${isSingle ? "single" : ""}`, role: "group", "aria-label": boxes[row] },
        ...(isSingle ? [] : [name]),
        ...buttons,
      ),
    );
  }
}
