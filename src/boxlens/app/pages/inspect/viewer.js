import { showCounts, undefinedCounts } from "../../web/counts.js";
import { fetchText, fromBytes, setSource, setText, whenGone } from "../../web/dom.js";
import { Stage } from "../../web/stage/stage.js";
import { onThresholds, thresholds } from "../../web/thresholds.js";
import { countStyles, keptByClass, Scene } from "./lookup.js";
import { pageState } from "./page-state.js";
import { Explanation, Legend } from "./panel.js";
import { Plots } from "./plots.js";
import { showThumbnails } from "./strip.js";
import { TraceTable } from "./trace-table.js";

const TWO_FRAMES_MS = 35;
const STYLES_OF_COUNT = { tp: ["tp", "found"], fp: ["fp", "duplicate"], fn: ["missed"] };

// Holds the selection, redraws at once on every change and at each step of a drag, and tells Python afterwards.
class Viewer {
  constructor(root, data) {
    const find = (selector) => root.querySelector(selector);
    Object.assign(this, { root, find, data, hovered: null, goTo: null, zoomedInto: null, waitingFor: null });
    const onHover = (box) => this.hover(box);
    this.stage = new Stage(find(".stage"), data.vocabulary.styles, {
      onHover,
      onPick: (boxes) => this.pickAmong(boxes),
      onZoom: (zoom) => zoom > 2 && this.askForDetail(),
    });
    this.table = new TraceTable(find(".trace"), { onHover, onPick: (box) => this.select(box.id) });
    this.legend = new Legend(find(".legend"), data.vocabulary.styles, (key) => this.toggle(key));
    this.explanation = new Explanation(find(".explanation"), (id) => this.select(id));
    this.plots = new Plots(find(".plots"), () => this.render());
    this.stopListening = onThresholds((released) => this.scene && (released ? this.recount() : this.render(true)));
    const actions = {
      previous: () => this.turn(-1),
      next: () => this.turn(1),
      "zoom-to-box": () => this.stage.zoomTo(this.scene.byId.get(this.state.box)),
      deselect: () => this.select(null),
      review: () => (this.hovered ?? this.state.box) && this.trigger("review", this.hovered?.id ?? this.state.box),
    };
    for (const button of root.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
    for (const button of root.querySelectorAll("[data-only]")) {
      const styles = STYLES_OF_COUNT[button.dataset.only];
      button.onclick = () => this.isolate(styles);
      button.style.setProperty("--colour", data.vocabulary.styles.find(({ key }) => key === styles[0]).colour);
    }
    const keys = { ArrowLeft: actions.previous, ArrowRight: actions.next, Escape: actions.deselect, r: actions.review, R: actions.review };
    this.keys = { ...keys, ...this.stage.zoomKeys };
    this.onKey = (event) => this.pressKey(event);
    document.addEventListener("keydown", this.onKey, true);
  }

  close() {
    this.stopListening();
    clearTimeout(this.timer);
    document.removeEventListener("keydown", this.onKey, true);
    this.stage.close();
  }

  async update(data, send) {
    Object.assign(this, { newest: data, send });
    if (data.acknowledged === this.waitingFor) this.waitingFor = null;
    if (!this.waitingFor && !this.timer) this.goTo = null;
    // An answer to an earlier key would take the picture back.
    if (this.goTo !== null && this.goTo === this.data.position && data.position !== this.goTo) return;
    const ready = pageState.ahead?.find(({ scene }) => scene === data.scene)?.text;
    const text = data.scene === this.sceneUrl ? "" : ready ?? (await fetchText(data.scene));
    if (text === null || this.newest !== data) return;
    this.show(data, text);
  }

  // `text` is the scene, if it is another than the shown one.
  show(data, text) {
    const [before, isFirst] = [this.data, !this.scene];
    const otherImage = isFirst || data.name !== before.name;
    const boxBefore = this.state?.box;
    [this.data, this.root.hidden] = [data, false];
    // Python's state is older than ours while a message is on its way.
    const ahead = this.waitingFor || this.timer;
    if (isFirst || !ahead) this.state = { ...data.state };
    else if (otherImage) this.state.box = null;
    if (text) Object.assign(this, { scene: new Scene(text, data.vocabulary), sceneUrl: data.scene, hovered: null });
    setText(this.find(".position"), [data.position + 1, data.positions].map((number) => number.toLocaleString("en")).join(" / "));
    this.render();
    if (isFirst) this.stage.resize();
    this.stage.setImage(data.name, this.scene.frame, data.picture ?? data.photo, data.noPhoto);
    if (otherImage) this.table.root.scrollTop = 0;
    // The switch between Live and Picture would keep the arrow keys for itself.
    if (!data.picture !== !before.picture) document.querySelector("[role=radiogroup] :focus:not(:focus-visible)")?.blur();
    if (otherImage || boxBefore !== this.state.box) this.revealSelected();
  }

  render(isDragged = false) {
    const { scene, state, data, find } = this;
    const { iou, conf } = thresholds.toolbar?.values ?? data.thresholds;
    const covered = scene.judge(iou, conf);
    const boxes = scene.ofClass(data.label);
    const selected = scene.byId.get(state.box) ?? null;
    const subject = this.hovered ?? selected;
    const focus = subject ? [subject, ...scene.related(subject)] : [];
    const counts = countStyles(boxes);
    const shown = boxes.filter((box) => !state.hidden.includes(box.state.style.key));
    // Python's answer to a released slider brings nothing new to paint.
    const look = [scene, subject, iou, conf, String(state.hidden), data.label, data.picture];
    if (look.some((part, index) => part !== this.look?.[index])) this.stage.show(shown, focus, Boolean(data.picture));
    this.look = look;
    this.table.show(scene, boxes, selected, focus, isDragged);
    showThumbnails(find(".thumbnails"), data, (position) => this.open(position));
    this.root.classList.toggle("unlabelled", !scene.hasLabels);
    this.legend.show(counts, state.hidden, scene.hasLabels, undefinedCounts(data.undefinedRates));
    this.explanation.show(scene, boxes, subject);
    const verdicts = [counts.tp ?? 0, (counts.fp ?? 0) + (counts.duplicate ?? 0), counts.missed ?? 0];
    showCounts(find(".counts"), verdicts, data.undefinedRates);
    const classes = scene.hasLabels ? [] : keptByClass(boxes);
    setText(find(".counts .kept"), classes.flat().length.toLocaleString("en"));
    setText(find(".counts .classes"), classes.length.toLocaleString("en"));
    const isToleranceStale = state.box !== data.state.box;
    if (scene.hasLabels) this.plots.show({ ...data, scene, iou, conf, counts: covered ? verdicts : undefined, isToleranceStale });
    const only = data.labelName === null ? "" : `, ${data.labelName} only`;
    setText(find(".counts-title"), `This image${only}`);

    // What Python drew is out of date from the first step of a drag until its answer arrives.
    const differsFrom = (other) => other.iou !== iou || other.conf !== conf;
    const moved = differsFrom(data.thresholds);
    const redrawn = moved || String(state.hidden.toSorted()) !== String(data.state.hidden);
    setSource(this.explanation.crop, subject && subject.id === data.state.box ? data.crop : null);
    this.explanation.crop.classList.toggle("stale", moved);
    find(".counts").classList.toggle("stale", !covered);
    find(".thumbnails").classList.toggle("stale", differsFrom(data.recounted ?? data.thresholds));
    find(".stage").classList.toggle("stale", !covered || (Boolean(data.picture) && redrawn));
  }

  step(change) {
    Object.assign(this.state, change);
    this.render();
  }

  // Streamlit blocks the page for a while with each rerun, so what is in sight is fetched ahead of it.
  async recount() {
    const [{ data }, { iou, conf }] = [this, thresholds.toolbar.values];
    const text = await fetchText(`${data.recount}?${new URLSearchParams({ iou, conf, position: data.position })}`);
    if (!text || this.data !== data) return;
    const boxes = new Map(JSON.parse(text));
    if (!data.thumbnails.every(({ name }) => boxes.has(name))) return;
    const thumbnails = data.thumbnails.map((each) => ({ ...each, boxes: boxes.get(each.name) }));
    this.data = { ...data, thumbnails, recounted: { iou, conf } };
    this.render();
  }

  commit(delay = 0) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = null;
      this.waitingFor = Math.random().toString(36);
      this.send("message", { ...this.state, goTo: this.goTo, zoomedInto: this.zoomedInto, serial: this.waitingFor });
    }, delay);
  }

  hover(box) {
    if (box === this.hovered) return;
    this.hovered = box;
    this.stage.canvas.style.cursor = box ? "pointer" : "";
    this.render();
  }

  // Clicking again on the same spot goes on to the next box under it.
  pickAmong(boxes) {
    document.activeElement?.blur();
    const next = boxes[(boxes.findIndex((box) => box.id === this.state.box) + 1) % boxes.length];
    this.select(next?.id ?? null, false);
  }

  select(id, inPicture = true) {
    this.hovered = null;
    this.step({ box: id });
    this.revealSelected(inPicture);
    this.commit();
  }

  revealSelected(inPicture = true) {
    const box = this.scene.byId.get(this.state.box);
    if (box) this.table.reveal(box);
    if (box && inPicture) this.stage.reveal(box);
  }

  toggle(key) {
    const { hidden } = this.state;
    this.step({ hidden: hidden.includes(key) ? hidden.filter((other) => other !== key) : [...hidden, key] });
    this.commit();
  }

  isolate(keys) {
    const others = this.data.vocabulary.styles.map((style) => style.key).filter((key) => !keys.includes(key));
    const already = String(others.toSorted()) === String(this.state.hidden.toSorted());
    this.step({ hidden: already ? this.data.vocabulary.hiddenAtFirst : others, box: null });
    this.commit();
  }

  turn(by) {
    // Python's last answer may name an image that is not shown yet.
    const { position, positions } = this.newest;
    this.open(((this.goTo ?? position) + by + positions) % positions);
  }

  open(position) {
    [this.goTo, this.state.box] = [position, null];
    const { held, text, ...image } = pageState.ahead?.find((each) => each.position === position) ?? {};
    // Streamlit blocks the page as soon as it hears of this, so the picture gets a frame first.
    this.commit(text ? TWO_FRAMES_MS : 0);
    if (text) this.show({ ...this.data, ...image, crop: null, state: { ...this.data.state, box: null } }, text);
  }

  askForDetail() {
    if (!this.data.sharperPhoto || this.zoomedInto === this.data.name) return;
    this.zoomedInto = this.data.name;
    this.commit();
  }

  pressKey(event) {
    const target = event.composedPath()[0];
    // A closed select box keeps the focus, but has no use for the arrows.
    const idle = target.ariaExpanded === "false" && event.key.startsWith("Arrow");
    const busy = target.matches?.("input, textarea, [role=radio]");
    if (!this.scene || (busy && !idle) || event.altKey || event.ctrlKey || event.metaKey || !(event.key in this.keys)) return;
    if (idle) target.blur();
    event.preventDefault();
    // Streamlit has an R of its own, which reruns the page.
    event.stopPropagation();
    this.keys[event.key]();
  }
}

// Streamlit calls this again whenever the data changes, and the returned function when the page goes.
export default function ({ parentElement, data: bytes, setStateValue, setTriggerValue }) {
  const [root, data] = [parentElement.querySelector(".viewer"), fromBytes(bytes)];
  root.viewer ??= new Viewer(root, data);
  root.viewer.trigger = setTriggerValue;
  root.viewer.update(data, setStateValue);
  return whenGone(root, () => root.viewer.close());
}
