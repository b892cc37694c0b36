import { element } from "../../web/dom.js";

/**
 * @typedef {object} Card
 * @property {string} picture A JPEG in Base64.
 * @property {string} title
 * @property {string} text
 * @property {string} colour
 * @property {unknown[]} target
 * @property {string} hint
 * @property {string[][]} rows A table, header first. Each row starts with its colour.
 */

/** @param {string[][]} rows */
function table([[, ...header], ...rows]) {
  const body = rows.map(([colour, ...cells]) => {
    const row = element("tr", {}, ...cells.map((cell) => element("td", { title: cell }, cell)));
    row.style.setProperty("--colour", colour);
    return row;
  });
  const head = element("tr", {}, ...header.map((cell) => element("th", {}, cell)));
  return element("div", { class: "rows" }, element("table", {}, head, ...body));
}

/**
 * Fills a card's button, which stays the same element and so keeps the focus.
 * @param {HTMLElement} button
 * @param {Card} card
 */
export function drawCard(button, { picture, title, text, colour, hint, rows }) {
  const image = button.querySelector("img") ?? element("img", { alt: "", draggable: "false" });
  const source = `data:image/jpeg;base64,${picture}`;
  if (image.src !== source) image.src = source;
  button.replaceChildren(
    image,
    element("b", {}, title),
    element("span", {}, text),
    ...(rows.length ? [table(rows)] : []),
  );
  button.title = [title, text, hint].filter(Boolean).join("\n");
  button.style.setProperty("--colour", colour);
}
