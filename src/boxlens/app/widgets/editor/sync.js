// Keeps the outbox connected on a page, says what it still holds, and has the page run again when others have decided.
import { setText, whenGone } from "../../web/dom.js";
import { outbox } from "../../web/editor/outbox.js";
import { counted } from "../../web/editor/tools.js";

/** @import { Link } from "../../web/editor/outbox.js" */

/** @type {WeakMap<Element, () => void>} */
const listeners = new WeakMap();

/** @param {{ parentElement: ShadowRoot, data: Link, setStateValue: (key: string, value: unknown) => void }} component */
export default function ({ parentElement, data, setStateValue }) {
  const alert = /** @type {HTMLElement} */ (parentElement.querySelector(".unsaved"));
  const show = () => {
    const others = outbox.elsewhere;
    const elsewhere = others
      ? `This browser holds ${counted(others, "unsaved edit")} of other labels. Open those labels again to save.`
      : "";
    setText(alert, (!outbox.editors.size && outbox.warning) || elsewhere);
    alert.hidden = !alert.textContent;
  };
  const listener = () => {
    show();
    if (!outbox.editors.size && outbox.revision > data.revision) setStateValue("news", Math.random());
  };
  const leave = () => outbox.listeners.delete(listeners.get(alert) ?? listener);
  leave();
  listeners.set(alert, listener);
  outbox.listeners.add(listener);
  outbox.connect(data);
  show();
  return whenGone(alert, leave);
}
