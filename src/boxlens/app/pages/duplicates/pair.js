import { element, fetchText, setSource, setText, swatch, thresholdText, whenGone } from "../../web/dom.js";
import { nextPick, noteList, twoPanes } from "../../web/panes/panes.js";

const LIST_TITLES = { lost: "Objects lost", survivors: "Extra boxes that survive", removed: "Suppressed" };
const MOST_GHOSTS = 12;
const MOST_POINTERS = 600;
const REST_MS = 250;

// One image before and after suppression. Python does the suppressing: by plain requests during a drag, one at a time.
class Pair {
  constructor(root, styles) {
    Object.assign(this, { root, styles, hovered: null, waitingFor: null, range: root.querySelector("input") });
    root.hidden = false;
    this.panes = twoPanes(root, styles, {
      onHover: (box) => this.hover(box?.index ?? null),
      onPick: (boxes) => this.select(nextPick(boxes, this.state.box)),
      onZoomedIn: () => this.zoomedInto !== (this.zoomedInto = this.data.name) && this.change({}),
    });
    this.panes[1].stage.overlay = (pen) => this.drawPointers(pen);
    this.range.addEventListener("input", () => this.change({ threshold: Number(this.range.value) }, REST_MS));
    // Whatever is clicked next must find the last step already sent.
    this.range.addEventListener("blur", () => this.timer && this.change({}));
    this.range.addEventListener("pointerdown", () => (this.pressed = true));
    for (const type of ["pointerup", "pointercancel"]) {
      this.range.addEventListener(type, () => {
        this.pressed = false;
        this.change({});
        this.range.blur();
      });
    }
  }

  close() {
    clearTimeout(this.timer);
    for (const { stage } of this.panes) stage.close();
  }

  async update(data, send) {
    Object.assign(this, { data, send });
    if (data.acknowledged === this.waitingFor) this.waitingFor = null;
    if (!this.state || !(this.waitingFor || this.pressed || this.timer)) this.state = { ...data.state };
    if (this.sceneUrl !== data.scene) {
      const scene = JSON.parse(await fetchText(data.scene));
      if (!scene || this.data !== data) return;
      this.load(scene);
    }
    for (const { stage } of this.panes) setSource(stage.photo, data.photo);
    this.showAfter();
    this.follow();
  }

  // Until the picture is that of the slider's place.
  async follow() {
    if (this.isFollowing) return;
    this.isFollowing = true;
    while (this.sceneUrl === this.data.scene && this.data.shows !== this.state.threshold) {
      const { data } = this;
      const text = await fetchText(`${data.url}?threshold=${this.state.threshold}`);
      if (this.data !== data) continue;
      if (!text) break;
      this.data = { ...data, ...JSON.parse(text) };
      this.showAfter();
    }
    this.isFollowing = false;
  }

  showAfter() {
    const { data } = this;
    this.after.forEach((box, index) => this.dress(box, data.afterStyles[index], data.newTexts[box.id]));
    const notes = [...Object.values(data.lists).flatMap((list) => list.notes), ...data.selected];
    this.notes = new Map(notes.map(([index, name, text]) => [index, `${name}. ${text}`]));
    this.showLists();
    this.render();
    const selected = this.after.find(({ id }) => id === this.state.box);
    if (selected && this.revealed !== this.state.box) this.panes[0].stage.reveal(selected);
    this.revealed = this.state.box;
    this.root.dataset.shows = data.shows;
  }

  load({ frame, boxes, styles, tally }) {
    const copy = () => boxes.map((box, index) => ({ ...box, index }));
    Object.assign(this, { before: copy(), after: copy(), sceneUrl: this.data.scene, hovered: null, beforeShows: null });
    this.before.forEach((box, index) => this.dress(box, styles[index]));
    setText(this.panes[0].tally, tally);
    if (this.name !== this.data.name) this.revealed = null;
    for (const { stage } of this.panes) stage.setImage(this.data.name, frame, this.data.photo, this.data.photo ? "" : "No photo");
    this.name = this.data.name;
  }

  dress(box, code, text = box.text) {
    const style = this.styles[code];
    box.state = { style, caption: `${style.prefix ?? ""}${text}` };
  }

