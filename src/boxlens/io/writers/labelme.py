"""LabelMe JSON, one file an image, to lie beside its photo."""

import base64
import io
import json
import math
import posixpath
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from PIL import Image

from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.writers.in_place import FileEditor, Source
from boxlens.io.writers.label import Figure, Label, Turned
from boxlens.io.writers.labels import Export, Labels, tidy
from boxlens.io.writers.source_files import Part
from boxlens.io.writers.syntax import json_bytes

Record = dict[str, Any]
_VERSION = "6.3.1"
"""Of the LabelMe whose files these are modelled on."""
_TYPES = {"box": "rectangle", "rotated": "oriented_rectangle", "polygon": "polygon", "bitmap": "mask"}


def write(labels: Labels) -> Export:
    labels.require_pixels()
    paths, renamed = labels.file_names(".json", lambda photo: photo)
    files = {path: _document(labels, image, labels.on_image(image)) for image, path in paths.items()}
    return Export(files, [*labels.suffix_note(", so LabelMe will not find them. Add the photos."), *renamed])


def _document(labels: Labels, image: int, objects: list[Label]) -> bytes:
    width, height = map(round, size) if (size := labels.images[image].size) else (None, None)
    groups = count(1)
    content: Record = {
        "version": _VERSION,
        "flags": {},
        "shapes": [shape for label in objects for shape in _shapes(label, groups)],
        "imagePath": posixpath.basename(labels.photo_names[image].replace("\\", "/")),
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(content, indent=2, ensure_ascii=False).encode()


def _shapes(label: Label, groups: Iterator[int]) -> list[Record]:
    """The parts of one object share a group."""
    figures = label.figures()
    rest = {"group_id": next(groups) if len(figures) > 1 else None, "description": ""}
    flags = dict.fromkeys(label.marks, True)
    return [{"label": label.name, "mask": None} | _geometry(each) | rest | {"flags": flags} for each in figures]


def _geometry(figure: Figure) -> Record:
    points, more = np.reshape(figure.numbers, (-1, 2)).astype(float), {}
    if figure.pixels is not None:
        # The second point is the last pixel, not the edge beyond it.
        points[1] -= 1
        Image.fromarray(figure.pixels.astype(np.uint8)).save(stream := io.BytesIO(), "PNG")
        more = {"mask": base64.b64encode(stream.getvalue()).decode()}
    return {"points": [[tidy(x), tidy(y)] for x, y in points.tolist()], "shape_type": _TYPES[figure.kind], **more}


def _redraw(shape: Record, figure: Figure, label: Label) -> None:
    """X-AnyLabeling has its own name and an angle for a rotated box, and four points for an upright one. These stay."""
    kind, geometry = shape.get("shape_type"), _geometry(figure)
    if label.corners and kind in ("rotation", "oriented_rectangle"):
        geometry["shape_type"] = kind
        if "direction" in shape:
            geometry["direction"] = math.radians(Turned.of(label.corners).degrees)
    elif figure.kind == "box" and kind == "rectangle" and len(shape["points"]) == 4:
        geometry = _geometry(Figure("box", label.polygon()))
    shape |= ({"mask": None} if shape.get("mask") else {}) | geometry


class Editor(FileEditor):
    suffix = ".json"

    @classmethod
    def blank(cls, labels: Labels, image: int) -> bytes:
        return _document(labels, image, [])

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        self._content = json.loads(part.document.text)
        self._removed: set[int] = set()
        groups = (shape.get("group_id") for shape in self._content["shapes"] if isinstance(shape, dict))
        self._groups = count(max((group for group in groups if isinstance(group, int)), default=0) + 1)

    def _shapes(self, row: int) -> list[Record]:
        return [self._content["shapes"][number] for (number,) in self.records(row)]

    def rename(self, row: int, label: Label) -> None:
        for shape in self._shapes(row):
            shape["label"] = label.name

    def reshape(self, row: int, label: Label) -> None:
        shapes = self._shapes(row)
        figures = label.figures(at_most=len(shapes))
        for shape, figure in zip(shapes, figures, strict=False):
            _redraw(shape, figure, label)
        self._removed |= {number for (number,) in self.records(row)[len(figures) :]}

    def set_crowd(self, row: int, label: Label) -> None:
        for shape in self._shapes(row):
            holders = [each for each in (shape, shape.get("flags"), shape.get("attributes")) if isinstance(each, dict)]
            marks = [(holder, name) for holder in holders for name in holder if name.lower() in CROWD_NAMES]
            for holder, name in marks:
                holder[name] = label.crowd
            if not marks:
                shape["flags"] = (shape.get("flags") or {}) | {"iscrowd": label.crowd}

    def remove(self, row: int) -> None:
        self._removed |= {number for (number,) in self.records(row)}

    def add(self, label: Label) -> None:
        self._content["shapes"] += _shapes(label, self._groups)

    def content(self) -> bytes:
        kept = [shape for number, shape in enumerate(self._content["shapes"]) if number not in self._removed]
        return json_bytes(self._content | {"shapes": kept}, self.part.document.text)
