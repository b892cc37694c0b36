"""A run's boxes as CSV or COCO JSON, written a photo at a time so that none is kept in memory."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec

from boxlens.core import geometry, masks
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Detections
from boxlens.io.parsing.formula_guard import guarded
from boxlens.io.raw_annotations import clean_name
from boxlens.io.writers.coco import shape_fields
from boxlens.io.writers.predictions import CORNERS


class CsvWriter:
    def __init__(self, stream: IO[bytes], model: ModelInfo, photo_names: Sequence[str]) -> None:
        self._stream, self._model = stream, model
        # Excel needs the byte-order mark for names in other alphabets, and many scripts stumble over it.
        if not all(name.isascii() for name in (*model.classes, *photo_names)):
            stream.write(codecs.BOM_UTF8)
        self._write([("image", "label", "score", "x1", "y1", "x2", "y2", *[CORNERS] * model.is_rotated)])

    def _write(self, rows: Iterable[Iterable[object]]) -> None:
        csv.writer(text := io.StringIO(newline="")).writerows(rows)
        self._stream.write(text.getvalue().encode())

    def add(self, photo_name: str, found: Detections) -> None:
        image, columns = guarded(clean_name(photo_name)), [found.class_index, found.score, found.xyxy]
        columns += [] if found.corners is None else [found.corners.reshape(-1, 8)]
        self._write(
            (image, guarded(self._model.class_name(class_index)), score, *box, *corners)
            for class_index, score, box, *corners in zip(*(column.tolist() for column in columns), strict=True)
        )

    def finish(self) -> None:
        pass


class CocoWriter:
    """A data set with scores, and not a bare list of results, whose ids would mean nothing without labels."""

    def __init__(self, stream: IO[bytes], model: ModelInfo) -> None:
        self._stream, self._model, self._boxes = stream, model, 0
        self._images: list[bytes] = []
        categories = [{"id": number, "name": name} for number, name in enumerate(model.classes)]
        head = {"info": {"description": f"{model}."}, "licenses": [], "categories": categories}
        stream.write(msgspec.json.encode(head)[:-1] + b',"annotations":[')

    def add(self, photo_name: str, found: Detections) -> None:
        image_id, (width, height) = len(self._images) + 1, found.size
        image = {"id": image_id, "file_name": clean_name(photo_name), "width": width, "height": height}
        self._images.append(msgspec.json.encode(image))
        if not len(found):
            return
        area = geometry.area(found.xyxy) if found.corners is None else geometry.quad_area(found.corners)
        area = area if found.masks is None else masks.boxes_and_areas(found.masks)[1]
        columns = (found.class_index, geometry.from_xyxy(found.xyxy, "ltwh").round(2), area.round(2), found.score)
        records: list[dict[str, Any]] = [
            {"id": number, "image_id": image_id, "category_id": category, "bbox": box, "area": size, "score": score}
            for number, (category, box, size, score) in enumerate(
                zip(*(column.tolist() for column in columns), strict=True), self._boxes + 1
            )
        ]
        for row, record in enumerate(records if found.masks or found.corners is not None else ()):
            corners = None if found.corners is None else found.corners[row].ravel().tolist()
            record |= shape_fields(corners, found.masks[row] if found.masks else None)
        self._stream.write(b"," * bool(self._boxes) + msgspec.json.encode(records)[1:-1])
        self._boxes += len(found)

    def finish(self) -> None:
        self._stream.write(b'],"images":[' + b",".join(self._images) + b"]}")
