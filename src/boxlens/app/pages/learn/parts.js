import { element, setText } from "../../web/dom.js";
import { plot } from "../../web/plot/plot.js";

// The parts of lessons/board.py as elements. A control carries its key, and the board listens for all of them.
export const PARTS = {
  Text({ text, look = "", colour, heat }) {
    const node = element("span", { class: `text ${look}` }, text);
    if (colour) node.classList.add("keyed"), node.style.setProperty("--colour", colour);
    if (heat !== undefined) node.classList.add("heat", heat > 0.6 ? "hot" : "cool"), node.style.setProperty("--heat", 0.06 + 0.94 * heat);
    if (look === "sentence") node.ariaLive = "polite";
    return node;
  },
  Button({ text, key, value = "", pressed, disabled = false }) {
    const state = pressed === undefined ? {} : { "aria-pressed": pressed };
    return element("button", { class: "chip", "data-key": key, value, "aria-disabled": disabled, ...state }, text);
  },
  Range({ title, key, value, low, high, step, text }) {
    const input = element("input", { type: "range", "data-key": key, "aria-label": title, min: low, max: high, step, value });
    return element("label", { class: "range" }, element("span", {}, title), input, element("b", {}, text));
  },
  Field: ({ title, key, value, step = 1 }) => element("input", { type: "number", "data-key": key, "aria-label": title, title, step, value }),
  Select({ title, key, value, choices }) {
    const options = choices.map((choice) => element("option", { value: choice, ...(choice === value && { selected: "" }) }, choice));
    return element("select", { "data-key": key, "aria-label": title, value }, ...options);
  },
  Download: ({ text, file_name, content }) => element("a", { class: "chip", href: content, download: file_name }, text),
  Row: ({ parts }) => element("div", { class: "row" }, ...parts.map(part)),
  Table({ name, rows, header, marked }) {
    const line = (tag, cells, index) => element("tr", { class: index === marked ? "marked" : "" }, ...cells.map((cell) => element(tag, {}, part(cell))));
    const head = header?.length ? [element("thead", {}, line("th", header, -1))] : [];
    return element("table", { "aria-label": name }, ...head, element("tbody", {}, ...rows.map((cells, index) => line("td", cells, index))));
  },
  Plot: plot,
};

export function part(description) {
  return typeof description === "string" ? element("span", {}, description) : PARTS[description.type](description);
}

// Makes a node's children like `wanted` without replacing them, so that focus and a held slider survive.
// `isBusy` tells which controls the person is still changing.
export function patch(node, wanted, isBusy) {
  wanted.forEach((next, index) => {
    const old = node.childNodes[index];
    if (!old) return node.append(next);
    if (old.nodeName !== next.nodeName || old.type !== next.type) return old.replaceWith(next);
    if (old.nodeType === Node.TEXT_NODE) return setText(old, next.textContent);
    for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    patch(old, [...next.childNodes], isBusy);
    if (old.matches("input, select") && !isBusy(old)) old.value = next.getAttribute("value");
  });
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
}
