"""Seeded data sets, written as COCO files."""

import json

import numpy as np
from PIL import Image


def write_data(folder, images, objects, predictions, classes, size=(640, 480), seed=0, skew=1):
    """`objects` an image on average and exactly `predictions`; 1% crowds, tied scores. `skew=0` evens the classes."""
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, classes + 1) ** skew
    longest = max(size) / max(3, np.sqrt(objects) / 1.5)

    def scatter(count):
        sides = longest * rng.uniform(0.3, 1, (count, 2)) * rng.uniform(0.25, 1, (count, 1))
        labels = rng.choice(classes, count, p=weights / weights.sum()) + 1
        return np.hstack([rng.random((count, 2)) * (size - sides), sides]), labels

    annotations, results = [], []
    for image in range(1, images + 1):
        boxes, labels = scatter(objects if images == 1 else max(1, rng.poisson(objects)))
        for box, label in zip(boxes.round(2).tolist(), labels.tolist(), strict=True):
            record = {"id": len(annotations) + 1, "image_id": image, "category_id": label, "bbox": box}
            annotations.append(record | {"area": box[2] * box[3], "iscrowd": int(rng.random() < 0.01)})
        guesses, named = scatter(predictions)
        aimed = min(predictions * 4 // 5, 3 * len(boxes))
        source, error = rng.integers(0, len(boxes), aimed), rng.uniform(0.01, 0.2, (aimed, 1))
        guesses[:aimed] = np.abs(boxes[source] + rng.normal(0, error, (aimed, 4)) * np.tile(boxes[source, 2:], 2))
        named[:aimed] = np.where(rng.random(aimed) < 0.9, labels[source], named[:aimed])
        scores = rng.beta(1, 6, predictions)
        scores[:aimed] = np.clip(1 - 4 * error[:, 0] + rng.normal(0, 0.15, aimed), 0.01, 1)
        for box, label, score in zip(guesses.round(2).tolist(), named.tolist(), scores.round(3).tolist(), strict=True):
            results.append({"image_id": image, "category_id": label, "bbox": box, "score": score})
    content = {
        "images": [
            {"id": i, "file_name": f"{i:06}.jpg", "width": size[0], "height": size[1]} for i in range(1, images + 1)
        ],
        "categories": [{"id": label, "name": f"class {label}"} for label in range(1, classes + 1)],
        "annotations": annotations,
    }
    (folder / "gt.json").write_text(json.dumps(content))
    (folder / "pred.json").write_text(json.dumps(results))
    return ["--gt", folder / "gt.json", "--pred", folder / "pred.json"]


def write_coco_sized(folder, times=1):
    return write_data(folder, images=5000 * times, objects=7.2, predictions=100, classes=80)


def write_shelf(folder):
    return write_data(folder, images=1000, objects=150, predictions=300, classes=1)


def write_photos(folder, images=5000, different=20):
    """Links to a few files, each of which is still decoded anew under every name."""
    (photos := folder / "photos").mkdir()
    for number in range(1, images + 1):
        if number <= different:
            write_photo(photos / f"{number:06}.jpg", (640, 480), number)
        else:
            (photos / f"{number:06}.jpg").hardlink_to(photos / f"{number % different + 1:06}.jpg")
    return ["--images", photos]


def write_photo(path, size, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (size[1] // 20, size[0] // 20, 3), dtype=np.uint8)
    Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC).save(path, quality=90)
