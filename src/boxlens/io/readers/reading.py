"""Read a source's files, in whichever format they turn out to be, into one `RawAnnotations`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.parsing.class_lists import ClassList, find_class_list, read_class_list
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.numbers import look_like_fractions
from boxlens.io.parsing.splits import split_in
from boxlens.io.raw_annotations import AnnotationsBuilder, RawAnnotations, joined
from boxlens.io.readers import coco, in_memory
from boxlens.io.readers.companions import box_files, class_list_files, is_companion
from boxlens.io.readers.reader import FileReader, FolderReader, Reader
from boxlens.io.readers.records.readers import READERS as RECORD_READERS
from boxlens.io.readers.records.readers import is_blank
from boxlens.io.readers.registry import format_of, recognise, requested_reader, sorted_readers
from boxlens.io.source import AnnotationSource

Progress = Callable[[float], None]


def class_list_of(source: AnnotationSource) -> ClassList | None:
    """The class list that the user named, or else the one among the source's files."""
    if isinstance(source.names, Mapping):
        return ClassList(source.names)
    if source.names:
        return read_class_list(source.names)
    return find_class_list(class_list_files(source.files), source.flag("names"))


def read_source(
    source: AnnotationSource, keypoints: tuple[int, int] | None = None, progress: Progress = lambda share: None
) -> RawAnnotations:
    """Recognises a source's format and reads all its boxes.

    Args:
        source: The input and its options.
        keypoints: The keypoint shape from the labels' class list, for pose predictions without a list of their
            own.
        progress: Called with the share of the files read so far, from 0 to 1.

    Raises:
        AmbiguousInputError: There are several ways to read the source, and the user has to choose.
        InputError: It cannot be read.
    """
    wanted, class_list = requested_reader(source), class_list_of(source)
    if source.as_labels:
        return _as_second_set(source, progress)
    if source.arrays is not None:
        raw = in_memory.read(source)
    else:
        raw = _read_files(
            replace(source, keypoints=(class_list and class_list.keypoints) or keypoints), wanted, progress
        )
    if (usual := format_of(raw).usual_classes) is not None and not isinstance(source.names, Mapping):
        # CVAT's MOT export lists its classes in labels.txt.
        lists = (file for file in source.files if file.basename == "labels.txt" and is_companion(file))
        class_list = class_list or next(map(read_class_list, lists), None)
        return replace(raw, names=_counted_from_1(class_list, usual if source.role == "gt" else ()))
    # A COCO file's own categories win over a class list that was only found beside it.
    if class_list and (source.names or not raw.names):
        raw = replace(raw, names=class_list.names)
    return raw


def _counted_from_1(class_list: ClassList | None, usual: Sequence[str]) -> Mapping[str, str]:
    # VisDrone's full list starts with its ignored regions, which are its id 0.
    if class_list and class_list.names.get("0", "ignored").lower().startswith("ignored"):
        return class_list.names
    return {str(number): name for number, name in enumerate(class_list.names.values() if class_list else usual, 1)}


def _as_second_set(source: AnnotationSource, progress: Progress) -> RawAnnotations:
    """Reads a "pred" source as labels. Its questions and fixes still name the role "pred"."""
    try:
        raw = read_source(replace(source, role="gt", as_labels=False), None, progress)
    except AmbiguousInputError as error:
        error.role = source.role
        raise
    notices = (replace(n, fix=replace(n.fix, roles=(source.role,))) if n.fix else n for n in raw.notices)
    questions = (
        replace(each, roles=(source.role,), fixes=tuple(replace(fix, roles=(source.role,)) for fix in each.fixes))
        for each in raw.questions
    )
    return replace(raw, has_scores=False, notices=tuple(notices), questions=tuple(questions))


