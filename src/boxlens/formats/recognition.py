"""Tell the format of each file from its content, and read a side's files as one sheet."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import msgspec

from boxlens.data import Fix, Notice
from boxlens.errors import AmbiguousInputError, InputError
from boxlens.files import File
from boxlens.formats import coco, cvat, in_memory, label_studio, labelme, table, text, voc, yolo
from boxlens.formats.class_lists import ClassList, find_class_list, may_be_class_list, read_class_list
from boxlens.formats.document import Document, UnrecognisedError
from boxlens.formats.lines import Lines, trailing_numbers
from boxlens.formats.numbers import look_like_fractions
from boxlens.formats.sheet import Sheet, SheetBuilder, joined
from boxlens.formats.side import FILE_AN_IMAGE, FORMATS, Side
from boxlens.photos import is_photo
from boxlens.wording import counted, listed

Progress = Callable[[float], None]

_READERS = {
    "coco": coco.read,
    "voc": voc.read,
    "cvat": cvat.read,
    "label-studio": label_studio.read,
    "labelme": labelme.read,
    "csv": table.read,
}
_LINES = "txt"
_SUFFIXES = (".json", ".xml", ".csv", ".tsv", ".txt")
# What exports put beside the labels: notes, and lists of images or classes.
_COMPANION = re.compile(
    r"(.*/)?((readme|licen[cs]e)[^/]*|notes\.json|(label_?map|labels|train|val|valid|trainval|test)\.txt)"
    r"|(.*/)?imagesets/.*",
    re.IGNORECASE,
)


def class_list_of(side: Side) -> ClassList | None:
    if isinstance(side.names, Mapping):
        return ClassList(side.names)
    if side.names:
        return read_class_list(side.names)
    lists = [file for file in side.files if may_be_class_list(file) and not _has_box_rows(file)]
    return find_class_list(lists, side.flag("names"))


def read_side(side: Side, keypoints: tuple[int, int] | None = None, progress: Progress = lambda share: None) -> Sheet:
    """`keypoints` comes from the labels' class list, for pose predictions that have none of their own."""
    class_list = class_list_of(side)
    if side.arrays is not None:
        sheet = in_memory.read(side)
    else:
        sheet = _read_files(side, (class_list and class_list.keypoints) or keypoints, progress)
    # A COCO file's own categories outrank a list that merely lies beside it.
    if class_list and (side.names or not sheet.names):
        sheet = replace(sheet, names=class_list.names)
    return sheet


def _has_box_rows(file: File) -> bool:
    return file.suffix == ".txt" and any(trailing_numbers(line.split()) >= 4 for line in file.text().splitlines())


def box_files(files: Sequence[File]) -> list[File]:
    """Without photos, class lists and notes. Other extensions are tried only where there is nothing else."""
    found = [file for file in files if not is_photo(file)]
    if len(files) > 1 or any(map(may_be_class_list, found)):
        found = [file for file in found if not _is_companion(file)]
    return [file for file in found if file.suffix in _SUFFIXES] or found


def _is_companion(file: File) -> bool:
    """People also call a file of boxes labels.txt or test.txt, so the name alone does not decide."""
    if may_be_class_list(file) or _COMPANION.fullmatch(file.name):
        return file.basename.lower().startswith(("readme", "licen")) or not _has_box_rows(file)
    return False


def _read_files(side: Side, keypoints: tuple[int, int] | None, progress: Progress) -> Sheet:
    files = box_files(side.files)
    if not side.files and side.name == "pred":
        notice = Notice(f"{side.source} is empty, so there are no predictions.")
        return replace(SheetBuilder("txt").finish(side.source), notices=(notice,))
    wanted = _LINES if side.format == "yolo" else side.format
    sheets: dict[str, list[Sheet]] = defaultdict(list)
    line_files: list[Document] = []
    unknown: dict[str, UnrecognisedError] = {}
    for number, file in enumerate(files):
        progress(number / len(files))
        document = Document(file)
        try:
            kind = wanted if wanted and len(files) == 1 else _kind(document)
            if kind == _LINES and wanted in (kind, None):
                line_files.append(document)
            elif wanted in (kind, None):
                sheets[kind].append(_in_its_folder(_READERS[kind](document, side), file, files))
        except UnrecognisedError as error:
            unknown[file.name] = error
    if line_files:
        lines = Lines(line_files)
        is_yolo = side.format == "yolo" or (not side.format and yolo.looks_like_yolo(lines))
        sheet = yolo.read(lines, side, keypoints) if is_yolo else text.read(lines, side)
        sheets[sheet.format].append(sheet)
    sheet = _one_format(side, sheets, unknown)
    if len(files) == 1 and sheet.format in FILE_AN_IMAGE:
        sheet = replace(sheet, anonymous=True)
    return _with_units(sheet, side)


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


def _kind(document: Document) -> str:
    suffix = document.file.suffix
    if suffix in (".xlsx", ".xls", ".ods"):
        raise UnrecognisedError(f'{document.shown}: is a spreadsheet. Save it as "CSV UTF-8".')
    if suffix == ".xml" or re.match(r"\s*<(\?xml|annotations?[\s>])", document.text):
        kind = {"annotation": "voc", "annotations": "cvat"}.get(document.xml.tag)
        if not kind:
            raise UnrecognisedError(
                f"{document.shown}: expected <annotation> (Pascal VOC) or <annotations> (CVAT), "
                f"found <{document.xml.tag}>."
            )
        return kind
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*[{\]])', document.text):
        return _json_kind(document)
    head = document.text[:2000].splitlines()[:5]
    if suffix not in (".csv", ".tsv") and all(trailing_numbers(line.split()) >= 4 for line in head if line.strip()):
        return _LINES
    is_delimited = any(len(line.split()) < 5 and len(re.findall("[,;|]", line)) > 3 for line in head[:1])
    return "csv" if suffix in (".csv", ".tsv") or is_delimited or table.find_header(document) else _LINES


class _Keys(msgspec.Struct, gc=False):
    """The keys that tell the JSON formats apart. Their values are skipped, not built."""

    data: msgspec.Raw = msgspec.Raw()
    shapes: msgspec.Raw = msgspec.Raw()
    annotations: msgspec.Raw = msgspec.Raw()


def _json_kind(document: Document) -> str:
    # A result list can be huge, and its first record says enough.
    if re.match(r'\s*\[\s*(\]|\{[^{}]*"(bbox|image_id|category_id)"\s*:)', document.text):
        return "coco"
    if document.text.lstrip().startswith("{"):
        keys = document.json(_Keys)
        for value, kind in ((keys.data, "label-studio"), (keys.shapes, "labelme"), (keys.annotations, "coco")):
            if len(value):
                return kind
    else:
        match document.json(object):
            case [{"data": _}, *_]:
                return "label-studio"
            case [{"bbox": _}, *_]:
                return "coco"
    raise UnrecognisedError(
        f"{document.shown}: expected COCO (annotations, or a list with bbox), Label Studio (a list of tasks with "
        "data) or LabelMe (shapes), but this JSON has none of those keys."
    )
