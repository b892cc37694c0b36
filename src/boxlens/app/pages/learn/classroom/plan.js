// The teacher's list of steps, with the files and the end of the class.
import { element } from "../../../web/dom.js";
import { patch } from "../parts.js";
import { find, toast } from "./page.js";

/** @import { Connection } from "./connection.js" */
/** @import { ListedStep, View } from "./types.js" */

/**
 * @param {string} selector That of a file input.
 * @param {(file: File) => void} onFile
 */
export function whenFileChosen(selector, onFile) {
  const input = find(selector);
  input.onchange = () => {
    if (input.files.length) onFile(input.files[0]);
    // So that the same file can be chosen again.
    input.value = "";
  };
}

/** @param {View} view */
export function showPlan({ steps, step, students }) {
  const row = (/** @type {ListedStep} */ { id, title, answered, revealed }, /** @type {number} */ index) => {
    const button = (/** @type {string} */ action, /** @type {string} */ name, /** @type {string} */ text) =>
      element("button", { "data-action": action, "aria-label": `${name}: step ${index + 1}`, title: name }, text);
    const state = [answered ? `${answered} of ${students} answered` : "", revealed ? "revealed" : ""];
    return element(
      "li",
      { "data-step": id, "aria-current": id === step?.id },
      element(
        "button",
        { class: `title ${answered === undefined ? "" : "question-title"}`, "data-action": "go" },
        `${index + 1}. ${title}`,
      ),
      element("span", { class: "faint" }, state.filter(Boolean).join(", ")),
      button("earlier", "Move up", "↑"),
      button("later", "Move down", "↓"),
      button("remove", "Remove", "✕"),
    );
  };
  patch(find("#plan ol"), steps.map(row), () => false);
}

/** @param {Connection} connection */
export function setUpPlan(connection) {
  const dialog = find("#plan");
  find("#open-plan").onclick = () => dialog.showModal();
  find("#plan ol").onclick = (/** @type {{ target: HTMLElement }} */ { target }) => {
    const [{ action }, step] = [target.dataset, target.closest("li")?.dataset.step];
    const hasAnswers = connection.view?.steps.some(({ id, answered }) => id === step && answered);
    if (action === "remove" && hasAnswers && !confirm("Remove this question and its answers?")) return;
    if (action === "go") dialog.close();
    if (action === "go" || action === "remove") connection.act({ do: action, step });
    else if (action) connection.act({ do: "move", step, by: action === "later" ? 1 : -1 });
  };
  const lessons = find("#add-lesson");
  lessons.onchange = () => {
    connection.act({ do: "addlesson", lesson: lessons.value });
    lessons.value = "";
  };
  whenFileChosen("#open-file", async (file) => {
    if (await connection.upload("questions.json", file)) toast(`Opened ${file.name}.`);
  });
  find("#ask-end").onclick = () => find("#ending").showModal();
  find("#end").onclick = () => connection.act({ do: "end" });
}
