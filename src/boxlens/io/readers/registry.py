"""Tell the format of one file from its content."""

import re

import msgspec

from boxlens.io.parsing.delimited import find_header
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.lines import trailing_numbers

LINES = "txt"
"""YOLO or plain text. Which of the two shows only in all files together."""
CLOSED_SUFFIXES = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), 'is a spreadsheet. Save it as "CSV UTF-8".'),
    **dict.fromkeys((".rar", ".7z", ".tar", ".gz", ".tgz"), "is an archive, but not a zip. Unpack it first."),
    **dict.fromkeys((".heic", ".heif"), "is a HEIC photo. Convert it to JPEG."),
    ".zip": "is a zip inside a zip or a folder. Unpack it, or open it on its own.",
}
"""What people bring that boxlens cannot open, and what to do about it."""
_XML_ROOTS = {"annotation": "voc", "annotations": "cvat"}


def format_of(document: Document) -> str:
    suffix = document.file.suffix
    if suffix in CLOSED_SUFFIXES:
        raise UnrecognisedError(f"{document.shown}: {CLOSED_SUFFIXES[suffix]}")
    if suffix == ".xml" or re.match(r"\s*<(\?xml|annotations?[\s>])", document.text):
        return _xml_format(document)
    if suffix == ".json" or re.match(r'\s*(\{\s*"|\[\s*[{\]])', document.text):
        return _json_format(document)
    return "csv" if suffix in (".csv", ".tsv") or _is_table(document) else LINES


def _is_table(document: Document) -> bool:
    head = [line for line in document.text[:2000].splitlines() if line.strip()][:5]
    if all(trailing_numbers(line.split()) >= 4 for line in head):
        return False
    is_delimited = len(head[0].split()) < 5 and len(re.findall("[,;|]", head[0])) > 3
    return is_delimited or find_header(document) is not None


def _xml_format(document: Document) -> str:
    root = document.xml.tag
    if root not in _XML_ROOTS:
        raise UnrecognisedError(
            f"{document.shown}: expected <annotation> (Pascal VOC) or <annotations> (CVAT), found <{root}>."
        )
    return _XML_ROOTS[root]


class _Keys(msgspec.Struct, gc=False):
    """The keys that tell the JSON formats apart. Their values are skipped, not built."""

    data: msgspec.Raw = msgspec.Raw()
    shapes: msgspec.Raw = msgspec.Raw()
    annotations: msgspec.Raw = msgspec.Raw()
    images: msgspec.Raw = msgspec.Raw()


def _json_format(document: Document) -> str:
    # A result list can be huge, and its first record says enough.
    if re.match(r'\s*\[\s*(\]|\{[^{}]*"(bbox|image_id|category_id)"\s*:)', document.text):
        return "coco"
    if document.text.lstrip().startswith("{"):
        keys = document.json(_Keys)
        if len(keys.shapes):
            return "labelme"
        if len(keys.data) and not len(keys.images):
            return "label-studio"
        if len(keys.annotations):
            return "coco"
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
