"""Turn the records of any layout into raw annotations."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boxlens.core.class_settings import NO_CLASS
from boxlens.core.errors import InputError
from boxlens.core.geometry import from_xyxy
from boxlens.core.notices import Notice
from boxlens.core.table import object_column
from boxlens.io.left_out import Cause, left_out
from boxlens.io.limits import MAX_IMAGES, check_box_count, check_count
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, is_set, new_annotations, stated_size
from boxlens.io.readers.records.layout import Layout, first
from boxlens.io.readers.records.outlines import OUTLINE_KEYS, Outline, has_content, outline_in, polygons_of
from boxlens.io.readers.records.values import (
    SCALARS,
    OddRecordError,
    as_coordinates,
    as_corners,
    as_number,
    as_whole,
    fields_of,
    from_box_mode,
    is_class,
    is_line,
    text_at,
)

_SEQUENCE = ("videoName", "video_name", "video", "sequence")
_FRAME = ("frameIndex", "frame_index", "frame_number", "frame_idx", "frame_id", "frame")
_VIDEO_SUFFIX = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|flv|mts|ts)$", re.IGNORECASE)
_WIDTH = ("width", "image.width", "predictions.image.width", "size.width", "image_width")
_HEIGHT = ("height", "image.height", "predictions.image.height", "size.height", "image_height")
_CROWD = ("iscrowd", "is_crowd", "crowd")
_IMAGE_KEYS = (*_SEQUENCE, *_FRAME, "image_id")
_ROTATED_SIDES = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_UPRIGHT = [math.nan] * 8
_KEYPOINT_KEYS = frozenset(("keypoints", "pred_keypoints", "detection_keypoints"))
_SHAPE_KEYS = OUTLINE_KEYS | _KEYPOINT_KEYS
_NEVER_THE_CLASS = ("id", "area", "difficult", *_CROWD)
_NO_OBJECT = "area or line"
_UNREAD_MASKS = Notice("Some masks are in a form that boxlens does not read, so only their boxes are used.")


class _Row(NamedTuple):
    image: int
    label: str | float
    numbers: list[float]
    corners: list[float]
    outline: Outline | None
    score: float
    track: int
    fields: dict[str, Any]
    entry: str
    position: int


class Extraction:
    """The images and boxes of one file.

    Args:
        layout: Where its records keep what.
        shown: How messages name the file.
        own_name: The name of the image if the file holds one and does not name it. With None, images without a name
            go by their position.
    """

    def __init__(self, layout: Layout, shown: str, own_name: str | None) -> None:
        self._layout, self._shown, self._own_name = layout, shown, own_name
        self._images: dict[ImageRef, int] = {}
        self._rows: list[_Row] = []
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self._is_anonymous = False
        self._has_keypoints = self._has_unread_masks = False
        self._image_keys = {path.partition(".")[0] for path in (*layout.image, *_IMAGE_KEYS)}
        box_keys = (*layout.box, *layout.sides, *layout.corners, *layout.required, *_SHAPE_KEYS)
        self._object_keys = {*box_keys, *layout.label, *layout.score, *layout.image, *_IMAGE_KEYS}
        # An address may hold a key to the photos.
        self._entry_keys = {*layout.image, *_IMAGE_KEYS, *_WIDTH, *_HEIGHT, "num_detections", "url"}

    def read(self, content: Any, role: str, class_names: Mapping[Any, Any]) -> RawAnnotations:
        """`content` is decoded JSON. Raises `InputError` if it holds several images and does not name them."""
        entries = list(self._layout.entries(content))
        for key, entry in entries:
            where = "" if key is None else f", record {key + 1}" if isinstance(key, int) else f", {clean_name(key)}"
            if isinstance(entry, dict | list):
                self._add_entry(key, entry, where, is_alone=len(entries) == 1)
            else:
                self._left_out["not a record"].append(where)
            check_box_count(self._shown, len(self._rows), role)
        check_count(self._shown, len(self._images), MAX_IMAGES, "images")
        return self._finish(role, class_names or self._layout.class_names(content))

    def _add_entry(self, key: str | int | None, entry: Any, where: str, is_alone: bool) -> None:
        objects = self._layout.objects_in(entry)
        # A data set may leave out the key of an image without objects.
        if objects is None and (self._layout.kind != "data set" or first(entry, self._layout.objects) is not None):
            self._left_out["no list of boxes"].append(where)
            return
        try:
            records = list(self._transposed(objects, entry)) if isinstance(objects, dict) else objects or []
        except OddRecordError as error:
            self._left_out[str(error)].append(where)
            records = []
        stated = self._image_of(entry, key if isinstance(key, str) else None)
        # In a flat list, each object may name its own image or frame.
        refs = ([stated] * len(records) if stated else [*self._images_of(records)]) or [stated]
        default = NO_CLASS if all(map(self._is_classless, records)) else None
        unnamed = None if any(refs) else self._unnamed(key, entry, is_alone)
        if not records:
            self._index(stated or unnamed)
        image, last = -1, None
        for position, (record, own) in enumerate(zip(records, refs, strict=False), 1):
            try:
                if (ref := own or unnamed) is None or ref is not last:
                    image, last = self._index(ref), ref
                self._rows.append(self._row(record, image, ref, default, where, position))
            except OddRecordError as error:
                self._left_out[str(error)].append(f"{where}, object {position}")

    def _images_of(self, records: list[Any]) -> Iterator[ImageRef | None]:
        """Objects of one image mostly follow one another, so it is worked out once for them all."""
        last, ref = None, None
        for record in records:
            written = [*map(record.get, self._image_keys)] if isinstance(record, dict) else []
            if written != last:
                last, ref = written, self._image_of(record, None, is_object=True)
            yield ref

    def _is_classless(self, record: Any) -> bool:
        """As opposed to having its class under an unknown key, or null in its place."""
        if not isinstance(record, dict) or any(record.get(key, "") != "" for key in self._layout.label):
            return False
        return not fields_of(record, {*self._object_keys, *self._layout.track, *_NEVER_THE_CLASS})

    def _index(self, ref: ImageRef | None) -> int:
        if ref is None:
            raise OddRecordError("no image")
        return self._images.setdefault(ref, len(self._images))

    def _transposed(self, columns: dict[str, Any], entry: Any) -> Iterator[dict[str, Any]]:
        layout = self._layout
        size = len(first(columns, layout.box))
        lists = {key: value for key, value in columns.items() if isinstance(value, list) and len(value) == size}
        given = [paths for paths in (layout.label, layout.score) if first(columns, paths) is not None]
        if size and not all(first(lists, paths) for paths in given):
            raise OddRecordError("lists of different lengths")
        self._has_unread_masks |= any(columns.get(key) and key not in lists for key in OUTLINE_KEYS)
        # TensorFlow pads its lists.
        used = as_whole(first(entry, ("num_detections",)))
        for values in list(zip(*lists.values(), strict=True))[:used]:
            yield dict(zip(lists, values, strict=True))

    def _image_of(self, record: Any, key: str | None, is_object: bool = False) -> ImageRef | None:
        """None if the record does not say which image it is of."""
        name = key or text_at(record, self._layout.image)
        image_id, sequence = text_at(record, ("image_id",)), text_at(record, _SEQUENCE)
        frame = as_whole(first(record, _FRAME))
        if name is None and image_id is None and frame is None:
            return None
        # Darknet numbers still photos too.
        if name and not sequence and "frame_id" in record:
            frame = None
        sequence = sequence and _VIDEO_SUFFIX.sub("", sequence)
        if not (name or image_id or sequence):
            image_id = str(frame)
        name = name or image_id or f"{sequence}/{frame}"
        if is_object:
            # Ultralytics' ids are file stems, so a name is the better guide.
            return ImageRef(name, id=image_id if name == image_id else None, sequence=sequence, frame=frame)
        return replace(self._described(clean_name(name), record), id=image_id, sequence=sequence, frame=frame)

    def _unnamed(self, key: str | int | None, entry: Any, is_alone: bool) -> ImageRef | None:
        # In memory, a list of one entry is still a list, whose image pairs by position.
        self._is_anonymous = is_alone and (key is None or self._own_name is not None)
        if is_alone:
            return self._described(self._own_name or "0", entry)
        if self._own_name is None or self._layout.kind == "data set":
            return self._described(str(key), entry)
        raise InputError(
            f"{self._shown}: holds the boxes of several images, but does not name them. Save a file an image, named "
            'after it, or put the boxes of each under its name: {"porch.jpg": ...}.'
        )

    def _described(self, name: str, entry: Any) -> ImageRef:
        size = stated_size(as_number(first(entry, _WIDTH)), as_number(first(entry, _HEIGHT)))
        return ImageRef(name, size, fields=fields_of(entry, self._entry_keys))

    def _row(
        self, record: Any, image: int, ref: ImageRef | None, default: str | None, where: str, position: int
    ) -> _Row:
        layout = self._layout
        numbers, corners = self._shape(record, ref.size if ref else None)
        label = default or first(record, layout.label)
        if isinstance(label, bytes):
            label = label.decode(errors="replace")
        if not isinstance(label, SCALARS) or not is_class(label):
            raise OddRecordError("no class")
        outline = None
        if not _SHAPE_KEYS.isdisjoint(record):
            outline = outline_in(record)
            self._has_unread_masks |= not outline and any(has_content(record.get(key)) for key in OUTLINE_KEYS)
            self._has_keypoints |= any(map(record.get, _KEYPOINT_KEYS))
        fields, track = fields_of(record, self._object_keys), None
        # Outside a video, BDD100K's id is only a serial number.
        if "id" not in layout.track or (ref and ref.sequence):
            track = as_whole(first(record, layout.track))
        if track is not None:
            fields = {key: value for key, value in fields.items() if key not in layout.track}
        score = as_number(first(record, layout.score))
        track = -1 if track is None else track
        return _Row(image, label, numbers, corners, outline, score, track, fields, where, position)

    def _shape(self, record: Any, size: tuple[float, float] | None) -> tuple[list[float], list[float]]:
        """The four numbers in the layout's convention, and the corners of a rotated box."""
        layout = self._layout
        box, points = first(record, layout.box), first(record, layout.corners) if layout.corners else None
        if layout.sides and isinstance(box, dict):
            points = [box.get(side) for side in _ROTATED_SIDES] if "x4" in box else points
            box = [box[side] for side in layout.sides if side in box]
        if "bbox_mode" in layout.required and box:
            box, points = from_box_mode(as_coordinates(box), record.get("bbox_mode"), size)
        if points is not None:
            if len(corners := as_corners(points)) != 8:
                raise OddRecordError("no box")
            return self._around(corners), corners
        if box is None and (polygon := first(record, layout.polygon)) is not None:
            if str(first(record, layout.label)).startswith(layout.background) or is_line(polygon):
                raise OddRecordError(_NO_OBJECT)
            with suppress(ValueError):
                return self._around([value for part in polygons_of(polygon) for value in part]), _UPRIGHT
        if len(numbers := as_coordinates(box)) != 4:
            raise OddRecordError("no box")
        return [numbers[index] for index in (1, 0, 3, 2)] if layout.y_first else numbers, _UPRIGHT

    def _around(self, points: list[float]) -> list[float]:
        pairs = np.reshape(points, (-1, 2))
        xyxy = np.concatenate([pairs.min(axis=0), pairs.max(axis=0)])
        return list(from_xyxy(xyxy[None], self._layout.convention)[0].tolist())

    def _finish(self, role: str, class_names: Mapping[Any, Any]) -> RawAnnotations:
        layout, rows, shown = self._layout, self._rows, self._shown
        divisor = 1000 if layout.unit == "thousandths" else 1
        places = [(row.entry, row.position) for row in rows]
        fields = {
            name: object_column([row.fields.get(name) for row in rows])
            for name in dict.fromkeys(name for row in rows for name in row.fields)
        }

        def flags(*names: str) -> Any:
            columns = [[*map(is_set, fields.pop(name))] for name in names if name in fields]
            return np.any(columns, axis=0) if columns else None

        crowd, difficult, ignore = flags(*_CROWD), flags("difficult"), flags("ignore", "ignored")
        areas = fields.pop("area") if role == "gt" and "area" in fields else None
        raw = new_annotations(
            layout.name,
            layout.convention,
            list(self._images),
            np.array([row.image for row in rows], np.intp),
            written_classes=[row.label for row in rows],
            numbers=np.array([row.numbers for row in rows], float) / divisor,
            place=lambda row: f"{shown}{places[row][0]}, object {places[row][1]}",
            score=np.array([row.score for row in rows], float),
            crowd=crowd,
            difficult=difficult,
            size_area=None if areas is None else np.array([*map(as_number, areas)]),
        )
        outlines = [row.outline for row in rows]
        is_rotated = any(row.corners is not _UPRIGHT for row in rows)
        return replace(
            raw,
            corners=np.reshape([row.corners for row in rows], (-1, 4, 2)) if is_rotated else None,
            mask=object_column(outlines) if any(outlines) else None,
            has_keypoints=self._has_keypoints,
            track=np.array([row.track for row in rows], np.intp) if any(row.track >= 0 for row in rows) else None,
            ignore=ignore if role == "gt" else None,
            fields=fields,
            fractions=layout.unit != "pixels",
            class_kind="either" if any(isinstance(row.label, str) for row in rows) else "ids",
            names={clean_name(key): clean_name(name) for key, name in class_names.items()},
            from_model=layout.kind == "model",
            anonymous=self._is_anonymous,
            notices=tuple(self._notices()),
        )

    def _notices(self) -> Iterator[Notice]:
        causes: dict[Cause, list[str]] = defaultdict(list)
        for kind in self._left_out:
            causes["without a box" if kind == _NO_OBJECT else "that cannot be read"].append(kind)
        for cause, kinds in causes.items():
            counts = Counter({kind: len(self._left_out[kind]) for kind in kinds})
            yield left_out(self._shown, cause, counts, f"{self._shown}{self._left_out[kinds[0]][0]}")
        if self._has_unread_masks:
            yield _UNREAD_MASKS
