"""How often the checks stop or alter a sound run, and how often they let a misread file give wrong figures.

Every run is written as plain text, the format that leaves most open, and loaded with no flags.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import boxlens
from boxlens.core.errors import QuestionError
from boxlens.core.geometry import from_xyxy
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count
from tests.support import REAL

SIZE = np.array([640.0, 480.0])
SEEDS = range(100, 130)
"""Not among those that the thresholds were chosen on."""


def seeded_labels(rng):
    """Rows of image, class and corners, on 3 to 60 images."""
    images = rng.choice([3, 8, 20, 60])
    image = np.repeat(np.arange(images), rng.integers(1, 7, images))
    sides = np.clip(np.exp(rng.normal(4.3, 0.6, (len(image), 1)) + rng.normal(0, 0.3, (len(image), 2))), 8, SIZE * 0.9)
    corner = rng.random(sides.shape) * (SIZE - sides)
    return np.column_stack([image, rng.integers(0, 4, len(image)), corner, corner + sides]).round(1)


def detected(labels, rng, found=0.8, noise=0.06, false=0.3):
    """The same rows with a score, as a detector might give them."""
    rows = labels[rng.random(len(labels)) < found]
    rows[:, 2:] += rng.normal(0, noise, (len(rows), 4)) * np.tile(rows[:, 4:] - rows[:, 2:4], 2)
    rows[:, 4:] = np.maximum(rows[:, 4:], rows[:, 2:4] + 1)
    stray = labels[rng.integers(0, len(labels), int(false * len(labels)))]
    stray[:, 0] = rng.choice(labels[:, 0], len(stray))
    rows = np.vstack([rows, stray])
    rows[:, 2:] = np.clip(rows[:, 2:], 0, np.tile(SIZE, 2))
    return np.column_stack([rows, rng.uniform(0.05, 1, len(rows))]).round(3)


def bad_detectors(labels, pred, rng):
    yield "as it is", pred
    yield "noisy", detected(labels, rng, noise=0.3)
    yield "timid", pred[rng.random(len(pred)) < 0.1]
    yield "one class", pred[pred[:, 1] == pred[0, 1]]
    yield "guessing", detected(labels, rng, found=0, false=2)
    yield "empty", pred[:0]


def changed(pred, boxes):
    return np.column_stack([pred[:, :2], boxes, pred[:, 6]])


def misreadings(pred):
    boxes = pred[:, 2:6]
    yield "ltwh", changed(pred, from_xyxy(boxes, "ltwh"))
    yield "cxcywh", changed(pred, from_xyxy(boxes, "cxcywh"))
    yield "corners reversed", changed(pred, boxes[:, [0, 3, 2, 1]])
    yield "score last", np.column_stack([pred[:, :2], boxes[:, 1:], pred[:, 6], boxes[:, 0]])
    yield "percent", pred * [1, 1, 1, 1, 1, 1, 100]
    yield "appended", np.vstack([pred, pred])
    yield "fractions", changed(pred, boxes / np.tile(SIZE, 2))
    yield "axes swapped", changed(pred, boxes[:, [1, 0, 3, 2]])
    yield "resized", changed(pred, boxes / np.tile(SIZE, 2) * 416)
    yield "letterboxed", changed(pred, boxes + np.array([0, 80, 0, 80]))
    yield "ids shifted", pred + np.array([0, 1, 0, 0, 0, 0, 0])
    yield "cut short", pred[pred[:, 0] <= pred[:, 0].max() / 2]


def write_text(folder, rows):
    folder.mkdir()
    for image in np.unique(rows[:, 0]):
        lines = (
            f"{row[1]:.0f} {row[6]:.6f} {' '.join(f'{n:.6f}' for n in row[2:6])}\n" for row in rows[rows[:, 0] == image]
        )
        (folder / f"{image:04.0f}.txt").write_text("".join(lines))
    return folder


def counts_of(labels, pred, **options):
    """At confidence 0.3. None where boxlens asks."""
    with tempfile.TemporaryDirectory() as name:
        gt = Path(name, "gt.csv")
        lines = (f"{row[0]:04.0f},640,480,{row[1]:.0f},{','.join(map(str, row[2:6]))}\n" for row in labels)
        gt.write_text("filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(lines))
        try:
            data = boxlens.load(gt, write_text(Path(name, "pred"), pred), **options)
        except QuestionError:
            return None
    return count(Evaluator(data).evaluate().at(conf=0.3))


def outcomes(labels, pred, rng):
    """For each kind of run: "right", "asked" or "wrong"."""

    def outcome(found, truth):
        return "asked" if found is None else "right" if found == truth else "wrong"

    for name, rows in bad_detectors(labels, pred, rng):
        yield "sound", name, outcome(counts_of(labels, rows), counts_of(labels, rows, pred_fix="as-written"))
    truth = counts_of(labels, pred, pred_fix="as-written")
    for name, rows in misreadings(pred):
        yield "misread", name, outcome(counts_of(labels, rows), truth)


def seeded(seeds):
    for rng in map(np.random.default_rng, seeds):
        labels = seeded_labels(rng)
        yield from outcomes(labels, detected(labels, rng), rng)


def real_rows(folder, gt, pred):
    """Scaled to one size, so that the same faults can be planted."""
    data = boxlens.load(REAL / folder / gt, REAL / folder / pred)
    scale = np.tile(SIZE / np.where(np.isnan(data.images.size), SIZE, data.images.size), 2)
    labels, rows = (
        np.column_stack([boxes.image, boxes.class_index, boxes.xyxy * scale[boxes.image], boxes.score]).round(3)
        for boxes in (data.gt[~data.gt.ignored], data.pred)
    )
    return labels[:, :6], rows


def real():
    for paths in (
        ("indoor", "ground-truth", "detection-results"),
        ("coco-100", "gt.json", "pred.json"),
        ("kaist", "gt.json", "pred.json"),
    ):
        labels, pred = real_rows(*paths)
        yield from outcomes(labels, pred[np.isin(pred[:, 0], labels[:, 0])], np.random.default_rng(0))


def main():
    for title, results in (("Seeded", seeded(SEEDS)), *([("Real", real())] if REAL.is_dir() else [])):
        tally = Counter(results)
        for group in ("sound", "misread"):
            totals = {
                key: sum(n for (g, _, o), n in tally.items() if (g, o) == (group, key))
                for key in ("right", "asked", "wrong")
            }
            print(f"{title}, {group}: {totals}")
            unwanted = ("asked", "wrong") if group == "sound" else ("wrong",)
            print("  ", {f"{name} {o}": n for (g, name, o), n in tally.items() if g == group and o in unwanted})


if __name__ == "__main__":
    main()
