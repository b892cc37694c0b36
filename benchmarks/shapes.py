"""Rotated boxes and masks at 500,000 predictions, beside hotcoco. A number as argument sets the count of images."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from benchmarks.data import write_data
from benchmarks.engine import command_line, rematch

_ROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)


def rotate(record, angle):
    """In hotcoco's notation. Its rotated boxes know no crowds."""
    left, top, width, height = record["bbox"]
    record["obb"] = [round(left + width / 2, 3), round(top + height / 2, 3), width, height, angle]
    record |= {"iscrowd": 0} if "iscrowd" in record else {}


def fill(record, angle):
    """The ellipse in the box: a polygon for a label and an RLE for a prediction, as in COCO's own files."""
    left, top, width, height = record["bbox"]
    points = [left + width * (1 + np.cos(_ROUND + angle)) / 2, top + height * (1 + np.sin(_ROUND + angle)) / 2]
    record["segmentation"] = [np.transpose(points).round(2).ravel().tolist()]
    if "score" in record:
        rle = coco_mask.frPyObjects(record["segmentation"], 480, 640)[0]
        record["segmentation"] = rle | {"counts": rle["counts"].decode()}


def write_shapes(folder, images, add_shape):
    flags, rng = write_data(folder, images, objects=7.2, predictions=100, classes=80), np.random.default_rng(0)
    for path in flags[1::2]:
        content = json.loads(path.read_text())
        for record in content["annotations"] if isinstance(content, dict) else content:
            # Things on one image lie roughly alike, so that a prediction's angle is near its object's.
            add_shape(record, round((record["image_id"] + rng.normal(0, 0.05)) % np.pi, 4))
        path.write_text(json.dumps(content))
    return flags


def main(images=5000):
    for title, iou_type, add_shape in (("Rotated boxes", "obb", rotate), ("Masks", "segm", fill)):
        with tempfile.TemporaryDirectory() as folder:
            flags = write_shapes(Path(folder), int(images), add_shape)
            print(title)
            rematch(flags, iou_type)
            command_line(flags, iou_type, rounds=3)


if __name__ == "__main__":
    main(*sys.argv[1:])
