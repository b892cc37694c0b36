"""Collects what annotation tools draw: shapes with attributes, groups and tracks."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.table import object_column
from boxlens.io.left_out import Cause, left_out
from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.parsing.shapes import Shape, union
from boxlens.io.raw_annotations import AnnotationsBuilder, RawAnnotations, clean_name, is_set

_NO_CORNERS = (np.nan,) * 8
_FLAG_NAMES = CROWD_NAMES | {"difficult"}


class ShapeBuilder(AnnotationsBuilder):
    """With `as_released`, groups and attributes mean nothing; see `AnnotationSource.as_released`."""

    def __init__(self, format_name: str, as_released: bool = False, keeps_records: bool = False) -> None:
        super().__init__(format_name)
        self.as_released = as_released
        self._records: dict[int, list[tuple[int, ...]]] | None = defaultdict(list) if keeps_records else None
        self._shapes: dict[int, Shape] = {}
        self._tracks: dict[int, int] = {}
        self._crowds: list[int] = []
        self._difficult: list[int] = []
        self._groups: dict[Hashable, int] = {}
        self._left_out: dict[Cause, tuple[Counter[str], str]] = {}

    def add_shape(
        self,
        image: int,
        class_name: str,
        shape: Shape,
        place: str,
        score: float = np.nan,
        difficult: bool = False,
        fields: Mapping[str, object] | None = None,
        track: int = -1,
        group: Hashable = None,
        record: tuple[int, ...] = (),
    ) -> None:
        """Like `add`. Shapes with one image, class and `group` become one object, with the first one's fields."""
        if not class_name.isalnum() and not clean_name(class_name):
            self.unreadable(InputError(f"{place}: expected a class, found none."))
            return
        row = new_row = len(self._rows)
        if group is not None and not self.as_released:
            row = self._groups.setdefault((image, clean_name(class_name), group), new_row)
        if self._records is not None:
            self._records[row].append(record)
        if row == new_row:
            self.add(image, class_name, shape.box, place, score, difficult, fields)
            if shape.corners or shape.mask:
                self._shapes[row] = shape
            if track >= 0:
                self._tracks[row] = track
        else:
            _, _, box, first_place, first_score, is_difficult = self._rows[row]
            whole = self._shapes[row] = union(self._shapes.get(row) or Shape(box), shape)
            best = float(np.fmax(score, first_score))
            self._rows[row] = image, class_name, whole.box, first_place, best, difficult or is_difficult
        for name in fields if fields and not self.as_released else ():
            if name.lower() in _FLAG_NAMES and fields and is_set(fields[name]):
                (self._crowds if name.lower() in CROWD_NAMES else self._difficult).append(row)

    def leave_out(self, kind: str, place: str, cause: Cause = "without a box") -> None:
        self._left_out.setdefault(cause, (Counter(), place))[0][kind] += 1

    def unreadable(self, error: InputError) -> None:
        """Leaves out a shape. The error's text starts with its place."""
        self.leave_out("", str(error), "that cannot be read")

    def finish(self, shown: str) -> RawAnnotations:
        raw = super().finish(shown)
        if self._crowds or self._difficult:
            raw.crowd[self._crowds] = raw.difficult[self._difficult] = True
        if self._shapes:
            shapes = [self._shapes.get(row) for row in range(len(raw))]
            if any(shape.corners for shape in self._shapes.values()):
                corners = [(shape and shape.corners) or _NO_CORNERS for shape in shapes]
                raw = replace(raw, corners=np.array(corners, float).reshape(-1, 4, 2))
            if any(shape.mask for shape in self._shapes.values()):
                raw = replace(raw, mask=object_column([shape and shape.mask for shape in shapes]))
        if self._records is not None:
            raw = replace(raw, records=object_column([*self._records.values()]))
        if self._tracks:
            raw = replace(raw, track=np.array([self._tracks.get(row, -1) for row in range(len(raw))], np.intp))
        notices = tuple(left_out(shown, cause, *found) for cause, found in self._left_out.items())
        return replace(raw, notices=notices) if notices else raw
