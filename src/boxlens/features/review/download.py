"""The corrected labels, made from the source files as they are now, so that edits made meanwhile are kept."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.features.review.corrections import corrected_labels
from boxlens.features.review.decision_log import DecisionLog
from boxlens.features.review.task import ReviewTask
from boxlens.io.files import files_at
from boxlens.io.loading import Run, open_run
from boxlens.io.photos import is_photo
from boxlens.io.readers.registry import format_of
from boxlens.io.writers.labels import Export
from boxlens.io.writers.registry import WRITERS, as_new_files, export
from boxlens.io.writers.source_files import SourceChangedError, has_changed


@dataclass(frozen=True)
class Download:
    log: DecisionLog
    """The decisions, placed on the labels that are written."""
    has_changed: bool = False
    """The source files were edited after they were opened, and those edits are included."""
    unreadable: str | None = None
    """Why the source files could not be read again. The labels are then written as they were opened."""

    def export(self, format_name: str, boxes_only: bool = False) -> Export:
        labels = corrected_labels(self.log)
        try:
            return export(labels, format_name, boxes_only)
        except SourceChangedError:
            if not self.unreadable:
                raise
        return as_new_files(labels, format_name, boxes_only)


class SourceWatcher:
    """Reads a task's labels again whenever their files on disk have changed."""

    def __init__(self, task: ReviewTask) -> None:
        self._task, self._run = task, task.first_run
        self._stamps = {_key(file): self._run.stamps[file] for file in self._run.gt.files if not is_photo(file)}
        self._current = task

    def download(self, log: DecisionLog) -> Download:
        try:
            task = self._read_again()
        except InputError as error:
            return Download(log, unreadable=str(error))
        return Download(log) if task is self._task else Download(log.on(task), has_changed=True)

    def _read_again(self) -> ReviewTask:
        run = self._run
        files = _listed_again(run.gt.files, format_of(run.gt_raw).file_per_image, run)
        stamps: dict[object, object] = {_key(file): file.stamp() for file in files if not is_photo(file)}
        # Files are written in place, so an edit that kept a file's size and date must be noticed too.
        is_written_in_place = (writer := WRITERS.get(run.gt_raw.format)) and writer.editor and any(stamps.values())
        if stamps != self._stamps or (is_written_in_place and has_changed(self._current.labels)):
            gt = replace(run.gt, files=files)
            pred = replace(run.pred, files=_listed_again(run.pred.files, False, run))
            self._current = self._task.of_run(open_run(gt, pred, _listed_again(run.photos, True, run)))
            self._stamps = stamps
        return self._current


def _key(file: File) -> object:
    return file.listed_in or file.path or file


def _listed_again(files: Sequence[File], with_new: bool, run: Run) -> tuple[File, ...]:
    """Without the files that have left their folder or zip, and `with_new` ones of the same kind beside them."""
    found = [file for file in files if not file.listed_in]
    opened = {file.listed_in: file for file in files if file.listed_in}
    kinds = {_kind(*place): file for place, file in opened.items()} if with_new else {}
    predictions = {file.listed_in for file in run.pred.files}
    for container in dict.fromkeys(container for container, _ in opened):
        for file in files_at(container):
            place = container, file.name
            if before := opened.get(place):
                found.append(replace(file, name=before.name, shown=before.shown))
            elif (sibling := kinds.get(_kind(*place))) and place not in predictions and not _is_link(file):
                name, shown = (text.removesuffix(sibling.basename) for text in (sibling.name, sibling.shown))
                found.append(replace(file, name=name + file.basename, shown=shown + file.basename))
    return tuple(sorted(found, key=lambda file: file.name))


def _kind(container: Path, name: str) -> tuple[Path, str, str]:
    return container, posixpath.dirname(name), posixpath.splitext(name)[1].lower()


def _is_link(file: File) -> bool:
    """The Data page reads nothing outside its folder, and a new link could lead there."""
    return bool(file.path and file.path.is_symlink())
