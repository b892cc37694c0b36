import { element, setText, swatch, whenGone } from "../../web/dom.js";
import { nextPick, noteList, twoPanes } from "../../web/panes/panes.js";

// One image under two runs. A place is a side and the id of a box there.
class Sides {
  constructor(root, styles) {
    Object.assign(this, { root, styles, hovered: null });
    root.hidden = false;
    this.panes = twoPanes(root, styles, {
      onHover: (box, side) => this.hover(box && { side, box: box.id }),
      onPick: (boxes, side) => this.select({ side, box: nextPick(boxes, this.selected.box) }),
      onZoomedIn: () => this.zoomedInto !== (this.zoomedInto = this.data.name) && this.tell(),
    });
  }

  update(data, send) {
    const moved = this.data?.name !== data.name;
    Object.assign(this, { data, send, selected: data.selected, hovered: null });
    const styles = new Map(this.styles.map((style) => [style.key, style]));
    this.panes.forEach((pane, side) => {
      const { title, tally, boxes } = data.panes[side];
      const dressed = boxes.map((box) => ({ ...box, state: { style: styles.get(box.style), caption: box.caption } }));
      Object.assign(pane, { byId: new Map(dressed.map((box) => [box.id, box])), shown: dressed.filter((box) => box.shown) });
      setText(pane.title, title);
      setText(pane.tally, tally);
      pane.stage.setImage(data.name, data.frame, data.photo, data.photo ? "" : "No photo");
    });
    this.showLists();
    this.render();
    if (moved) this.reveal();
  }

  // The box at a place, and its counterpart in the other run, as [A's, B's].
  boxesAt({ side, box: id }) {
    const box = this.panes[side].byId.get(id);
    const twin = box && this.panes[1 - side].byId.get(id.startsWith("G") ? id : box.twin);
    return side ? [twin, box] : [box, twin];
  }

  render() {
    const boxes = this.boxesAt(this.hovered ?? this.selected);
    const sentences = this.root.querySelectorAll(".sentence");
    this.panes.forEach(({ stage, byId, shown }, side) => {
      const box = boxes[side];
      stage.show(shown, box ? [box, ...box.related.map((id) => byId.get(id))] : []);
      const { nothing, idle } = this.data.panes[side];
      setText(sentences[side], box?.line ?? (boxes[1 - side] ? nothing : idle));
      sentences[side].style.setProperty("--colour", box?.state.style.colour ?? "transparent");
    });
  }

  showLists() {
    const note = (side, id) => {
      const box = this.panes[side].byId.get(id);
      const place = { side, box: id };
      const pick = () => (this.select(place), this.reveal());
      return { name: id, text: box.about, colour: box.state.style.colour, hover: (on) => this.hover(on ? place : null), pick };
    };
    // Rebuilt only when it changes, so that a click keeps its place in a list.
    if (this.listed !== (this.listed = JSON.stringify([this.data.name, this.data.lists, this.data.settings]))) {
      const lists = this.data.lists.map(({ title, total, side, ids }) => noteList(title, total, ids.map((id) => note(side, id))));
      this.root.querySelector(".lists").replaceChildren(...lists);
    }
    const present = new Set(this.panes.flatMap(({ shown }) => shown.map((box) => box.style)));
    const entries = this.styles.filter(({ key }) => present.has(key)).toReversed();
    // Without labels, a style stands for a class.
    const classesOf = ({ key }) => new Set(this.panes.flatMap(({ shown }) => shown.filter((box) => box.style === key).map((box) => box.about)));
    const titleOf = (style) => (style.key.startsWith("class") ? [...classesOf(style)].join(", ") : style.title);
    const key = entries.map((style) => element("span", {}, swatch(style), titleOf(style)));
    this.root.querySelector(".key").replaceChildren(...key, element("span", {}, this.data.settings));
  }

  reveal() {
    const box = this.boxesAt(this.selected)[this.selected.side];
    if (box) this.panes[this.selected.side].stage.reveal(box);
  }

  hover(place) {
    if (JSON.stringify(this.hovered) === JSON.stringify((this.hovered = place))) return;
    this.render();
  }

  select(place) {
    Object.assign(this, { selected: place, hovered: null });
    this.render();
    this.tell();
  }

  tell() {
    this.send("message", { ...this.selected, zoomedInto: this.zoomedInto, serial: Math.random() });
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".pair");
  root.sides ??= new Sides(root, data.styles);
  root.sides.update(data, setStateValue);
  return whenGone(root, () => root.sides.panes.forEach(({ stage }) => stage.close()));
}
