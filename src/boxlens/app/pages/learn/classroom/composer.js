// Making a question from the teacher's own photo.
import { find } from "./page.js";
import { whenFileChosen } from "./plan.js";
import { QuestionStage } from "./question-stage.js";

/** @import { Connection } from "./connection.js" */

/** @param {Connection} connection */
export function setUpComposer(connection) {
  const dialog = find("#composer");
  const kinds = /** @type {HTMLButtonElement[]} */ ([...dialog.querySelectorAll("[data-kind]")]);
  const stage = new QuestionStage(find(".stage", dialog), () => show(stage.drawn));
  let [frame, photo, boxes] = [[1, 1], "", /** @type {number[][]} */ ([])];

  /**
   * @param {number[]} xyxy
   * @param {number} index
   */
  function label(xyxy, index) {
    return { id: `G${index + 1}`, xyxy, style: "label", caption: `G${index + 1}`, grip: "resize" };
  }

  /** @param {number[][]} drawn */
  function show(drawn) {
    boxes = drawn;
    stage.display(frame, photo, boxes.map(label));
    for (const button of [find("#undo"), ...kinds]) button.disabled = !boxes.length && button.dataset.kind !== "label";
  }

  stage.nextBox = () => (boxes.length < Number(dialog.dataset.most) ? label([], boxes.length) : null);
  find("#undo").onclick = () => show(boxes.slice(0, -1));
  whenFileChosen("#own-photo", async (file) => {
    const upright = await (await connection.upload("own-photo", file))?.blob();
    if (!upright) return;
    const { width, height } = await createImageBitmap(upright);
    URL.revokeObjectURL(photo);
    [frame, photo] = [[width, height], URL.createObjectURL(upright)];
    find("#plan").close();
    dialog.showModal();
    show([]);
  });
  for (const button of kinds) {
    const action = { do: "askownphoto", kind: button.dataset.kind };
    button.onclick = async () =>
      (await connection.act({ ...action, name: find("#subject").value, boxes })) && dialog.close();
  }
}
