"""Sort a heap of dropped files into photos, labels and the predictions of each run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.errors import InputError
from boxlens.files import File, unzipped
from boxlens.formats.class_lists import may_be_class_list
from boxlens.formats.document import UnrecognisedError
from boxlens.formats.recognition import box_files, read_side
from boxlens.formats.side import FILE_AN_IMAGE, Side
from boxlens.photos import is_photo

LABELS, PREDICTIONS, BOTH, NEITHER = "Labels", "Predictions", "Labels and predictions", "Leave out"
_PREDICTION_WORDS = re.compile(r"pred|detect|result|output|(?<![a-z])dets?(?![a-z])", re.IGNORECASE)
_LABEL_WORDS = re.compile(r"truth|annot|label|(?<![a-z])gt(?![a-z])", re.IGNORECASE)
_SNIFFED = 5


@dataclass(frozen=True)
class _Kind:
    format: str | None
    scored: bool = False
    problem: str | None = None

    @property
    def file_an_image(self) -> bool:
        return self.format in FILE_AN_IMAGE


@dataclass(frozen=True, eq=False)
class Part:
    """Files that belong together: one that holds many images, or a folder with one for each."""

    name: str
    folder: str
    files: tuple[File, ...]
    role: str = LABELS
    problem: str | None = None


class Heap:
    def __init__(self, dropped: Sequence[File]) -> None:
        self.files = [inner for file in dropped for inner in _under_own_name(file)]
        self.photos = [file for file in self.files if is_photo(file)]
        boxes = box_files(self.files)
        self._lists = [file for file in set(self.files) - set(boxes) if may_be_class_list(file)]
        self._kinds = _kinds(boxes)
        unscored = [file.basename for file, kind in self._kinds.items() if not kind.scored]
        self._names_repeat = len(set(unscored)) < len(unscored)
        self.parts = _with_roles(list(self._split(boxes, _common_folder(boxes), is_top=True)), self._kinds)

    def _split(self, files: Sequence[File], folder: str, is_top: bool = False) -> Iterator[Part]:
        kinds = {self._kinds[file] for file in files}
        kind = next(iter(kinds), None)
        # Names that repeat among predictions but not among labels mean several runs.
        runs = kind and kind.scored and not self._names_repeat and len({f.basename for f in files}) < len(files)
        if kind and len(kinds) == 1 and kind.file_an_image and not is_top and not runs:
            yield Part(folder, folder, tuple(files))
            return
        below: dict[str, list[File]] = defaultdict(list)
        here: dict[_Kind, list[File]] = defaultdict(list)
        for file in files:
            child, nested, _ = _inside(file.name, folder).partition("/")
            if nested:
                below[posixpath.join(folder, child)].append(file)
            elif self._kinds[file].file_an_image:
                here[self._kinds[file]].append(file)
            else:
                yield Part(file.name, folder, (file,), problem=self._kinds[file].problem)
        for group in here.values():
            names = {file.stem_path for file in group}
            if len(group) == len(files) == 2 and len(names) == 2 and is_top and not group[0].name.count("/"):
                # One photo's two small files, neither with scores.
                yield from (Part(file.name, folder, (file,)) for file in group)
            else:
                yield Part(group[0].name + (f" and {len(group) - 1:,} more" if group[1:] else ""), folder, tuple(group))
        for child, group in below.items():
            yield from self._split(group, child)

    def side(self, name: str, parts: Sequence[Part]) -> Side:
        """With the class lists that lie among the parts' files, or else the nearest ones above them."""
        files = [file for part in parts for file in part.files]
        root = _common_folder(files)
        folders = {posixpath.dirname(file.name) for file in files}
        near = [f for f in self._lists if any(_holds(posixpath.dirname(f.name), folder) for folder in folders)]
        deepest = max((file.name.count("/") for file in near), default=0)
        lists = sorted((file for file in near if file.name.count("/") == deepest), key=lambda file: file.name)
        named = [replace(file, name=_inside(file.name, root)) for file in files]
        return Side(name, ", ".join(part.name for part in parts), (*named, *lists))

    def photos_beside(self, predictions: Sequence[Part]) -> list[File]:
        """Detectors save copies with boxes drawn on them next to their output, and those are not wanted."""
        outputs = [part.folder.removesuffix("/labels") for part in predictions if part.folder]
        return [p for p in self.photos if posixpath.dirname(p.name) not in outputs] or self.photos


def _under_own_name(file: File) -> list[File]:
    """A zip counts as a folder, so that two zips with the same names inside stay apart."""
    prefix = f"{file.name}/" if file.suffix == ".zip" else ""
    return [replace(inner, name=prefix + inner.name) for inner in unzipped([file])]


def _common_folder(files: Sequence[File]) -> str:
    return "/".join(posixpath.commonprefix([file.name.split("/")[:-1] for file in files]))


def _inside(name: str, folder: str) -> str:
    return name[len(folder) + 1 :] if folder else name


def _holds(folder: str, inner: str) -> bool:
    return not folder or f"{inner}/".startswith(f"{folder}/")


def _kind(file: File) -> _Kind | None:
    """None for a file without boxes, which could be either side's."""
    try:
        sheet = read_side(Side("pred", file.shown, (file,)))
    except UnrecognisedError as error:
        return _Kind(None, problem=str(error))
    except InputError:
        # Opening it will say what is wrong.
        return None if file.suffix == ".txt" else _Kind(None)
    if not len(sheet) and sheet.format in FILE_AN_IMAGE:
        return None
    # Open Images gives every label a confidence of 1.
    return _Kind(sheet.format, bool((np.isfinite(sheet.score) & ~np.isin(sheet.score, (0, 1))).any()))


def _kinds(files: Sequence[File]) -> dict[File, _Kind]:
    """A few files speak for a large folder. Loose files may have been picked from anywhere, so all are read."""
    folders: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        folders[posixpath.dirname(file.name), file.suffix].append(file)
    kinds: dict[File, _Kind] = {}
    for (folder, suffix), group in folders.items():
        own: dict[File, _Kind] = {}
        for file in group:
            if (
                folder
                and len(own) >= _SNIFFED
                and len(set(own.values())) == 1
                and next(iter(own.values())).file_an_image
            ):
                break
            if kind := _kind(file):
                own[file] = kind
        blank = _Kind({".txt": "txt", ".xml": "voc"}.get(suffix, "labelme"))
        usual = min((kind for kind in own.values() if kind.file_an_image), key=lambda kind: kind.scored, default=blank)
        kinds |= {file: own.get(file, usual) for file in group}
    return kinds


def _with_roles(parts: list[Part], kinds: dict[File, _Kind]) -> list[Part]:
    """Scores make predictions. Without any, names decide, and then the order."""
    usable = [part for part in parts if not part.problem]
    shared = len(_common_folder([file for part in usable for file in part.files]))
    predictions = [part for part in usable if kinds[part.files[0]].scored]
    predictions += [
        part
        for part in usable
        if _PREDICTION_WORDS.search(part.name[shared:]) and (not predictions or kinds[part.files[0]].format is None)
    ]
    if not predictions and len(usable) == 2:
        predictions = [part for part in usable if not _LABEL_WORDS.search(part.name[shared:])][-1:]

    def role(part: Part) -> str:
        if part.problem:
            return NEITHER
        if part not in predictions:
            return LABELS
        return BOTH if len(usable) == 1 and kinds[part.files[0]].format == "label-studio" else PREDICTIONS

    return [replace(part, role=role(part)) for part in parts]
