"""Read a side's files, in whichever format they turn out to be, as one sheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from boxlens.core.dataset import Fix, Notice
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.core.wording import counted, listed
from boxlens.io.parsing.class_lists import ClassList, find_class_list, read_class_list
from boxlens.io.parsing.companions import box_files, class_list_files
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.lines import Lines
from boxlens.io.parsing.numbers import look_like_fractions
from boxlens.io.raw_annotations import Sheet, SheetBuilder, joined
from boxlens.io.readers import coco, cvat, in_memory, label_studio, labelme, table, text, voc, yolo
from boxlens.io.readers.registry import LINES, format_of
from boxlens.io.source import FILE_AN_IMAGE, FORMATS, Side

Progress = Callable[[float], None]

_READERS = {
    "coco": coco.read,
    "voc": voc.read,
    "cvat": cvat.read,
    "label-studio": label_studio.read,
    "labelme": labelme.read,
    "csv": table.read,
}


def class_list_of(side: Side) -> ClassList | None:
    if isinstance(side.names, Mapping):
        return ClassList(side.names)
    if side.names:
        return read_class_list(side.names)
    return find_class_list(class_list_files(side.files), side.flag("names"))


def read_side(side: Side, keypoints: tuple[int, int] | None = None, progress: Progress = lambda share: None) -> Sheet:
    """`keypoints` comes from the labels' class list, for pose predictions that have none of their own."""
    class_list = class_list_of(side)
    if side.as_labels:
        return _as_second_set(side, progress)
    if side.arrays is not None:
        sheet = in_memory.read(side)
    else:
        sheet = _read_files(side, (class_list and class_list.keypoints) or keypoints, progress)
    # A COCO file's own categories outrank a list that merely lies beside it.
    if class_list and (side.names or not sheet.names):
        sheet = replace(sheet, names=class_list.names)
    return sheet


def _as_second_set(side: Side, progress: Progress) -> Sheet:
    """Read as labels are, but with questions and fixes that go to this side."""
    try:
        sheet = read_side(replace(side, name="gt", as_labels=False), None, progress)
    except AmbiguousInputError as error:
        error.side = side.name
        raise
    notices = (replace(n, fix=replace(n.fix, sides=(side.name,))) if n.fix else n for n in sheet.notices)
    return replace(sheet, has_scores=False, notices=tuple(notices))


def _read_files(side: Side, keypoints: tuple[int, int] | None, progress: Progress) -> Sheet:
    files = box_files(side.files)
    if not side.files and side.name == "pred":
        notice = Notice(f"{side.source} is empty, so there are no predictions.")
        return replace(SheetBuilder("txt").finish(side.source), notices=(notice,))
    wanted = LINES if side.format == "yolo" else side.format
    sheets: dict[str, list[Sheet]] = {}
    line_files: list[Document] = []
    unknown: dict[str, UnrecognisedError] = {}
    for number, file in enumerate(files):
        progress(number / len(files))
        document = Document(file)
        try:
            found = wanted if wanted and len(files) == 1 else format_of(document)
            if wanted not in (found, None):
                continue
            if found == LINES:
                line_files.append(document)
            else:
                sheet = _in_its_folder(_READERS[found](document, side), file, files)
                sheets.setdefault(found, []).append(sheet)
        except UnrecognisedError as error:
            unknown[file.name] = error
    if line_files:
        sheet = _read_lines(Lines(line_files), side, keypoints)
        sheets[sheet.format] = [sheet]
    sheet = _one_format(side, sheets, unknown)
    if len(files) == 1 and sheet.format in FILE_AN_IMAGE:
        sheet = replace(sheet, anonymous=True)
    return _with_units(sheet, side)


def coco_parts(side: Side) -> Iterator[tuple[Document, Sheet]]:
    """The side's COCO files, each with the rows that it gives to the whole."""
    files = box_files(side.files)
    for document in map(Document, files):
        with suppress(UnrecognisedError):
            if len(files) == 1 or format_of(document) == "coco":
                yield document, _in_its_folder(coco.read(document, side), document.file, files)


def _read_lines(lines: Lines, side: Side, keypoints: tuple[int, int] | None) -> Sheet:
    is_yolo = side.format == "yolo" if side.format else yolo.looks_like_yolo(lines)
    return yolo.read(lines, side, keypoints) if is_yolo else text.read(lines, side)


def _one_format(side: Side, sheets: dict[str, list[Sheet]], unknown: dict[str, UnrecognisedError]) -> Sheet:
    if not sheets:
        expected = FORMATS[side.format] if side.format else ", ".join(FORMATS.values())
        raise next(iter(unknown.values()), InputError(f"{side.source}: holds no {side.noun}; expected {expected}."))
    if len(sheets) > 1:
        raise AmbiguousInputError(
            f"{side.source}: holds both {' and '.join(FORMATS[kind] for kind in sheets)}.",
            f"Choose with {side.flag('format')} {' or '.join(sheets)}.",
            side.name,
            [(FORMATS[kind], {"format": kind}) for kind in sheets],
        )
    sheet = joined(next(iter(sheets.values())), side.source)
    if not unknown:
        return sheet
    notice = Notice(f"{side.source}: skipped {counted(len(unknown), 'file')} of no known format ({listed(unknown)}).")
    return replace(sheet, notices=(*sheet.notices, notice))


def _in_its_folder(sheet: Sheet, file: File, files: Sequence[File]) -> Sheet:
    """Where each split has a file of its own, as in train/ and valid/, image names are relative to it."""
    folder = file.name.rpartition("/")[0]
    if len(files) == 1 or not folder or sheet.anonymous or sheet.format in FILE_AN_IMAGE:
        return sheet
    images = [ref if ref.id == ref.name else replace(ref, name=f"{folder}/{ref.name}") for ref in sheet.images]
    return replace(sheet, images=images)


def _with_units(sheet: Sheet, side: Side) -> Sheet:
    """Text and CSV have no fixed unit, and no real box fits inside one pixel."""
    if sheet.format not in ("txt", "csv") or sheet.fractions or not look_like_fractions(sheet.numbers):
        return sheet
    if "pixels" in side.fixes or "fractions" in side.fixes:
        return sheet
    text = f"{side.source}: every coordinate is at most about 1, so they were read as fractions of the image."
    notice = Notice(text, Fix("Read them as pixels", (side.name,), "pixels"))
    return replace(sheet, fractions=True, notices=(*sheet.notices, notice))
