import { element } from "../../web/dom.js";

// A table rather than a heat map: its headers stay in sight at 80 classes, and every cell keeps its number.
export default function ({ parentElement, data: { names, counts }, setTriggerValue }) {
  const header = (name, scope) => element("th", { scope, title: name }, element("span", {}, name));
  const rows = counts.map((amounts, row) => {
    const total = amounts.reduce((sum, amount) => sum + amount);
    const cells = amounts.map((amount, column) => {
      if (!amount) return element("td");
      const [text, depth] = [amount.toLocaleString("en"), 0.12 + 0.88 * Math.sqrt(amount / total)];
      const title = `Labelled ${names[row]}, predicted ${names[column]}: ${text}`;
      const style = `background: rgb(37 99 235 / ${depth}); color: ${depth > 0.7 ? "#fff" : "inherit"}`;
      const onclick = () => setTriggerValue("opened", { row, column });
      return element("td", {}, element("button", { title, "aria-label": title, style, onclick }, text));
    });
    return element("tr", {}, header(names[row], "row"), ...cells);
  });
  const head = element("tr", {}, element("th", {}, "Predicted as →\nLabelled as ↓"), ...names.map((name) => header(name, "col")));
  const parts = [element("thead", {}, head), element("tbody", {}, ...rows)];
  parentElement.querySelector(".matrix").replaceChildren(element("table", { "aria-label": "Confusion matrix" }, ...parts));
}
