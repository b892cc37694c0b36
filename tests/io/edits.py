"""Changes to labels, as the editor makes them."""

from dataclasses import replace

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.images import ImageInfo
from boxlens.io.parsing.shapes import around_points
from boxlens.io.writers.labels import ADDED
from boxlens.io.writers.masks import moved_mask


def edited(labels, index, name=None, box=None, corners=None, crowd=None):
    boxes, classes = labels.boxes[np.arange(len(labels.boxes))], tuple(dict.fromkeys([*labels.classes, name or "cat"]))
    if name:
        boxes.class_index[index] = classes.index(name)
    if crowd is not None:
        boxes.crowd[index] = crowd
    if corners:
        boxes = boxes if boxes.corners is not None else replace(boxes, corners=np.full((len(boxes), 4, 2), np.nan))
        boxes.corners[index], box = np.reshape(corners, (4, 2)), around_points(corners, "")
    if box:
        if boxes.mask is not None:
            boxes.mask[index] = moved_mask(boxes.mask[index], boxes.xyxy[index], box, (200, 100))
        if boxes.corners is not None and not corners:
            boxes.corners[index] = np.nan
        boxes.xyxy[index] = box
    return replace(labels, boxes=boxes, classes=classes)


def without(labels, index):
    return replace(labels, boxes=labels.boxes[np.delete(np.arange(len(labels.boxes)), index)])


def with_added(labels, image, name, box, **changes):
    """`image` is an index, or the name of an image that the files do not have."""
    if isinstance(image, str):
        labels, image = replace(labels, images=(*labels.images, ImageInfo(image, (200, 100)))), len(labels.images)
    boxes = labels.boxes.followed_by(replace(Boxes.from_xyxy(box, image, 0), row=np.array([ADDED])))
    labels = edited(replace(labels, boxes=boxes), -1, name, **changes)
    return replace(labels, boxes=labels.boxes[np.argsort(labels.boxes.image, kind="stable")])
