"""Errors planted in the indoor labels: how many the Review queue finds, beside hotcoco's finder on the same files."""

import contextlib
import io
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import hotcoco
import numpy as np

import boxlens
from benchmarks.planting import KINDS, plant, record
from boxlens.core import geometry
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import open_run, source_from

# The queue's weights were chosen on seeds 0 to 19.
SEEDS = range(1000, 1030)
FIRST = 20
SCENARIOS = {
    "All five kinds, 15 of each": (KINDS, 15),
    "Only the two kinds that hotcoco looks for, 35 of each": (KINDS[:2], 35),
}


def ours(gt, pred, content):
    """Like `theirs`: each suspect's image, its annotation's id, and its prediction's box where it has no label."""
    task = ReviewTask({"run": open_run(source_from("gt", gt), source_from("pred", pred), [])})
    return [
        (int(s.image.id), None, s.offered.box) if s.label is None else (int(s.image.id), content[s.label]["id"], None)
        for s in task.suspects
    ]


def theirs(gt, pred, results, least_score):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = hotcoco.COCO(str(gt))
        run = hotcoco.COCOeval(truth, truth.load_res(str(pred)), "bbox")
        run.evaluate()
    errors = sorted(run.image_diagnostics(score_thr=least_score)["label_errors"], key=lambda e: -e["dt_score"])
    return [
        (error["image_id"], error.get("gt_id"), geometry.to_xyxy(results[error["dt_id"] - 1]["bbox"], "ltwh"))
        for error in errors
    ]


def exposed(suspects, planted):
    """For each suspect, the planted error that it is the first to point at, whatever kind it names."""
    left = list(planted)
    for image, label_id, box in suspects:
        hits = [
            error
            for error in left
            if error.image == image
            and (label_id in error.ids or (box is not None and error.true_box is not None and _on(box, error)))
        ]
        yield left.pop(left.index(hits[0])) if hits else None


def _on(box, error):
    return geometry.iou(box, error.true_box) >= 0.5


def measure(data, folder, kinds, each, seeds):
    pred = data.pred
    results = [
        {**record(image, class_index, box), "score": score}
        for image, class_index, box, score in zip(
            pred.image.tolist(), pred.class_index.tolist(), pred.xyxy, pred.score, strict=True
        )
    ]
    files = folder / "gt.json", folder / "pred.json"
    files[1].write_text(json.dumps(results))
    figures, by_kind, revealable = defaultdict(list), defaultdict(Counter), Counter()
    for seed in seeds:
        content, planted = plant(data, seed, each, kinds)
        files[0].write_text(json.dumps(content))
        visible = Counter(error.kind for error in planted if error.revealable)
        revealable += visible
        finders = {
            "boxlens": ours(*files, content["annotations"]),
            "hotcoco": theirs(*files, results, 0.5),
            "hotcoco, every score": theirs(*files, results, 0.0),
        }
        for name, suspects in finders.items():
            hits = list(exposed(suspects, planted))
            found = Counter(error.kind for error in hits if error and error.revealable)
            precision = np.mean([hit is not None for hit in hits[:FIRST]])
            figures[name].append((precision, found.total() / visible.total(), len(suspects)))
            by_kind[name] += found
    print(f"  A detector could reveal {revealable.total() / len(seeds):.1f} of {each * len(kinds)} a seed.")
    for name, rows in figures.items():
        precision, recall, length = np.mean(rows, axis=0)
        behind = (np.array(rows) < figures["boxlens"])[:, :2].sum(axis=0)
        kinds_text = ", ".join(f"{kind} {by_kind[name][kind] / revealable[kind]:.2f}" for kind in kinds)
        print(
            f"  {name:<21} first {FIRST}: {precision:.2f}  recall: {recall:.2f}  suspects: {length:.0f}  ({kinds_text})"
        )
        if name != "boxlens":
            print(f"  {'':<21} behind boxlens on {behind[0]} and {behind[1]} of {len(seeds)} seeds")


def main(indoor, seeds=SEEDS):
    data = boxlens.load(indoor / "ground-truth", indoor / "detection-results", indoor / "images")
    with tempfile.TemporaryDirectory() as folder:
        for title, (kinds, each) in SCENARIOS.items():
            print(title)
            measure(data, Path(folder), kinds, each, seeds)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/real/indoor"))
