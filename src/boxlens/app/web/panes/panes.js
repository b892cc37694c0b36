import { element } from "../dom.js";
import { Stage } from "../stage/stage.js";

// A stage in each of the root's two sections. `onHover` and `onPick` also get the side, 0 or 1.
export function twoPanes(root, styles, { onHover, onPick, onZoomedIn }) {
  const panes = [];
  for (const [side, section] of root.querySelectorAll("section").entries()) {
    const stage = new Stage(section.querySelector(".stage"), styles, {
      onHover: (box) => onHover(box, side),
      onPick: (boxes) => onPick(boxes, side),
      onZoom: (zoom) => {
        if (panes.length === 2) panes[1 - side].stage.follow(panes[side].stage);
        if (zoom > 2) onZoomedIn();
      },
    });
    panes.push({ stage, title: section.querySelector("b"), tally: section.querySelector("[role=status]") });
  }
  return panes;
}

// Clicking again on a stack of boxes goes on to the next.
export function nextPick(boxes, selected) {
  return (boxes[boxes.findIndex(({ id }) => id === selected) + 1] ?? boxes[0])?.id ?? null;
}

// Each note has a `name`, a `text`, a `colour`, and what to do on `hover` and on `pick`.
export function noteList(title, total, notes) {
  const buttons = notes.map(({ name, text, colour, hover, pick }) => {
    const events = { onpointerenter: () => hover(true), onpointerleave: () => hover(false), onclick: pick };
    const node = element("button", events, element("b", {}, name), ` ${text}`);
    node.style.setProperty("--colour", colour);
    return node;
  });
  const heading = `${title}: ${total.toLocaleString("en")}${total > notes.length ? `; the first ${notes.length}` : ""}`;
  return element("div", { role: "group", "aria-label": title }, element("b", {}, heading), element("div", { class: "notes" }, ...buttons));
}
