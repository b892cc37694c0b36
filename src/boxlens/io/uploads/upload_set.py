"""Sort uploaded files into photos, labels and the predictions of each run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.files import unzipped
from boxlens.io.model_files import PYTORCH_ADVICE, PYTORCH_SUFFIXES, models_among
from boxlens.io.parsing.class_lists import may_be_class_list
from boxlens.io.parsing.parquet import photos_inside
from boxlens.io.photos import is_photo
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.registry import UNSUPPORTED_SUFFIXES
from boxlens.io.source import AnnotationSource, Lister
from boxlens.io.uploads.probe import FileProbe, looks_like_metadata, probe_files

LABELS, PREDICTIONS, BOTH, NEITHER = "Labels", "Predictions", "Labels and predictions", "Leave out"
SECOND, METADATA = "Other labels", "Image fields"
ROLES = (LABELS, PREDICTIONS, SECOND, BOTH, METADATA, NEITHER)
_UNUSABLE = UNSUPPORTED_SUFFIXES | dict.fromkeys(PYTORCH_SUFFIXES, PYTORCH_ADVICE)
_PREDICTION_WORDS = re.compile(r"pred|detect|result|output|(?<![a-z])dets?(?![a-z])", re.IGNORECASE)
_LABEL_WORDS = re.compile(r"truth|annot|label|(?<![a-z])(gt|train|val|valid|test)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FileGroup:
    """Files that belong together: one that holds many images, or a folder with one for each."""

    name: str
    folder: str
    files: tuple[File, ...]
    role: str = LABELS
    """What the group is used for, as the user sees it: one of `ROLES`."""
    problem: str | None = None


class UploadSet:
    """Uploaded files, unzipped and sorted into `photos`, `models` and `parts`: groups of files with a guessed role.

    Files that were picked on disk come with a `lister`, which gives `dropped` again.
    """

    def __init__(self, dropped: Sequence[File], lister: Lister | None = None) -> None:
        self._lister = lister
        self.files = [inner for file in dropped for inner in _under_own_name(file)]
        self.photos = [file for file in self.files if is_photo(file)] or photos_inside(self.files)
        self.models = models_among(self.files)
        of_models = {file for model in self.models for file in model.files}
        others = [file for file in self.files if file not in of_models]
        boxes = box_files([file for file in others if file.suffix not in _UNUSABLE])
        self.class_lists = [file for file in set(self.files) - set(boxes) if may_be_class_list(file)]
        self._probes = probe_files(boxes)
        table = next((file for file in boxes if looks_like_metadata(file, self._probes[file])), None)
        boxes = [file for file in boxes if file is not table]
        folder = _common_folder(boxes)
        if self._are_of_one_photo(boxes, folder):
            self._probes = probe_files(boxes, apart=True)
            parts = [FileGroup(file.name, folder, (file,)) for file in boxes]
        else:
            parts = list(self._parts_in(folder, boxes))
        self.parts = [*_with_roles(parts, self._probes), *_unsupported_parts(others, bool(boxes or self.models))]
        self.parts += [FileGroup(table.name, "", (table,), METADATA)] if table else []

    def source(self, role: str, parts: Sequence[FileGroup]) -> AnnotationSource:
        """One source from these groups, with the class lists among their files, or else the nearest ones above.

        Args:
            role: "gt" or "pred".
            parts: The groups to read together.
        """
        files = [file for part in parts for file in part.files]
        root = _common_folder(files)
        folders = {posixpath.dirname(file.name) for file in files}
        near = [f for f in self.class_lists if any(_holds(posixpath.dirname(f.name), folder) for folder in folders)]
        deepest = max((file.name.count("/") for file in near), default=0)
        lists = sorted((file for file in near if file.name.count("/") == deepest), key=lambda file: file.name)
        named = [replace(file, name=_inside(file.name, root)) for file in files]
        shown = ", ".join(part.name for part in parts)
        lister = partial(_files_again, self._lister, role, parts) if self._lister else None
        return AnnotationSource(role, shown, (*named, *lists), is_shared=True, lister=lister)

    def photo_listers(self, predictions: Sequence[FileGroup]) -> tuple[Lister, ...]:
        """What gives `photos_beside` again, for files on disk."""
        return (partial(_photos_again, self._lister, predictions),) if self._lister else ()

    def photos_beside(self, predictions: Sequence[FileGroup]) -> list[File]:
        """The photos outside the predictions' folders, or all photos if there are no others.

        Detectors save crops, and copies with boxes drawn on them, next to their output. Those are not wanted.
        """
        outputs = [part.folder.removesuffix("/labels") for part in predictions if part.folder]
        elsewhere = [photo for photo in self.photos if not any(_holds(folder, photo.name) for folder in outputs)]
        return elsewhere or self.photos

    def _are_of_one_photo(self, files: Sequence[File], folder: str) -> bool:
        """Whether these are one photo's labels and predictions, in one folder and under any names."""
        side_by_side = all(self._probes[file].one_image and posixpath.dirname(file.name) == folder for file in files)
        if not side_by_side or len(self.photos) > 1:
            return False
        if len(files) == 2:
            return len(self.photos) == 1 or not folder
        return sum(not self._probes[file].scored for file in files) == 1

    def _parts_in(self, folder: str, files: Sequence[File]) -> Iterator[FileGroup]:
        below: dict[str, list[File]] = defaultdict(list)
        here: dict[FileProbe, list[File]] = defaultdict(list)
        for file in files:
            child, nested, _ = _inside(file.name, folder).partition("/")
            if nested:
                below[posixpath.join(folder, child)].append(file)
            elif (probe := self._probes[file]).one_image or (probe.format and probe.format.file_per_class):
                here[probe].append(file)
            else:
                yield FileGroup(file.name, folder, (file,), problem=self._probes[file].problem)
        for probe, group in here.items():
            is_whole_folder = bool(folder) and len(group) == len(files) > 1 and not probe.one_image
            yield FileGroup(folder if is_whole_folder else _first_and_more(group), folder, tuple(group))
        for child, group in below.items():
            yield from (
                [FileGroup(child, child, tuple(group))] if self._is_one_set(group) else self._parts_in(child, group)
            )

    def _is_one_set(self, files: Sequence[File]) -> bool:
        """Whether a folder's files, with those of its subfolders, are one set of labels or one run."""
        probe, *others = {self._probes[file] for file in files}
        if others or not probe.one_image:
            return False
        if not probe.scored or not _names_repeat(files):
            return True
        # Names that repeat among predictions but not among labels mean several runs.
        return _names_repeat([file for file, probe in self._probes.items() if probe.one_image and not probe.scored])


