import { element, setText, swatch } from "../../web/dom.js";
import { keptByClass } from "./lookup.js";

export class Legend {
  constructor(root, styles, onToggle) {
    const order = ["tp", "duplicate", "fp", "missed", "found", "ignored", "below", "suppressed", "outside"];
    this.entries = order.map((key) => {
      const style = styles.find((candidate) => candidate.key === key);
      const count = element("b");
      const attributes = { title: `${style.help}. Click to hide or show.`, onclick: () => onToggle(key) };
      return { key, count, button: element("button", attributes, swatch(style), `${style.title} `, count) };
    });
    root.append(...this.entries.map((entry) => entry.button));
  }

  show(counts, hidden, hasLabels, lacking) {
    const unused = ["suppressed", "outside", ...lacking.flatMap((name) => (name === "fp" ? ["fp", "duplicate"] : "missed"))];
    for (const { key, count, button } of this.entries) {
      setText(count, (counts[key] ?? 0).toLocaleString("en"));
      button.ariaPressed = !hidden.includes(key);
      button.hidden = !counts[key] && (unused.includes(key) || (!hasLabels && key !== "below"));
    }
  }
}

// The sentence of the box in question or, without one, this image's errors by reason.
export class Explanation {
  constructor(root, onPick) {
    Object.assign(this, { root, onPick });
    for (const name of ["subject", "sentence", "links", "crop", "errors", "hint"]) {
      this[name] = root.querySelector(`.${name}`);
    }
  }

  show(scene, boxes, box) {
    this.root.classList.toggle("has-box", Boolean(box));
    if (!box) return scene.hasLabels ? this.showErrors(boxes) : this.showClasses(boxes);
    this.root.style.setProperty("--colour", box.state.style.colour);
    setText(this.subject, `${box.id} · ${box.isObject ? "label" : "prediction"} · ${box.name} ${box.score}`);
    setText(this.sentence, scene.sentence(box));
    const roles = [box.state.reason.key === "suppressed" ? "Suppressed by" : "Partner", box.isObject ? "Went to" : "Taken by"];
    const links = scene.related(box).map((other, i) => [`${roles[i]} ${other.id}`, other.state.style, other.id]);
    const alike = boxes.filter((other) => other.state.reason === box.state.reason && other.state.style === box.state.style);
    const next = alike[(alike.indexOf(box) + 1) % alike.length];
    if (alike.length > 1) links.push([`Next of ${alike.length} ›`, box.state.style, next.id]);
    this.setButtons(this.links, links);
  }

  showErrors(boxes) {
    const groups = new Map();
    for (const box of boxes) {
      const { reason } = box.state;
      if (reason.verdict !== "fp" && reason.verdict !== "fn") continue;
      if (!groups.has(reason)) groups.set(reason, []);
      groups.get(reason).push(box);
    }
    const sorted = [...groups].sort(([a], [b]) => b.verdict.localeCompare(a.verdict) || a.order - b.order);
    const entries = sorted.map(([{ title }, group]) => [`${title}: ${group.length.toLocaleString("en")}`, group[0].state.style, group[0].id]);
    this.setButtons(this.errors, entries);
    setText(this.hint, `${groups.size ? "" : "No errors here. "}Point at or tap a box to see why it is right or wrong.`);
  }

  showClasses(boxes) {
    const entries = keptByClass(boxes).map((group) => {
      const [best, last] = [group[0], group.at(-1)];
      const scores = best.score === last.score ? `score ${best.score}` : `scores ${last.score} to ${best.score}`;
      return [`${best.name}: ${group.length.toLocaleString("en")}, ${scores}`, best.state.style, best.id];
    });
    this.setButtons(this.errors, entries);
    setText(this.hint, "This image has no labels, so colours show classes. To judge the boxes, add labels on the Data page, or draw them with Edit.");
  }

  // Buttons are reused, since a click needs its button to outlive the press.
  setButtons(parent, entries) {
    while (parent.children.length > entries.length) parent.lastChild.remove();
    entries.forEach(([text, style, id], index) => {
      const button = parent.children[index] ?? parent.appendChild(element("button"));
      button.onclick = () => this.onPick(id);
      button.style.setProperty("--colour", style.colour);
      setText(button, text);
    });
  }
}
