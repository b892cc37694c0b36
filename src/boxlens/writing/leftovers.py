"""What an earlier run left in an output folder, and this run would not replace."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.wording import listed, number_of
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.splits import split_in
from boxlens.io.readers.companions import is_companion
from boxlens.io.readers.registry import recognise
from boxlens.writing.inputs import Inputs, file_id
from boxlens.writing.outputs import Outputs
from boxlens.writing.own_files import picture_metadata

# Where the formats that `convert` writes put their files.
_LABEL_FOLDERS = {"labels": ".txt", "Annotations": ".xml", "labelTxt": ".txt"}
_LABEL_FILES = ("labels.json", "labels.csv", "annotations.xml", "tasks.json", "data.yaml", "classes.txt")


def remove_earlier_pictures(outputs: Outputs, folder: Path, names: Collection[str]) -> int:
    """Removes, with the other changes, what an earlier `draw` put into this folder. Returns how many.

    A picture holds the name that it was written under. Under any other, someone has chosen to keep it, or it belongs
    to a folder further in. Those of the first release hold no name, so only --overwrite removes them.
    """
    earlier, doubtful = [], []
    written_folders = {folder, *((folder / name).parent for name in names)}
    for path in _not_among(folder, names, _files_under(folder, ".png")):
        if path.is_symlink() or (metadata := picture_metadata(path)) is None:
            continue
        if metadata.get("Title") == path.relative_to(folder).as_posix():
            earlier.append(path)
        elif "Software" not in metadata and path.parent in written_folders:
            doubtful.append(path)
    if doubtful and not outputs.overwrite:
        raise InputError(
            f"{folder}: holds {number_of(len(doubtful), 'picture')} of an earlier run that this one would not replace "
            f"({_listed(folder, doubtful)}). Write to another folder, or add --overwrite to remove them."
        )
    for path in (*earlier, *doubtful):
        outputs.remove(path)
    return len(earlier) + len(doubtful)


def require_no_other_labels(inputs: Inputs, folder: Path, names: Collection[str]) -> None:
    """Other label files would be read as a part of the new ones. They may hold someone's work, so none is removed."""
    own_folders = {(_label_folder(name), Path(name).suffix) for name in names if "/" in name}
    among = [path for inner, suffix in own_folders for path in _files_under(folder / inner, suffix)]
    beside = [path for inner, suffix in _LABEL_FOLDERS.items() for path in _files_under(folder / inner, suffix)]
    split_folders = [inner for inner in folder.glob("[!.]*/labels") if split_in(inner.parent.name)]
    beside += [path for inner in split_folders for path in _files_under(inner, ".txt")]
    beside += [folder / name for name in _LABEL_FILES if (folder / name).is_file()]
    for suffix in {Path(name).suffix for name in names if _lies_loose(name)} & {".json", ".xml", ".txt"}:
        beside += filter(_holds_labels, _not_among(folder, names, list(folder.glob(f"[!.]*{suffix}"))))
    # The source may lie beside its conversion, as when labels/ is added to a data set.
    found = {*among, *(path for path in beside if not inputs.holds(file_id(path)))}
    others = [path for path in _not_among(folder, names, sorted(found)) if not _is_note(folder, path)]
    if others:
        raise InputError(
            f"{folder}: holds {number_of(len(others), 'other label file')} ({_listed(folder, others)}), which would be "
            "mixed with the new ones. Write to another folder, or move the old files away first."
        )


def _lies_loose(name: str) -> bool:
    """Whether this is a label file with no folder of its format round it, as those of LabelMe and plain text are."""
    return name not in ("classes.txt", "labelmap.txt") and {*name.split("/")}.isdisjoint({*_LABEL_FOLDERS, "ImageSets"})


def _label_folder(name: str) -> str:
    """As labels, Annotations or train/labels."""
    folders = name.split("/")[:-1]
    return "/".join(folders[: next((end for end, inner in enumerate(folders, 1) if inner in _LABEL_FOLDERS), 1)])


def _files_under(folder: Path, suffix: str) -> list[Path]:
    found = []
    for parent, inner, names in os.walk(folder):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if name.lower().endswith(suffix) and name[0] != "."]
    return [path for path in found if path.is_file()]


def _not_among(folder: Path, names: Collection[str], paths: list[Path]) -> Iterator[Path]:
    """The paths that writing `names` leaves as they are. The disk decides whether A.txt is a.txt."""
    written = {name.casefold(): name for name in names}
    for path in paths:
        name = written.get(path.relative_to(folder).as_posix().casefold())
        if name is None or file_id(folder / name) != file_id(path):
            yield path


def _holds_labels(path: Path) -> bool:
    try:
        return not is_companion(file := File.on_disk(path)) and bool(recognise(Document(file)))
    except InputError:
        return False


def _is_note(folder: Path, path: Path) -> bool:
    """Such as labels/README.txt, which readers pass over."""
    return path.parent != folder and is_companion(File.on_disk(path))


def _listed(folder: Path, paths: list[Path]) -> str:
    return listed(path.relative_to(folder).as_posix() for path in paths)
