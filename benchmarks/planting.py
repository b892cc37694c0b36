"""Errors of each kind, planted at random in a copy of some labels."""

from dataclasses import dataclass

import numpy as np

import boxlens
from boxlens.core import geometry

KINDS = ("missing", "wrong_class", "loose", "twice", "unsupported")


@dataclass(frozen=True, eq=False)
class Planted:
    kind: str
    image: int
    ids: frozenset
    """The annotations that are wrong."""
    true_box: np.ndarray | None
    revealable: bool


def _displaced(rng, box, size, low, high):
    """The same box with other edges, at an IoU between `low` and `high`."""
    while True:
        moved = box + rng.normal(0, 0.6 * (1 - low), 4) * np.tile(geometry.sides(box), 2)
        moved = np.clip(moved, 0, np.tile(size, 2)).round()
        if low <= geometry.iou(box, moved) <= high:
            return moved


def plant(data, seed, each, kinds=KINDS):
    """The labels as a COCO data set, and what was done to them. The detections play no part in where errors go."""
    rng, gt = np.random.default_rng(seed), data.gt
    trace = boxlens.evaluate(data).trace()
    found = (trace[trace.id.str.startswith("G")].verdict == "tp").to_numpy()
    recall = np.bincount(gt.class_index, found) / np.maximum(np.bincount(gt.class_index), 1)
    boxes = {row + 1: (int(gt.image[row]), int(gt.class_index[row]), gt.xyxy[row]) for row in range(len(gt))}
    planted, rows = [], rng.permutation(len(gt))[: each * len(kinds)].tolist()
    for extra, (row, kind) in enumerate(zip(rows, kinds * each, strict=True), len(gt) + 1):
        image, label, box = boxes[own := row + 1]
        size, ids, revealable = np.array(data.images[image].size, float), {own}, found[row]
        if kind == "missing":
            del boxes[own]
        elif kind == "wrong_class":
            boxes[own] = image, int(rng.choice(gt.class_index[gt.class_index != label])), box
        elif kind == "loose":
            boxes[own] = image, label, _displaced(rng, box, size, 0.3, 0.6)
        elif kind == "twice":
            boxes[extra], ids, revealable = (image, label, _displaced(rng, box, size, 0.7, 0.95)), {own, extra}, True
        else:
            image, sides = int(rng.integers(len(data.images))), geometry.sides(box)
            corner = (rng.random(2) * np.maximum(size - sides, 0)).round()
            boxes[extra] = image, label, np.concatenate([corner, corner + sides])
            ids, box, revealable = {extra}, None, recall[label] >= 0.5
        planted.append(Planted(kind, image, frozenset(ids), box, bool(revealable)))
    content = {
        "images": [
            {"id": index, "file_name": image.name, "width": image.size[0], "height": image.size[1]}
            for index, image in enumerate(data.images)
        ],
        "categories": [{"id": label + 1, "name": name} for label, name in enumerate(data.classes)],
        "annotations": [
            {"id": number, "iscrowd": 0, "area": float(geometry.area(box)), **record(image, label, box)}
            for number, (image, label, box) in boxes.items()
        ],
    }
    return content, planted


def record(image, label, box):
    return {"image_id": image, "category_id": label + 1, "bbox": geometry.from_xyxy(box, "ltwh").tolist()}
