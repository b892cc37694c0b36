"""One image with a label of each kind, for the tests that open an export in its target."""

import numpy as np
from pycocotools import mask as coco_mask

from boxlens.io.parsing.shapes import rectangle
from tests.io.support import photo

PHOTOS = {"café 1.jpg": photo(200, 100)}
NAME = 'a "b" <c> & d'
TURNED = rectangle([30, 40, 90, 60], 25).corners
TRIANGLE, SQUARE = [10, 10, 50, 10, 50, 40], [60, 60, 80, 60, 80, 80, 60, 80]
RING = np.zeros((100, 200), bool)
RING[20:50, 120:180], RING[25:35, 130:150] = True, False
_RLE = coco_mask.encode(np.asfortranarray(RING, np.uint8))
_RECORDS = {
    NAME: {"bbox": [20.5, 10, 39.5, 40]},
    "crowd": {"bbox": [1, 2, 30, 40], "iscrowd": 1},
    "turned": {"bbox": [30, 40, 60, 20], "attributes": {"rotation": 25}},
    "triangle": {"bbox": [10, 10, 40, 30], "segmentation": [TRIANGLE]},
    "parts": {"bbox": [10, 10, 70, 70], "segmentation": [TRIANGLE, SQUARE]},
    "ring": {"bbox": [120, 20, 60, 30], "segmentation": _RLE | {"counts": _RLE["counts"].decode()}},
}
COCO = {
    "images": [{"id": 1, "file_name": "café 1.jpg", "width": 200, "height": 100}],
    "categories": [{"id": number, "name": name} for number, name in enumerate(_RECORDS, 1)],
    "annotations": [
        {"id": number, "image_id": 1, "category_id": number, **record}
        for number, record in enumerate(_RECORDS.values(), 1)
    ],
}
FILES = {"gt.json": COCO} | PHOTOS
