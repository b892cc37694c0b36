"""Masks as COCO writes them: polygons, or run-length encoding (RLE). pycocotools does the pixel work.

No bitmap is ever kept.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypedDict, cast

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints, expand_ranges, group_starts
from boxlens.core.table import Column

if TYPE_CHECKING:
    from pycocotools import _EncodedRLE


class RLE(TypedDict):
    """The lengths of runs of background and of object in turn, down one column after another."""

    size: list[int]
    """Height and width."""
    counts: str | list[int]


Polygons = list[list[float]]
"""Each is `x1 y1 x2 y2 ...`."""
Segmentation = Polygons | RLE
MAX_PIXELS = 2**31 - 1
"""pycocotools counts the pixels of an image in 32 bits."""

_decode = msgspec.json.Decoder(Segmentation | None, strict=False).decode
# Each character holds five bits of a number, and those from P on say that more follow.
_DIGITS = bytes(range(ord("0"), ord("o") + 1))
_MOST_DIGITS = 7
_BATCH = 250
"""pycocotools takes at most 255 areas at a time."""


def segmentation(entry: object) -> Segmentation | None:
    """An entry of `Boxes.mask`. None for no mask, and for a damaged one.

    Most work needs no masks, so an entry may still be JSON text, or a function that converts it from its format.
    """
    try:
        if callable(entry):
            entry = entry()
        if isinstance(entry, bytes | msgspec.Raw):
            entry = _decode(entry)
    except (ValueError, msgspec.DecodeError):
        return None
    return cast("Segmentation | None", entry or None)


def rasterised(polygons: Polygons, width: int, height: int) -> RLE:
    """The pixels of the polygons, by COCO's rule. Each needs three points or more, none far outside the image."""
    parts = coco_mask.frPyObjects(cast("Any", polygons), height, width)
    return _as_text(parts[0] if len(parts) == 1 else coco_mask.merge(parts))


def compressed(rle: RLE) -> RLE:
    """With its counts as text. It must be sound."""
    return rle if isinstance(rle["counts"], str) else _as_text(coco_mask.frPyObjects(cast("Any", rle), *rle["size"]))


def _as_text(rle: "_EncodedRLE") -> RLE:
    return {"size": rle["size"], "counts": cast("bytes", rle["counts"]).decode()}


def resized(rle: RLE, width: int, height: int) -> RLE:
    """A sound RLE at another size, by the nearest pixel."""
    counts = run_lengths(rle)
    bitmap = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(rle["size"], order="F").view(np.uint8)
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(rle["size"], (height, width), strict=True)
    )
    return _as_text(coco_mask.encode(np.asfortranarray(bitmap[np.ix_(rows, columns)])))


def are_sound(rles: Sequence[RLE]) -> Flags:
    """Whether the runs of each add up to its size. pycocotools can crash or hang on any other, so ask this first."""
    batches = (rles[start : start + _BATCH] for start in range(0, len(rles), _BATCH))
    return np.concatenate([np.zeros(0, bool), *map(_are_sound, batches)])


def _are_sound(rles: Sequence[RLE]) -> Flags:
    pixels = np.array([_pixels(rle["size"]) for rle in rles])
    sound, texts = np.zeros(len(rles), bool), {}
    for row, rle in enumerate(rles):
        if not isinstance(counts := rle["counts"], str):
            sound[row] = sum(counts) == pixels[row] and min(counts, default=-1) >= 0
        elif "0" <= counts[-1:] < "P" and not counts.encode(errors="surrogatepass").translate(None, _DIGITS):
            texts[row] = counts
    if rows := list(texts):
        lengths, firsts = _decompressed(list(texts.values()))
        sound[rows] = (np.add.reduceat(lengths, firsts) == pixels[rows]) & (np.minimum.reduceat(lengths, firsts) >= 0)
    return sound & (pixels > 0)


def _pixels(size: list[int]) -> int:
    return size[0] * size[1] if len(size) == 2 and 0 < size[0] <= size[0] * size[1] <= MAX_PIXELS else 0


