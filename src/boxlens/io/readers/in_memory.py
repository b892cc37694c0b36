"""Boxes from Python: arrays, torchvision-style dicts, supervision's Detections, and what other models return."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from boxlens.core.class_settings import NO_CLASS
from boxlens.core.errors import InputError
from boxlens.core.masks import RLE
from boxlens.core.table import object_column
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, joined, new_annotations
from boxlens.io.readers.reader import Format
from boxlens.io.readers.records.extraction import Extraction
from boxlens.io.readers.records.layouts import layout_of
from boxlens.io.readers.records.outlines import OUTLINE_KEYS, PIXEL_KEYS, POLYGON_KEYS, bitmaps
from boxlens.io.source import AnnotationSource

FORMAT = Format(name="arrays", title="", fixed_notation=False, fixed_unit=False)
_MISNAMED_CLASS_KEYS = ("label", "class", "classes", "cls", "class_id", "class_ids", "category_id", "categories")
_LIST_KEYS = ("bboxes", "detection_boxes", "pred_boxes", "box_2d", "bbox_2d")
_UNUSED_KEYS = ("raw_detection_boxes", "raw_detection_scores", "detection_multiclass_scores")
_DEEPEST = 8


def read(source: AnnotationSource) -> RawAnnotations:
    """Reads `source.arrays`: one image's entry, a list of entries, or a mapping of image names to entries."""
    value: Any = source.arrays
    if _holds_records(value) and (layout := layout_of(content := _plain(value))):
        return Extraction(layout, source.shown, None).read(content, source.role, {})
    if _is_entry(value):
        return replace(_read_entry(value, "0", source), anonymous=True)
    if not isinstance(value, Iterable):
        raise InputError(f"{source.shown}: expected a path, arrays or dicts; found {type(value).__name__}.")
    entries = value.items() if isinstance(value, Mapping) else enumerate(value)
    per_image = [_read_entry(entry, clean_name(name), source) for name, entry in entries]
    return joined(per_image, source.shown) if per_image else replace(_read_entry([], "", source), images=[])


def _holds_records(value: Any) -> bool:
    """Whether these are a model's own records, and not the arrays or dicts of `boxes` that are read here."""
    for _ in range(_DEEPEST):
        if isinstance(value, Mapping):
            if "boxes" in value:
                return False
            # A mapping of image names has one kind of value, and no text or number.
            if any(np.isscalar(each) or key in _LIST_KEYS for key, each in value.items()):
                return True
            value = list(value.values())
        if not isinstance(value, list | tuple):
            return hasattr(value, "get_fields") or hasattr(value, "pred_instances")
        value = next((each for each in value if not isinstance(each, list | tuple) or each), None)
    return False


def _plain(value: Any, depth: int = 0) -> Any:
    """Tensors, and the containers of Detectron2 and MMDetection, as the lists and dicts that JSON would give."""
    if depth > _DEEPEST or isinstance(value, str | bytes):
        return value
    if hasattr(value, "pred_instances"):
        value = {"img_path": getattr(value, "img_path", None), "pred_instances": dict(value.pred_instances.items())}
    elif hasattr(value, "get_fields"):
        value = value.get_fields()
    if isinstance(value, Mapping):
        used = ((key, each) for key, each in value.items() if key not in _UNUSED_KEYS)
        return {clean_name(key): _masks(key, each) or _plain(each, depth + 1) for key, each in used}
    if isinstance(value, list | tuple):
        return [_plain(each, depth + 1) for each in value]
    value = getattr(value, "tensor", value)
    return _array(value).tolist() if hasattr(value, "shape") else value


def _masks(key: object, value: Any) -> Any:
    """A mask is as large as a photo, so it never becomes a list of numbers. None for any other value."""
    if key not in OUTLINE_KEYS or len(shape := getattr(value, "shape", ())) < 2 or key in POLYGON_KEYS:
        return None
    # TensorFlow's masks cover only their boxes.
    return bitmaps(value, _array) if key in PIXEL_KEYS and len(shape) > 2 else "unread"


def _run_lengths(value: Any) -> list[RLE] | None:
    """Masks as `boxlens.predict` returns them."""
    try:
        return msgspec.convert(value, list[RLE]) or None
    except msgspec.ValidationError:
        return None


