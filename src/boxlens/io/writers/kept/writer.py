"""Choose between a source's own records and new ones, and say what the choice loses."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.core.wording import listed
from boxlens.io.loading import Run
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.reading import class_list_of, read_source
from boxlens.io.readers.registry import format_of, recognise
from boxlens.io.writers.kept.changes import Changes
from boxlens.io.writers.kept.coco_records import CocoRecords, ids_of_labels
from boxlens.io.writers.kept.table_rows import TableRows
from boxlens.io.writers.predictions import coco_results, csv_results, obstacle

_MOST_FIELDS = 12


def class_notes(settings: Settings) -> Iterator[str]:
    """What the class settings mean for a file of kept boxes."""
    if settings.class_map:
        yield "The class map decides which boxes suppress each other, but each is written under its own class."
    if settings.classes:
        yield f"Only the judged classes are written: {listed(settings.classes)}."


class KeptWriter:
    """Writes some of a run's predictions as "coco" or "csv".

    A run holds only boxes, so its files are read again. Raises `InputError` if they have changed since it was opened.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.require_unchanged()
        class_list = class_list_of(run.gt)
        self._raw = raw = read_source(run.pred, class_list.keypoints if class_list else None)
        self._records: CocoRecords | TableRows | None = None
        if raw.format == "coco":
            self._records = CocoRecords(run, self._documents())
        elif raw.format == "csv":
            self._records = TableRows(run, raw, self._documents())
        self.require_unchanged()

    @property
    def nearest_format(self) -> str:
        return "coco" if self._raw.format == "coco" else "csv"

    def obstacle(self, format_name: str) -> str | None:
        """Why this format cannot hold the predictions truly, if it cannot."""
        return obstacle(self.run.data, can_hold_fractions=format_name == "csv")

    def write(self, format_name: str, boxes: Boxes, setting: Suppression) -> bytes:
        """`boxes` are those that `setting` keeps, with their scores after it."""
        if problem := self.obstacle(format_name):
            raise InputError(problem)
        boxes = self._with_own_classes(boxes)
        run, raw, records = self.run, self._raw, self._own_records(format_name)
        if isinstance(records, CocoRecords):
            return records.write(Changes(run, raw, boxes))
        if isinstance(records, TableRows):
            return records.write(Changes(run, raw, boxes), str(setting))
        if format_name == "coco":
            return coco_results(run.data, boxes, run.class_ids, ids_of_labels(run), raw.has_scores, str(setting))
        return csv_results(run.data, boxes, raw.has_scores, str(setting))

    def _with_own_classes(self, boxes: Boxes) -> Boxes:
        """Undoes a class map, whose names the file's class list does not have."""
        loaded = self.run.data.pred
        by_row = np.argsort(loaded.row)
        return replace(
            boxes, class_index=loaded.class_index[by_row[np.searchsorted(loaded.row, boxes.row, sorter=by_row)]]
        )

    def notes(self, format_name: str, setting: Suppression) -> Iterator[str]:
        """What the input has, and the file will not."""
        records, only = (
            self._own_records(format_name),
            f"Only images, classes, {self._shapes(format_name)} and scores are written.",
        )
        if isinstance(records, CocoRecords):
            yield from records.notes()
        elif not records and self._records:
            if fields := self._records.further_fields:
                yield f"{only} These are left out: {listed(fields, _MOST_FIELDS)}. {self._way_to_keep(format_name)}"
        elif not records and self._raw.format == "yolo" and (self._raw.has_keypoints or self._raw.track is not None):
            yield f"{only} The keypoints or track ids in the source are left out."
        elif not records and format_of(self._raw).not_kept:
            yield f"{only} Any {format_of(self._raw).not_kept} in the source are left out."
        if format_name == "csv" and not self._records and self._raw.mask is not None:
            yield "A table cannot hold masks, so only the boxes round them are written. JSON output keeps them."
        if setting.method.decay and len(self._raw) and not self._raw.has_scores:
            yield "The predictions have no scores, so the file does not show which ones Soft-NMS would lower."

    def _shapes(self, format_name: str) -> str:
        return "boxes, masks" if format_name == "coco" and self._raw.mask is not None else "boxes"

    def _way_to_keep(self, format_name: str) -> str:
        if format_name == self._raw.format:
            return "Tables that all have the same columns keep them."
        return f"{'JSON' if self._raw.format == 'coco' else 'CSV'} output keeps them."

    def _own_records(self, format_name: str) -> CocoRecords | TableRows | None:
        fits = not isinstance(self._records, TableRows) or self._records.fit_one_table
        return self._records if format_name == self._raw.format and fits else None

    def _documents(self) -> list[Document]:
        """The files that gave the rows, in their order."""
        files, found = box_files(self.run.pred.files), []
        for document in map(Document, files):
            with suppress(UnrecognisedError):
                if len(files) == 1 or recognise(document, self.run.pred) is format_of(self._raw):
                    found.append(document)
        return found

    def require_unchanged(self) -> None:
        run = self.run
        if any(file.stamp() != run.stamps[file] for file in box_files(run.pred.files) if file in run.stamps):
            raise InputError(f"{run.pred.shown}: has changed since it was opened. Open it again.")