def _files_again(lister: Lister, role: str, before: Sequence[FileGroup]) -> Sequence[File]:
    """Those of the groups that have the name or a file of an earlier one. A new run beside them is another group."""
    now, names = UploadSet(lister()), {part.name for part in before}
    files = {file.name for part in before for file in part.files}
    parts = [part for part in now.parts if part.name in names or any(file.name in files for file in part.files)]
    if not parts:
        raise InputError(f"{before[0].name}: no such file or folder.")
    return now.source(role, parts).files


def _photos_again(lister: Lister, predictions: Sequence[FileGroup]) -> Sequence[File]:
    return UploadSet(lister()).photos_beside(predictions)


def _under_own_name(file: File) -> list[File]:
    """A zip counts as a folder, so that two zips with the same names inside stay apart."""
    prefix = f"{file.name}/" if file.suffix == ".zip" else ""
    return [replace(inner, name=prefix + inner.name) for inner in unzipped([file])]


def _names_repeat(files: Sequence[File]) -> bool:
    return len({file.basename for file in files}) < len(files)


def _first_and_more(files: Sequence[File]) -> str:
    return files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _common_folder(files: Sequence[File]) -> str:
    return "/".join(posixpath.commonprefix([file.name.split("/")[:-1] for file in files]))


def _inside(name: str, folder: str) -> str:
    return name[len(folder) + 1 :] if folder else name


def _holds(folder: str, inner: str) -> bool:
    return not folder or f"{inner}/".startswith(f"{folder}/")


def _unsupported_parts(files: Sequence[File], has_others: bool) -> Iterator[FileGroup]:
    """Groups for files that cannot be opened, with advice, so that a spreadsheet is not silently skipped."""
    # Checkpoints lie about in most folders of results, and matter only if there is nothing else.
    for suffix, advice in (UNSUPPORTED_SUFFIXES if has_others else _UNUSABLE).items():
        if unsupported := tuple(file for file in files if file.suffix == suffix):
            yield FileGroup(_first_and_more(unsupported), "", unsupported, NEITHER, f"{unsupported[0].shown}: {advice}")


def _with_roles(parts: list[FileGroup], probes: dict[File, FileProbe]) -> list[FileGroup]:
    usable = {part: probes[part.files[0]] for part in parts if not part.problem}
    roles = dict.fromkeys(usable, LABELS) | dict.fromkeys(_predictions(usable), PREDICTIONS)
    # An export that has scores may hold the labels too.
    exports = [part for part, probe in usable.items() if probe.format and probe.format.holds_both_roles]
    if exports and LABELS not in roles.values():
        roles[exports[0]] = BOTH
    return [replace(part, role=roles.get(part, NEITHER)) for part in parts]


def _predictions(parts: dict[FileGroup, FileProbe]) -> list[FileGroup]:
    """The groups that hold predictions: those with scores. Without scores, names decide, and then the order."""
    shared = len(_common_folder([file for part in parts for file in part.files]))
    scored = [part for part, probe in parts.items() if probe.scored]
    rest = [part for part in parts if part not in scored]
    named = [part for part in rest if _PREDICTION_WORDS.search(part.name[shared:])]
    # Data sets have names such as "Fruit detection" too, so names must leave at least one group as labels.
    if len(named) < len(rest) or (len(parts) == 1 and not scored):
        scored += named
    if scored or len(parts) != 2:
        return scored
    unnamed = [part for part in rest if not _LABEL_WORDS.search(part.name[shared:])]
    return sorted(unnamed, key=lambda part: parts[part].format is None)[-1:]
