import { fetchText, setSource, setText, whenGone } from "../../web/dom.js";
import { Stage } from "../../web/stage/stage.js";
import { countStyles, Scene } from "./lookup.js";
import { pageState } from "./page-state.js";
import { Explanation, Legend, showCounts, Slider } from "./panel.js";
import { showThumbnails } from "./strip.js";
import { TraceTable } from "./trace-table.js";

const KEY_REST_MS = 150;
const TWO_FRAMES_MS = 35;
const STYLES_OF_COUNT = { tp: ["tp", "found"], fp: ["fp", "duplicate"], fn: ["missed"] };

// Holds the state, redraws at once on every change, and tells Python when the person lets go.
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
    const commitSoon = (byKey) => (byKey ? this.commit(KEY_REST_MS) : this.release());
    this.iou = new Slider(find(".iou"), (value) => this.step({ iou: this.nearestIouStep(value) }), commitSoon);
    this.conf = new Slider(find(".conf"), (conf) => this.step({ conf }), commitSoon);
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
    delete pageState.shows;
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
    pageState.shows = data.plotted;
    document.dispatchEvent(new Event("boxlens-shows"));
  }

  // `text` is the scene, if it is another than the shown one.
  show(data, text) {
    const [before, isFirst] = [this.data, !this.scene];
    const otherImage = isFirst || data.name !== before.name;
    const boxBefore = this.state?.box;
    [this.data, this.root.hidden] = [data, false];
    // Python's state is older than ours while a slider is held or a message is on its way.
    const ahead = this.waitingFor || this.timer || this.iou.held || this.conf.held;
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

  render() {
    const { scene, state, data, find } = this;
    const covered = scene.judge(state.iou, state.conf);
    const boxes = scene.ofClass(data.label);
    const selected = scene.byId.get(state.box) ?? null;
    const subject = this.hovered ?? selected;
    const focus = subject ? [subject, ...scene.related(subject)] : [];
    const counts = countStyles(boxes);
    const shown = boxes.filter((box) => !state.hidden.includes(box.state.style.key));
    // Python's answer to a released slider brings nothing new to paint.
    const look = [scene, subject, state.iou, state.conf, String(state.hidden), data.label, data.picture];
    if (look.some((part, index) => part !== this.look?.[index])) this.stage.show(shown, focus, Boolean(data.picture));
    this.look = look;
    this.table.show(scene, boxes, selected, focus);
    showThumbnails(find(".thumbnails"), data, (position) => this.open(position));
    this.legend.show(counts, state.hidden);
    this.explanation.show(scene, boxes, subject);
    this.iou.show(state.iou, ...data.vocabulary.iouSteps.map((step) => step / 100));
    this.conf.show(state.conf, ...data.confRange);
    showCounts(find(".counts"), counts.tp ?? 0, (counts.fp ?? 0) + (counts.duplicate ?? 0), counts.missed ?? 0);

    const totals = data.totals.find(([step, conf]) => step === Math.round(state.iou * 100) && conf === state.conf);
    if (totals) showCounts(find(".totals"), ...totals.slice(2));
    const only = data.labelName === null ? "" : `, ${data.labelName} only`;
    setText(find(".counts-title"), `This image${only}`);
    setText(find(".totals-title"), `All ${data.imageCount.toLocaleString("en")} images${only}`);
    setText(find(".protocol"), `${data.protocol} protocol`);
    find(".totals").hidden = data.imageCount === 1;

    // What Python drew is out of date from the first step of a drag until its answer arrives.
    const differsFrom = ({ iou, conf }) => iou !== state.iou || conf !== state.conf;
    const moved = differsFrom(data.state);
    const redrawn = moved || String(state.hidden.toSorted()) !== String(data.state.hidden);
    setSource(this.explanation.crop, subject && subject.id === data.state.box ? data.crop : null);
    this.explanation.crop.classList.toggle("stale", moved);
    find(".totals").classList.toggle("stale", !totals);
    find(".counts").classList.toggle("stale", !covered);
    find(".thumbnails").classList.toggle("stale", differsFrom(data.recounted ?? data.state));
    find(".stage").classList.toggle("stale", !covered || (Boolean(data.picture) && redrawn));
    document.querySelector(".st-key-follows-sliders")?.toggleAttribute("data-moved", moved);
  }

  nearestIouStep(value) {
    const [low, high] = this.data.vocabulary.iouSteps;
    return Math.min(Math.max(Math.round(value * 100), low), high) / 100;
  }

  step(change) {
    Object.assign(this.state, change);
    this.render();
  }

  // Streamlit blocks the page for a while with each rerun, so what is in sight is fetched ahead of it.
  async release() {
    this.commit(TWO_FRAMES_MS);
    const [{ data }, { iou, conf }] = [this, this.state];
    const text = await fetchText(`${data.recount}?${new URLSearchParams({ iou, conf, position: data.position })}`);
    if (!text || this.data !== data) return;
    const answer = JSON.parse(text);
    const boxes = new Map(answer.boxes);
    if (!data.thumbnails.every(({ name }) => boxes.has(name))) return;
    const thumbnails = data.thumbnails.map((each) => ({ ...each, boxes: boxes.get(each.name) }));
    this.data = { ...data, thumbnails, totals: answer.totals, recounted: { iou, conf } };
    this.render();
  }

  // A held key sends one message when it rests, not one a step.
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
    if (text) this.show({ ...this.data, ...image, crop: null }, text);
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
  const [root, data] = [parentElement.querySelector(".viewer"), JSON.parse(new TextDecoder().decode(bytes))];
  root.viewer ??= new Viewer(root, data);
  root.viewer.trigger = setTriggerValue;
  root.viewer.update(data, setStateValue);
  return whenGone(root, () => root.viewer.close());
}
