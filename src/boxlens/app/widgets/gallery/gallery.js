import { element } from "../../web/dom.js";

function cardTable([[, ...header], ...rows]) {
  const body = rows.map(([colour, ...cells]) => {
    const row = element("tr", {}, ...cells.map((cell) => element("td", { title: cell }, cell)));
    row.style.setProperty("--colour", colour);
    return row;
  });
  const head = element("tr", {}, ...header.map((cell) => element("th", {}, cell)));
  return element("div", { class: "rows" }, element("table", {}, head, ...body));
}

export default function ({ parentElement, data, setTriggerValue }) {
  const cards = data.map(({ url, size: [width, height], title, text, colour, rows }, index) => {
    const card = element(
      "button",
      { class: width > 2 * height ? "card wide" : "card", onclick: () => setTriggerValue("opened", { index }) },
      element("img", { src: url, alt: "", width, height }),
      element("b", {}, title),
      element("span", {}, text),
      ...(rows.length ? [cardTable(rows)] : []),
    );
    card.style.setProperty("--colour", colour);
    return card;
  });
  parentElement.querySelector(".gallery").replaceChildren(...cards);
}
