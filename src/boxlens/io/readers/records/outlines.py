"""The polygons and masks that tools write beside a box. Most work needs none, so each is converted only on demand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
import numpy as np

from boxlens.core.masks import RLE, Polygons, Segmentation
from boxlens.io.parsing.bitmaps import packed

POLYGON_KEYS = ("segmentation", "segments", "polygon", "points", "poly2d")
PIXEL_KEYS = ("rle", "mask", "masks", "pred_masks")
"""Lists under these are bitmaps, which can look like polygons."""
OUTLINE_KEYS = frozenset((*POLYGON_KEYS, *PIXEL_KEYS, "polygons", "detection_masks"))
_ALONG_A_CURVE = np.linspace(0, 1, 9)[1:, None]

Outline = Callable[[], Segmentation]
"""An entry of `Boxes.mask`. It raises `ValueError` for a damaged outline."""


def outline_in(record: dict[str, Any]) -> Outline | None:
    """None if the record has no outline in a form that is read."""
    for key in (*PIXEL_KEYS, *POLYGON_KEYS):
        value = record.get(key)
        if isinstance(value, partial):
            return value
        if isinstance(value, dict) and "counts" in value:
            return partial(_run_lengths, value)
        if key in POLYGON_KEYS and isinstance(value, dict | list) and has_content(value):
            return partial(polygons_of, value)
    return None


def has_content(value: Any) -> bool:
    return bool(value.get("x", value) if isinstance(value, dict) else value)


def bitmaps(stack: Any, to_array: Callable[[Any], Any]) -> list[Outline]:
    """For `(N, height, width)` masks in memory, or `(N, 1, height, width)` probabilities as torchvision gives them."""
    return [partial(_of_bitmap, mask, to_array) for mask in stack]


def _of_bitmap(mask: Any, to_array: Callable[[Any], Any]) -> RLE:
    pixels = to_array(mask)
    if pixels.ndim < 2 or pixels.dtype.kind not in "biuf":
        raise ValueError("expected a bitmap")
    return packed(pixels.reshape(pixels.shape[-2:]) > 0.5)


def _run_lengths(value: dict[str, Any]) -> RLE:
    counts = value["counts"]
    return msgspec.convert(
        value | {"counts": counts.decode()} if isinstance(counts, bytes) else value, RLE, strict=False
    )


def polygons_of(value: Any) -> Polygons:
    try:
        return [np.array(part, float).ravel().tolist() for part in _parts(value)]
    except (TypeError, LookupError, OverflowError) as error:
        raise ValueError("expected a polygon") from error


def _parts(value: Any) -> list[Any]:
    match value:
        case {"x": xs, "y": ys}:  # Ultralytics
            return [[*zip(xs, ys, strict=True)]]
        case [{"x": _}, *_]:  # Roboflow
            return [[(point["x"], point["y"]) for point in value]]
        case [{"vertices": _}, *_]:  # BDD100K
            return [_flattened(part["vertices"], part.get("types") or "") for part in value]
        case [[_, _, str()], *_]:  # Its first release
            return [_flattened([point[:2] for point in value], "".join(point[2] for point in value))]
        case [[_, _, _, *_], *_]:  # COCO
            return list(value)
    return [value]


def _flattened(vertices: list[Any], types: str) -> list[Any]:
    """Three vertices of type C in a row are the two control points and the end of a Bézier curve."""
    points, index, t = [*vertices[:1]], 1, _ALONG_A_CURVE
    while index < len(vertices):
        if types[index : index + 3] == "CCC":
            a, b, c, d = np.array(vertices[index - 1 : index + 3], float)
            points += ((1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d).tolist()
            index += 3
        else:
            points.append(vertices[index])
            index += 1
    return points
