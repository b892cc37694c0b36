import { thresholdText } from "../../web/dom.js";

// One image's boxes. There is no matcher here: each box carries the states that Python's matcher gave it.
export class Scene {
  constructor(json, vocabulary) {
    const { frame, boxes, through, iou, hasLabels } = JSON.parse(json);
    const styles = new Map(vocabulary.styles.map((style) => [style.key, style]));
    Object.assign(this, { frame, boxes, through, hasLabels, ownIou: iou, vocabulary, placeholders: vocabulary.placeholders });
    this.byId = new Map(boxes.map((box) => [box.id, box]));
    for (const box of boxes) {
      box.isObject = box.id.startsWith("G");
      box.states = box.states.map(([first, last, upTo, code, related, iou, caption, sentence]) => {
        const reason = vocabulary.reasons[code];
        const style = styles.get(reason.verdict === "unjudged" ? box.classStyle : reason.style);
        return { first, last, upTo: upTo ?? Infinity, reason, style, related, iou, caption, sentence };
      });
    }
  }

  // Sets each box's `state`. Returns false if the scene does not cover these thresholds.
  judge(iou, conf) {
    const hasIou = iou === this.ownIou || this.stepOf(iou) !== this.vocabulary.ownStep;
    const covered = hasIou && (!this.through || this.through[0] === iou || this.through[1] === conf);
    [this.iou, this.conf] = covered ? [iou, conf] : this.through ?? [this.iou ?? this.ownIou, conf];
    const step = this.stepOf(this.iou);
    for (const box of this.boxes) {
      box.state = box.states.find((state) => state.first <= step && step <= state.last && this.conf <= state.upTo);
    }
    return covered;
  }

  stepOf(iou) {
    const [step, { iouSteps, ownStep }] = [Math.round(iou * 100), this.vocabulary];
    return step / 100 === iou && iouSteps[0] <= step && step <= iouSteps[1] ? step : ownStep;
  }

  ofClass(label) {
    return label === null ? this.boxes : this.boxes.filter((box) => box.label === label);
  }

  sentence(box) {
    const [iou, conf, separator] = this.placeholders;
    // Wordings that hold only up to some IoU threshold come first, each after its limit.
    const choices = box.state.sentence.split(separator);
    const wording = choices.find((_, at) => at % 2 && this.iou <= Number(choices[at - 1])) ?? choices.at(-1);
    return wording.replace(iou, thresholdText(this.iou)).replace(conf, thresholdText(this.conf));
  }

  related(box) {
    return box.state.related.map((id) => this.byId.get(id));
  }
}

export function countStyles(boxes) {
  const counts = {};
  for (const { state } of boxes) counts[state.style.key] = (counts[state.style.key] ?? 0) + 1;
  return counts;
}

// Without labels: the predictions of each class that reach the confidence. The commonest class and the highest score come first.
export function keptByClass(boxes) {
  const kept = boxes.filter((box) => box.state.reason.verdict === "unjudged").sort((a, b) => b.rank - a.rank);
  const groups = new Map(kept.map((box) => [box.label, []]));
  for (const box of kept) groups.get(box.label).push(box);
  return [...groups.values()].sort((a, b) => b.length - a.length);
}