  render() {
    const { data, state, root, range } = this;
    range.min = data.lowest;
    if (Number(range.value) !== state.threshold) range.value = state.threshold;
    setText(root.querySelector(".value"), `${data.parameter} ${thresholdText(state.threshold)}`);
    setText(root.querySelector(".summary"), data.summary);
    if (!this.notes) return;
    setText(this.panes[1].title, data.afterTitle);
    setText(this.panes[1].tally, data.tally);

    const index = this.hovered ?? this.after.findIndex(({ id }) => id === state.box);
    const focus = [index, data.pointsTo[index]].filter((each) => each >= 0);
    const shown = (boxes) => boxes.filter((box) => box.wanted && box.state.style.key !== "below");
    const isGhost = (box) => box.state.style.key === "suppressed";
    const after = shown(this.after);
    this.ghosts = focus.length ? focus.slice(0, 1).map((each) => this.after[each]).filter(isGhost) : after.filter(isGhost);
    // The left picture does not follow the slider, and with thousands of boxes it is the slow one to paint.
    if (this.beforeShows !== (this.beforeShows = String(focus))) {
      this.panes[0].stage.show(shown(this.before), focus.map((each) => this.before[each]));
    }
    const few = after.filter(isGhost).length <= MOST_GHOSTS;
    this.panes[1].stage.show(after.filter((box) => few || !isGhost(box)), focus.map((each) => this.after[each]));

    const sentence = root.querySelector(".sentence");
    const fallback = index >= 0 ? "Click this box to see what becomes of it." : "Point at or tap a box to see what becomes of it.";
    setText(sentence, this.notes.get(index) ?? fallback);
    sentence.style.setProperty("--colour", this.after[index]?.state.style.colour ?? "transparent");
  }

  // From a corner of each suppressed box to the same corner of its suppressor. Other shapes use their middles.
  drawPointers(pen) {
    if (!this.ghosts?.length || this.ghosts.length > MOST_POINTERS) return;
    const [{ stage }, size] = [this.panes[1], this.ghosts.length > MOST_GHOSTS ? 1 : 2.5];
    pen.beginPath();
    for (const ghost of this.ghosts) {
      const [from, to] = [ghost, this.after[this.data.pointsTo[ghost.index]]].map((box) => stage.onScreen(box.xyxy));
      const middle = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
      const corners = ghost.rings ? [[...middle(from), ...middle(to)]] : [[0, 1], [2, 1], [0, 3], [2, 3]].map(([x, y]) => [from[x], from[y], to[x], to[y]]);
      const length = ([x1, y1, x2, y2]) => Math.hypot(x2 - x1, y2 - y1);
      const [x1, y1, x2, y2] = corners.reduce((best, corner) => (length(corner) > length(best) ? corner : best));
      // A shorter arrow would be all head. Zooming in brings it back.
      if (length([x1, y1, x2, y2]) < 6 * size && this.ghosts.length > 1) continue;
      pen.moveTo(x1, y1);
      pen.lineTo(x2, y2);
      for (const wing of [-0.45, 0.45]) {
        const angle = Math.atan2(y1 - y2, x1 - x2) + wing;
        pen.moveTo(x2 + 4 * size * Math.cos(angle), y2 + 4 * size * Math.sin(angle));
        pen.lineTo(x2, y2);
      }
    }
    for (const [strokeStyle, lineWidth] of [["#000a", size + 2], [this.ghosts[0].state.style.colour, size]]) {
      Object.assign(pen, { strokeStyle, lineWidth, lineCap: "round" }).stroke();
    }
  }

  showLists() {
    const note = ([index, name, text]) => {
      const [hover, pick] = [(on) => this.hover(on ? index : null), () => this.select(this.after[index].id)];
      return { name, text, colour: this.after[index].state.style.colour, hover, pick };
    };
    const filled = Object.entries(this.data.lists).filter(([, { total }]) => total);
    const lists = filled.map(([key, { total, notes }]) => noteList(LIST_TITLES[key], total, notes.map(note)));
    // Rebuilt only when it changes, so that a click keeps its place in a list.
    if (this.listed !== (this.listed = JSON.stringify(this.data.lists))) this.root.querySelector(".lists").replaceChildren(...lists);
    const present = new Set([...this.before, ...this.after].map((box) => box.state.style.key));
    const entries = this.styles.filter(({ key }) => present.has(key) && key !== "below").toReversed();
    this.root.querySelector(".key").replaceChildren(
      ...entries.map((style) => element("span", {}, swatch(style), style.key === "suppressed" ? "Suppressed → by" : style.title)),
      element("span", {}, this.data.settings),
    );
  }

  hover(index) {
    if (this.hovered !== (this.hovered = index)) this.render();
  }

  select(id = null) {
    this.hovered = null;
    this.change({ box: id });
  }

  // While the slider moves, only the picture follows. The rest of the page follows when it has rested.
  change(change, rest = 0) {
    Object.assign(this.state, change);
    clearTimeout(this.timer);
    this.timer = rest ? setTimeout(() => this.pressed || this.change({}), rest) : null;
    if (rest) this.follow();
    else this.tell();
    if ("box" in change) this.render();
    else setText(this.root.querySelector(".value"), `${this.data.parameter} ${thresholdText(this.state.threshold)}`);
  }

  tell() {
    this.waitingFor = Math.random().toString(36);
    this.send("message", { ...this.state, zoomedInto: this.zoomedInto, serial: this.waitingFor });
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".pair");
  root.pair ??= new Pair(root, data.styles);
  root.pair.update(data, setStateValue);
  return whenGone(root, () => root.pair.close());
}
