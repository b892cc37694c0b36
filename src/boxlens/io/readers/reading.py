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
from boxlens.io.raw_annotations import AnnotationsBuilder, RawAnnotations, joined
from boxlens.io.readers import coco, cvat, in_memory, label_studio, labelme, table, text, voc, yolo
from boxlens.io.readers.registry import LINES, format_of
from boxlens.io.source import FILE_AN_IMAGE, FORMATS, AnnotationSource

Progress = Callable[[float], None]

_READERS = {
    "coco": coco.read,
    "voc": voc.read,
    "cvat": cvat.read,
    "label-studio": label_studio.read,
    "labelme": labelme.read,
    "csv": table.read,
}


def class_list_of(source: AnnotationSource) -> ClassList | None:
    if isinstance(source.names, Mapping):
        return ClassList(source.names)
    if source.names:
        return read_class_list(source.names)
    return find_class_list(class_list_files(source.files), source.flag("names"))


def read_source(
    source: AnnotationSource, keypoints: tuple[int, int] | None = None, progress: Progress = lambda share: None
) -> RawAnnotations:
    """`keypoints` comes from the labels' class list, for pose predictions that have none of their own."""
    class_list = class_list_of(source)
    if source.as_labels:
        return _as_second_set(source, progress)
    if source.arrays is not None:
        raw = in_memory.read(source)
    else:
        raw = _read_files(source, (class_list and class_list.keypoints) or keypoints, progress)
    # A COCO file's own categories outrank a list that merely lies beside it.
    if class_list and (source.names or not raw.names):
        raw = replace(raw, names=class_list.names)
    return raw


def _as_second_set(source: AnnotationSource, progress: Progress) -> RawAnnotations:
    """Read as labels are, but with questions and fixes that go to this side."""
    try:
        raw = read_source(replace(source, role="gt", as_labels=False), None, progress)
    except AmbiguousInputError as error:
        error.role = source.role
        raise
    notices = (replace(n, fix=replace(n.fix, roles=(source.role,))) if n.fix else n for n in raw.notices)
    return replace(raw, has_scores=False, notices=tuple(notices))


def _read_files(source: AnnotationSource, keypoints: tuple[int, int] | None, progress: Progress) -> RawAnnotations:
    files = box_files(source.files)
    if not source.files and source.role == "pred":
        notice = Notice(f"{source.shown} is empty, so there are no predictions.")
        return replace(AnnotationsBuilder("txt").finish(source.shown), notices=(notice,))
    wanted = LINES if source.format == "yolo" else source.format
    raws: dict[str, list[RawAnnotations]] = {}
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
                raw = _in_its_folder(_READERS[found](document, source), file, files)
                raws.setdefault(found, []).append(raw)
        except UnrecognisedError as error:
            unknown[file.name] = error
    if line_files:
        raw = _read_lines(Lines(line_files), source, keypoints)
        raws[raw.format] = [raw]
    raw = _one_format(source, raws, unknown)
    if len(files) == 1 and raw.format in FILE_AN_IMAGE:
        raw = replace(raw, anonymous=True)
    return _with_units(raw, source)


def coco_parts(source: AnnotationSource) -> Iterator[tuple[Document, RawAnnotations]]:
    """The side's COCO files, each with the rows that it gives to the whole."""
    files = box_files(source.files)
    for document in map(Document, files):
        with suppress(UnrecognisedError):
            if len(files) == 1 or format_of(document) == "coco":
                yield document, _in_its_folder(coco.read(document, source), document.file, files)


def _read_lines(lines: Lines, source: AnnotationSource, keypoints: tuple[int, int] | None) -> RawAnnotations:
    is_yolo = source.format == "yolo" if source.format else yolo.looks_like_yolo(lines)
    return yolo.read(lines, source, keypoints) if is_yolo else text.read(lines, source)


def _one_format(
    source: AnnotationSource, raws: dict[str, list[RawAnnotations]], unknown: dict[str, UnrecognisedError]
) -> RawAnnotations:
    if not raws:
        expected = FORMATS[source.format] if source.format else ", ".join(FORMATS.values())
        raise next(iter(unknown.values()), InputError(f"{source.shown}: holds no {source.noun}; expected {expected}."))
    if len(raws) > 1:
        raise AmbiguousInputError(
            f"{source.shown}: holds both {' and '.join(FORMATS[kind] for kind in raws)}.",
            f"Choose with {source.flag('format')} {' or '.join(raws)}.",
            source.role,
            [(FORMATS[kind], {"format": kind}) for kind in raws],
        )
    raw = joined(next(iter(raws.values())), source.shown)
    if not unknown:
        return raw
    notice = Notice(f"{source.shown}: skipped {counted(len(unknown), 'file')} of no known format ({listed(unknown)}).")
    return replace(raw, notices=(*raw.notices, notice))


def _in_its_folder(raw: RawAnnotations, file: File, files: Sequence[File]) -> RawAnnotations:
    """Where each split has a file of its own, as in train/ and valid/, image names are relative to it."""
    folder = file.name.rpartition("/")[0]
    if len(files) == 1 or not folder or raw.anonymous or raw.format in FILE_AN_IMAGE:
        return raw
    images = [ref if ref.id == ref.name else replace(ref, name=f"{folder}/{ref.name}") for ref in raw.images]
    return replace(raw, images=images)


def _with_units(raw: RawAnnotations, source: AnnotationSource) -> RawAnnotations:
    """Text and CSV have no fixed unit, and no real box fits inside one pixel."""
    if raw.format not in ("txt", "csv") or raw.fractions or not look_like_fractions(raw.numbers):
        return raw
    if "pixels" in source.fixes or "fractions" in source.fixes:
        return raw
    text = f"{source.shown}: every coordinate is at most about 1, so they were read as fractions of the image."
    notice = Notice(text, Fix("Read them as pixels", (source.role,), "pixels"))
    return replace(raw, fractions=True, notices=(*raw.notices, notice))