def _read_files(source: AnnotationSource, wanted: Reader | None, progress: Progress) -> RawAnnotations:
    files = box_files(source.files)
    if not source.files and source.role == "pred":
        notice = Notice(f"{source.shown} is empty, so there are no predictions.")
        return replace(AnnotationsBuilder("txt").finish(source.shown), notices=(notice,))
    by_reader: dict[Reader, list[RawAnnotations]] = defaultdict(list)
    together: dict[tuple[FolderReader, ...], list[Document]] = defaultdict(list)
    unknown: dict[str, UnrecognisedError] = {}
    blanks: list[tuple[Document, FileReader]] = []
    for number, file in enumerate(files):
        progress(number / len(files))
        document = Document(file)
        try:
            found = wanted if wanted and len(files) == 1 else recognise(document, source)
            if isinstance(found, FileReader) and found.syntax == "json" and len(files) > 1 and is_blank(document):
                blanks.append((document, found))
            elif isinstance(found, FileReader):
                if wanted in (found, None):
                    raw = _in_its_folder(found.read(document, source), file, files)
                    by_reader[found].append(_with_split(raw, file) if len(files) > 1 else raw)
            else:
                choices = found if isinstance(found, tuple) else (found,)
                together[tuple(reader for reader in choices if wanted in (reader, None))].append(document)
        except UnrecognisedError as error:
            unknown[file.name] = error
    for choices, documents in together.items():
        if reader := next((each for each in choices if each is wanted or each.fits(documents)), None):
            by_reader[reader].append(reader.read(documents, source))
    for document, own in blanks:
        # A model's reply for an image without boxes is in the format of the files beside it.
        beside = next((each for each in RECORD_READERS if each is wanted or each in by_reader), own)
        if by_reader and beside not in by_reader and beside is not coco.READER:
            unknown[document.file.name] = UnrecognisedError(f"{document.shown}: holds no boxes.")
        elif wanted in (beside, None):
            try:
                raw = _in_its_folder(beside.read(document, source), document.file, files)
                by_reader[beside].append(_with_split(raw, document.file))
            except UnrecognisedError as error:
                unknown[document.file.name] = error
    raw = _one_format(source, wanted, by_reader, unknown)
    if len(files) == 1 and format_of(raw).file_per_image:
        raw = replace(raw, anonymous=True)
    return _with_units(raw, source)


def file_parts(source: AnnotationSource, reader: FileReader) -> Iterator[tuple[Document, RawAnnotations]]:
    """The source's files of this format, each with its share of the raw annotations that `read_source` returns."""
    files = box_files(source.files)
    for document in map(Document, files):
        with suppress(UnrecognisedError):
            if len(files) == 1 or recognise(document, source) is reader:
                yield document, _in_its_folder(reader.read(document, source), document.file, files)


def _one_format(
    source: AnnotationSource,
    wanted: Reader | None,
    by_reader: dict[Reader, list[RawAnnotations]],
    unknown: dict[str, UnrecognisedError],
) -> RawAnnotations:
    if not by_reader:
        expected = ", ".join(reader.title for reader in ([wanted] if wanted else sorted_readers()))
        raise next(iter(unknown.values()), InputError(f"{source.shown}: holds no {source.noun}; expected {expected}."))
    if len(by_reader) > 1:
        raise AmbiguousInputError(
            f"{source.shown}: holds both {' and '.join(reader.title for reader in by_reader)}.",
            f"Choose with {source.flag('format')} {' or '.join(reader.name for reader in by_reader)}.",
            source.role,
            [(reader.title, {"format": reader.name}) for reader in by_reader],
        )
    raw = joined(next(iter(by_reader.values())), source.shown)
    if not unknown:
        return raw
    notice = Notice(
        f"{source.shown}: skipped {number_of(len(unknown), 'file')} of no known format ({listed(unknown)})."
    )
    return replace(raw, notices=(*raw.notices, notice))


def _in_its_folder(raw: RawAnnotations, file: File, files: Sequence[File]) -> RawAnnotations:
    """Prefixes image names with the file's folder, for splits such as train/ and valid/ with a file each."""
    folder = file.name.rpartition("/")[0]
    if len(files) == 1 or not folder or raw.anonymous or format_of(raw).file_per_image:
        return raw
    images = [ref if ref.id == ref.name else replace(ref, name=f"{folder}/{ref.name}") for ref in raw.images]
    return replace(raw, images=images)


def _with_split(raw: RawAnnotations, file: File) -> RawAnnotations:
    """Where each split has a file of its own, such as instances_val.json, its name tells its images' split."""
    if format_of(raw).file_per_image or raw.anonymous or not (split := split_in(file.stem_path)):
        return raw
    return replace(raw, images=[replace(ref, fields={"split": split, **ref.fields}) for ref in raw.images])


def _with_units(raw: RawAnnotations, source: AnnotationSource) -> RawAnnotations:
    """Detects fractions in formats without a fixed unit (text, CSV): no real box fits inside one pixel."""
    if format_of(raw).fixed_unit or raw.fractions or not look_like_fractions(raw.numbers):
        return raw
    if "pixels" in source.fixes or "fractions" in source.fixes or source.is_as_written:
        return raw
    text = f"{source.shown}: every coordinate is at most about 1, so they were read as fractions of the image."
    notice = Notice(text, Fix("Read them as pixels", (source.role,), "pixels"))
    return replace(raw, fractions=True, notices=(*raw.notices, notice))
