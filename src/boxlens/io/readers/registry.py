"""The formats that boxlens reads. To add one, write a module with a `READER` and list it here."""

from boxlens.core.errors import InputError
from boxlens.core.wording import listed, quoted
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.syntax import syntax_of
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers import coco, cvat, dota, in_memory, label_studio, labelme, table, text, voc, yolo
from boxlens.io.readers.reader import FileReader, FolderReader, Format, Reader
from boxlens.io.readers.records.readers import READERS as RECORD_READERS
from boxlens.io.readers.rows import READERS as ROW_READERS
from boxlens.io.source import AnnotationSource

READERS: list[Reader] = [
    # They are tried in this order. The layouts share keys with COCO, which would take JSON Lines for damaged JSON.
    *RECORD_READERS,
    coco.READER,
    voc.READER,
    cvat.READER,
    label_studio.READER,
    labelme.READER,
    # Those below take any lines or table, so add a reader above.
    dota.RESULTS,
    dota.LABELS,
    yolo.READER,
    *ROW_READERS,
    text.READER,
    table.PARQUET_READER,
    table.READER,
]
UNSUPPORTED_SUFFIXES = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), 'is a spreadsheet. Save it as "CSV UTF-8".'),
    **dict.fromkeys((".rar", ".7z", ".tar", ".gz", ".tgz"), "is an archive, but not a zip. Unpack it first."),
    **dict.fromkeys((".heic", ".heif"), "is a HEIC photo. Convert it to JPEG."),
    ".zip": "is a zip inside a zip or a folder. Unpack it, or open it on its own.",
}
"""File types that boxlens cannot open, each with advice for the user."""


def sorted_readers() -> list[Reader]:
    """By name, for lists that people read."""
    return sorted(READERS, key=lambda reader: reader.name)


def box_suffixes() -> set[str]:
    return {suffix for reader in READERS for suffix in reader.suffixes}


def format_of(raw: RawAnnotations) -> Format:
    return next((reader for reader in READERS if reader.name == raw.format), in_memory.FORMAT)


def requested_reader(source: AnnotationSource) -> Reader | None:
    """The reader that the source's format option names, if any. Raises `InputError` for an unknown name."""
    by_name = {reader.name: reader for reader in sorted_readers()}
    if source.format is not None and source.format not in by_name:
        raise InputError(f"Unknown {source.flag('format')} {source.format!r}; expected one of {', '.join(by_name)}.")
    return by_name.get(source.format or "")


def recognise(document: Document, source: AnnotationSource | None = None) -> FileReader | tuple[FolderReader, ...]:
    """The reader of this file, or the readers to choose from once all such files are known.

    Where `source` says that it is a table, a file without a header is not taken for MOT or the like.
    Raises `UnrecognisedError` for a well-formed file of no known format, and `InputError` for a damaged one.
    """
    if advice := UNSUPPORTED_SUFFIXES.get(document.file.suffix):
        raise UnrecognisedError(f"{document.shown}: {advice}")
    syntax = syntax_of(document, as_table=bool(source and (source.columns or source.format == "csv")))
    offered = [reader for reader in READERS if reader.syntax in (syntax, None)]
    for reader in offered:
        if reader.recognises(document):
            if isinstance(reader, FileReader):
                return reader
            return tuple(each for each in offered if isinstance(each, FolderReader) and each.recognises(document))
    expected = " or ".join(f"{reader.title} ({reader.signature})" for reader in offered if reader.signature)
    found = f"<{document.xml.tag}>" if syntax == "xml" else listed(map(quoted, document.keys)) or "no keys"
    others = " Nor is it the reply of a model, or another data set, that boxlens knows." * (syntax == "json")
    raise UnrecognisedError(f"{document.shown}: expected {expected}; found {found}.{others}")
