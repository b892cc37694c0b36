"""Where kept boxes differ from their records: by Soft-NMS's lower score, or by a repair made in reading them."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.boxes import Boxes
from boxlens.core.geometry import Convention, from_xyxy, to_xyxy
from boxlens.core.masks import Segmentation
from boxlens.io.loading import Run
from boxlens.io.pairing.classes import ids_of, spelling_key
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.writers.label import shape_of
from boxlens.io.writers.predictions import corner_cells


class Changes:
    """Each method gives new values by the row of the input, for only those records that need one.

    With them, the written file means the same without the `--pred-fix` flags that the input was read with.

    Args:
        run: What was read.
        raw: Its predictions as their files wrote them.
        boxes: Some of its predictions, with their scores after suppression.
    """

    def __init__(self, run: Run, raw: RawAnnotations, boxes: Boxes) -> None:
        self._run, self._raw, self._boxes = run, raw, boxes

    def scores(self) -> dict[int, float]:
        boxes = self._boxes
        score, written = boxes.score, self._raw.score[boxes.row]
        if self._run.data.scores_were_percent and "percent" not in self._run.given["pred"].fixes:
            # Percentages that were recognised unasked will be recognised again.
            score = np.where(score == np.round(written / 100, 12), written, score * 100)
        differs = (score != written) & self._raw.has_scores
        return dict(zip(boxes.row[differs].tolist(), score[differs].tolist(), strict=True))

    @cached_property
    def _units(self) -> Floats:
        """`(N, 2)`: the pixels in one unit of the file."""
        in_fractions = self._raw.fractions and "pixels" not in self._run.pred.fixes
        units = [
            image.size if image.size and (in_fractions or image.size_is_assumed) else (1, 1)
            for image in self._run.data.images
        ]
        return np.array(units, float)[self._boxes.image]

    def shapes(self, rows: Collection[int]) -> dict[int, tuple[list[float] | None, Segmentation | None]]:
        """The corners and the mask of each of `rows`."""
        return {
            row: shape_of(self._boxes, index)[1:] for index, row in enumerate(self._boxes.row.tolist()) if row in rows
        }

    def corner_cells(self) -> dict[int, str]:
        """Of every record, in the file's own unit, if any is rotated."""
        cells = [] if self._boxes.corners is None else corner_cells(self._boxes, self._units[:, None])
        return dict(zip(self._boxes.row.tolist(), cells, strict=False))

    def boxes(self, convention: Convention) -> dict[int, list[float]]:
        """The four numbers in `convention`, and in the file's own unit."""
        boxes = self._boxes
        corners: Floats = boxes.xyxy / np.tile(self._units, 2)
        differs = (np.abs(corners - to_xyxy(self._raw.numbers[boxes.row], convention)) > 1e-8).any(axis=1)
        return dict(zip(boxes.row[differs].tolist(), from_xyxy(corners[differs], convention).tolist(), strict=True))

    def classes(self) -> dict[int, str]:
        """The id or the name, in the class list that the file is read with."""
        raw, boxes, names = self._raw, self._boxes, self._raw.names or self._run.class_list
        pairs = list(zip(raw.class_index[boxes.row].tolist(), boxes.class_index.tolist(), strict=True))
        new = {pair: self._new_class(raw.classes[pair[0]], self._run.data.classes[pair[1]], names) for pair in {*pairs}}
        return {row: key for row, pair in zip(boxes.row.tolist(), pairs, strict=True) if (key := new[pair])}

    def _new_class(self, written: str, class_name: str, names: Mapping[str, str]) -> str | None:
        number = ids_of([written])
        key = str(number[0]) if number else written
        may_be_name = self._raw.class_kind != "ids"
        if class_name in (names.get(key, key), f"id {key}") or (may_be_name and class_name == written):
            return None
        is_forced = "fold-names" in (*self._run.gt.fixes, *self._run.pred.fixes)
        if not is_forced and spelling_key(names.get(key, key)) == spelling_key(class_name):
            return None
        if not number and key not in names:
            return class_name
        listed = next((key for key, name in names.items() if name == class_name), None)
        # A class that only the labels' list spells this way keeps its id.
        return listed or (class_name.removeprefix("id ") if ids_of([class_name.removeprefix("id ")]) else None)

    def images(self) -> dict[int, int]:
        """Every record's image, as an index into the run's images."""
        return dict(zip(self._boxes.row.tolist(), self._boxes.image.tolist(), strict=True))
