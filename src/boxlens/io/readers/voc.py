"""Pascal VOC XML, one file an image."""

from xml.etree.ElementTree import Element

from boxlens.core.errors import InputError
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef, RawAnnotations, clean_name, is_set, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    root, builder = document.xml, AnnotationsBuilder("voc")
    if root.tag != "annotation":
        raise InputError(f"{document.shown}: expected Pascal VOC's <annotation>, found <{root.tag}>.")
    size = [root.findtext(f"size/{tag}", "") for tag in ("width", "height")]
    width, height = parse_numbers(size, lambda _: f"{document.shown}, <size>")
    # <filename> goes stale when files are renamed, so the file's own name comes first.
    alias = clean_name(root.findtext("filename", "")) or None
    image = builder.add_image(ImageRef(clean_name(document.file.stem_path), stated_size(width, height), alias=alias))

    objects = list(root.iter("object"))
    places = [f"{document.shown}, object {number + 1}" for number in range(len(objects))]
    cells = [cell for element, place in zip(objects, places, strict=True) for cell in _cells(element, place)]
    rows = parse_numbers(cells, lambda index: places[index // 5]).reshape(-1, 5).tolist()
    for element, place, (*box, score) in zip(objects, places, rows, strict=True):
        builder.add(image, element.findtext("name", ""), box, place, score, is_set(element.findtext("difficult")))
    return builder.finish(document.shown)


def _cells(element: Element, place: str) -> list[str]:
    # Only the object's own <bndbox>: those inside <part> are heads and hands.
    corners = [element.findtext(f"bndbox/{tag}") for tag in _CORNERS]
    if None in corners:
        raise InputError(f"{place}: expected <{_CORNERS[corners.index(None)]}> in its <bndbox>.")
    return [*map(str, corners), element.findtext("score") or element.findtext("confidence") or "nan"]


READER = FileReader(
    name="voc",
    title="Pascal VOC XML",
    suffixes=(".xml",),
    syntax="xml",
    recognises=lambda document: document.xml.tag == "annotation",
    signature="<annotation>",
    read=read,
    file_per_image=True,
    not_kept="pose, truncated, parts and attributes",
)
