"""Rows that a file holds more than once."""

import numpy as np
from msgspec import Raw

from boxlens.core.arrays import Flags, Floats, group_starts
from boxlens.core.boxes import Boxes
from boxlens.core.masks import segmentation
from boxlens.io.raw_annotations import RawAnnotations, indexed
from boxlens.io.readers.registry import format_of


def repeats(boxes: Boxes) -> Flags:
    """Boxes that equal an earlier one in image, class, shape and score."""
    # One cheap sort of a digest spares the full sort for all but the few boxes that share theirs.
    digest = boxes.image * np.pi + boxes.score + np.einsum("ij,j", boxes.xyxy, np.sqrt([2, 3, 5, 7]))
    digest = np.round(digest, 6)
    ordered = np.sort(digest)
    rows = np.flatnonzero(np.isin(digest, ordered[~group_starts(ordered)]))
    keys = [column[rows] for column in (boxes.image, boxes.class_index, boxes.score, boxes.crowd, *boxes.xyxy.T)]
    if boxes.corners is not None:
        keys += [*np.nan_to_num(boxes.corners[rows]).reshape(-1, 8).T]
    if boxes.mask is not None:
        keys.append(indexed(map(_digest, boxes.mask[rows]))[1])
    order = np.lexsort(keys)
    repeated = np.zeros(len(boxes), dtype=bool)
    repeated[rows[order]] = ~group_starts(*(key[order] for key in keys))
    return repeated


def _digest(mask: object) -> int:
    return hash(bytes(mask) if isinstance(mask, Raw) else repr(segmentation(mask)))


def appended_rows(raw: RawAnnotations) -> Flags:
    """The later copies in each file that holds all its rows two or more times over, in the same order."""
    corners = [] if raw.corners is None else [raw.corners.reshape(-1, 8)]
    rows = np.column_stack([raw.image, raw.class_index, raw.numbers, raw.score, *corners])
    starts = np.flatnonzero(group_starts(raw.image)) if format_of(raw).file_per_image else np.zeros(1, np.intp)
    appended = np.zeros(len(raw), bool)
    for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(raw)], strict=True):
        appended[start + _period(np.nan_to_num(rows[start:stop])) : stop] = True
    return appended


def _period(rows: Floats) -> int:
    """The length of the shortest block that, repeated, gives all the rows."""
    again = np.flatnonzero((rows == rows[:1]).all(axis=1))[1:].tolist()
    fitting = (size for size in again if len(rows) % size == 0 and (rows[size:] == rows[:-size]).all())
    return next(fitting, len(rows))