def run_lengths(rle: RLE) -> Ints:
    """The counts of a sound RLE as numbers, which pycocotools has no call for."""
    return _decompressed([rle["counts"]])[0] if isinstance(rle["counts"], str) else np.array(rle["counts"], np.intp)


def column_strips(rle: RLE) -> Ints:
    """`(N, 4)`: a sound RLE's pixels as boxes that are one column wide."""
    height = rle["size"][0]
    edges = np.cumsum(run_lengths(rle))
    starts, stops = edges[:-1:2], edges[1::2]
    starts, stops = starts[stops > starts], stops[stops > starts]
    strips = []
    # A run may go on into the next column.
    for run, x in expand_ranges(starts // height, (stops - 1) // height - starts // height + 1):
        top, bottom = np.maximum(starts[run] - x * height, 0), np.minimum(stops[run] - x * height, height)
        strips.append(np.column_stack([x, top, x + 1, bottom]))
    return np.concatenate(strips)


def edge_points(mask: Segmentation | None) -> Floats:
    """`(N, 2)`: points whose convex hull is the mask's. There are none for a damaged one."""
    if isinstance(mask, dict):
        return geometry.corners_of(column_strips(mask)).reshape(-1, 2) if are_sound([mask])[0] else np.empty((0, 2))
    points = np.array([value for part in mask or () if len(part) % 2 == 0 for value in part], float).reshape(-1, 2)
    finite: Floats = points[np.isfinite(points).all(axis=1)]
    return finite


def _decompressed(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """The counts of all the texts end to end, and where those of each begin."""
    digits = np.frombuffer("".join(texts).encode(), np.int8) - 48
    ends = np.flatnonzero(digits < 32)
    # A number's last digit is its highest, and is signed.
    values = ((digits[ends] ^ 16) - 16).astype(np.intp)
    longer = np.flatnonzero(digits[ends - 1] >= 32)
    for back in range(1, _MOST_DIGITS):
        values[longer] = values[longer] * 32 + digits[ends[longer] - back] - 32
        longer = longer[digits[ends[longer] - back - 1] >= 32]
    values[longer] = -MAX_PIXELS - 1
    bounds = np.searchsorted(ends, np.cumsum([0, *map(len, texts)]))
    firsts, lengths = bounds[:-1], np.diff(bounds)
    # From the fourth on, a number is the difference from the count two before it.
    restarts = np.zeros(len(values), bool)
    for position in range(3):
        restarts[firsts[lengths > position] + position] = True
    for parity in (0, 1):
        steps, starts = values[parity::2], np.flatnonzero(restarts[parity::2])
        if len(starts):
            steps[starts[1:]] -= np.add.reduceat(steps, starts)[:-1]
            np.cumsum(steps, out=steps)
    return values, firsts


def boxes_and_areas(rles: Sequence[RLE]) -> tuple[Floats, Floats]:
    """For sound, compressed RLEs: `(N, 4)` left, top, width and height, and `(N,)` counts of pixels."""
    boxes, areas = np.empty((len(rles), 4)), np.empty(len(rles))
    for start in range(0, len(rles), _BATCH):
        rows = slice(start, start + _BATCH)
        batch = cast("list[_EncodedRLE]", list(rles[rows]))
        boxes[rows], areas[rows] = coco_mask.toBbox(batch), coco_mask.area(batch)
    return boxes, areas


def share_inside(rles: Column, rows: Ints, others: Column, other_rows: Ints) -> Floats:
    """For each pair of rows: the share of the first RLE that lies inside the second, which has its size."""
    shares, order = np.empty(len(rows)), np.argsort(other_rows)
    starts = np.flatnonzero(group_starts(other_rows[order])).tolist()
    own, other = rles[rows[order]].tolist(), others[other_rows[order]]
    # One call for each of the others, so that it is decoded once. As a crowd, it is left out of the union.
    for start, stop in pairwise([*starts, len(rows)]):
        shares[order[start:stop]] = np.ravel(coco_mask.iou(own[start:stop], [other[start]], [True]))
    return shares