def _array(value: Any) -> NDArray[Any]:
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def _is_entry(value: Any) -> bool:
    """Whether `value` holds the boxes of one image, as opposed to a collection of images."""
    if isinstance(value, Mapping):
        return "boxes" in value
    if hasattr(value, "xyxy") or hasattr(value, "ndim"):
        return hasattr(value, "xyxy") or value.ndim <= 2
    first = value[0] if isinstance(value, list | tuple) and value else None
    if isinstance(first, list | tuple):
        return bool(first) and np.isscalar(first[0])
    return getattr(first, "ndim", None) == 1 and len(_array(first)) > 0


def _columns(entry: Any, source: AnnotationSource) -> dict[str, Any]:
    if isinstance(entry, Mapping):
        if "boxes" not in entry:
            raise ValueError('expected the key "boxes"')
        # Transformers' open-vocabulary models give their classes as text.
        if entry.get("text_labels") is not None:
            return {**entry, "labels": entry["text_labels"]}
        if "labels" not in entry and (misnamed := [key for key in _MISNAMED_CLASS_KEYS if key in entry]):
            raise ValueError(f'expected the classes under "labels", found "{misnamed[0]}"')
        return dict(entry)
    if hasattr(entry, "xyxy"):
        data = (getattr(entry, "data", None) or {}) if hasattr(entry, "class_id") else {}
        class_names = data.get("class_name")
        # The second of each pair is what Ultralytics' Boxes call it.
        classes = getattr(entry, "class_id", getattr(entry, "cls", None)) if class_names is None else class_names
        scores = getattr(entry, "confidence", getattr(entry, "conf", None))
        corners = data.get("xyxyxyxy", getattr(entry, "xyxyxyxy", None))
        shapes = {"masks": getattr(entry, "mask", None), "xyxyxyxy": corners}
        return {"boxes": entry.xyxy, "labels": classes, "scores": scores, **shapes}
    table = _array(entry)
    if table.ndim != 2 or table.shape[1] not in (5, 6):
        return {"boxes": table}
    extra = ("scores", "labels") if table.shape[1] == 6 else ("scores",) if source.role == "pred" else ("labels",)
    return {"boxes": table[:, :4], **dict(zip(extra, table[:, 4:].T, strict=True))}


def _class_or_blank(value: Any) -> Any:
    return "" if value is None or value != value else value


def _read_entry(entry: Any, image_name: str, source: AnnotationSource) -> RawAnnotations:
    place = f"{source.shown}, image {image_name}"
    try:
        given = _columns(entry, source)
        boxes = _array(given["boxes"]).astype(float)
        if boxes.size and (boxes.ndim != 2 or boxes.shape[1] != 4):
            raise ValueError(f"expected boxes of shape (N, 4), found {boxes.shape}")
        box_count = boxes.size // 4

        def column(key: str, kind: type) -> Any:
            values: Any = None if given.get(key) is None else _array(given[key]).astype(kind)
            if values is not None and values.shape != (box_count,):
                raise ValueError(f"expected {box_count} {key}, one for each box, found shape {values.shape}")
            return values

        classes = column("labels", object)
        raw = new_annotations(
            FORMAT.name,
            "xyxy",
            [ImageRef(image_name)],
            np.zeros(box_count, np.intp),
            written_classes=[NO_CLASS] * box_count if classes is None else map(_class_or_blank, classes.tolist()),
            numbers=boxes,
            place=lambda row: f"{place}, box {row + 1}",
            score=column("scores", float),
            crowd=column("iscrowd", bool),
            difficult=column("difficult", bool),
            size_area=column("area", float) if source.role == "gt" else None,
        )
        ignore = column("ignore", bool) if source.role == "gt" else None
        corners = given.get("xyxyxyxy") if box_count else None
        corners = None if corners is None else _array(corners).astype(float).reshape(box_count, 4, 2)
        masks = _masks("masks", given.get("masks")) or _run_lengths(given.get("masks"))
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{place}: {error}.") from None
    return replace(
        raw,
        ignore=ignore,
        class_kind="either",
        corners=corners,
        mask=object_column(masks) if isinstance(masks, list) and len(masks) == box_count else None,
        has_keypoints=given.get("keypoints") is not None,
    )
