"""A reader for each layout."""

from functools import partial
from weakref import WeakKeyDictionary

from boxlens.core.wording import listed, quoted
from boxlens.io.parsing.document import RECORD_SUFFIXES, Document, UnrecognisedError
from boxlens.io.parsing.parquet import parquet_class_names
from boxlens.io.raw_annotations import RawAnnotations, clean_name
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.records.extraction import Extraction
from boxlens.io.readers.records.layout import Layout
from boxlens.io.readers.records.layouts import LAYOUTS, layout_of
from boxlens.io.source import AnnotationSource

# The keys of COCO, Label Studio and LabelMe, whose files may be too large to decode on the chance of a layout.
_KEYS_OF_OTHER_OBJECTS = {"annotations", "images", "data", "shapes"}
_KEYS_OF_OTHER_RECORDS = {"bbox", "data"}
_layouts: WeakKeyDictionary[Document, Layout | None] = WeakKeyDictionary()


def _find_layout(document: Document) -> Layout | None:
    if document.file.suffix in RECORD_SUFFIXES:
        if layout := document.content and layout_of(document.content):
            return layout
        records = [record for record in document.content[:1] if isinstance(record, dict)]
        found = listed(quoted(key) for record in records for key in record) or "no keys"
        raise UnrecognisedError(
            f"{document.shown}: expected a record for each image, with its boxes under objects; found {found}."
        )
    if document.is_json_list:
        keys = set(document.first_keys)
        if document.is_empty_list or keys & _KEYS_OF_OTHER_RECORDS or {"segmentation", "image_id"} <= keys:
            return None
    elif not document.is_json_lines:
        keys = set(document.keys)
        # MegaDetector has `images` too.
        if keys & _KEYS_OF_OTHER_OBJECTS and "detection_categories" not in keys:
            return None
    return layout_of(document.content)


def _recognises(layout: Layout, document: Document) -> bool:
    if document not in _layouts:
        _layouts[document] = _find_layout(document)
    return _layouts[document] is layout


def is_blank(document: Document) -> bool:
    """Whether a recognised file is only an empty list, bare or wrapped. Several formats write that alike."""
    layout = _layouts.get(document)
    return not layout.finds_boxes(document.content) if layout else document.is_empty_list


def _read(layout: Layout, document: Document, source: AnnotationSource) -> RawAnnotations:
    file, content = document.file, document.content
    if not (layout.finds_boxes(content) or layout.finds_empty_image(content)):
        raise UnrecognisedError(f"{document.shown}: expected {layout.title}; found none of its boxes.")
    names = parquet_class_names(file, layout.label) if file.suffix == ".parquet" else {}
    return Extraction(layout, document.shown, clean_name(file.stem_path)).read(content, source.role, names)


READERS = [
    FileReader(
        name=layout.name,
        title=layout.title,
        suffixes=(".json", *RECORD_SUFFIXES),
        syntax="json",
        recognises=partial(_recognises, layout),
        read=partial(_read, layout),
        lists_images=layout.kind == "data set",
        fixed_notation=layout.fixed_notation,
        fixed_unit=layout.fixed_unit,
        thousandths=layout.unit == "thousandths",
        not_kept="attributes, tracks and keypoints",
    )
    for layout in LAYOUTS
]
