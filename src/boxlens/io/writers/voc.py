"""Pascal VOC XML, one file an image. Corners are written as they were read, with no shift by one."""

import posixpath
import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from boxlens.core.wording import listed, number_of
from boxlens.io.writers.labels import Export, Labels, note_on, tidy
from boxlens.io.writers.layout import split_of, without_photo_folder


def write(labels: Labels) -> Export:
    labels.require_pixels()
    paths, notes = labels.file_names(".xml", without_photo_folder)
    boxes = labels.boxes
    rest = "marked “difficult”, the nearest that VOC has."
    notes += note_on(boxes.crowd, "crowd region is", "crowd regions are", rest)
    rest = "corners between pixels, which some VOC readers refuse."
    notes += note_on((boxes.xyxy.round(9) % 1 != 0).any(axis=1), "box has", "boxes have", rest)
    if unsized := labels.without_size():
        notes.append(f"No size is known for {number_of(len(unsized), 'image')} ({listed(unsized)}), so 0 is written.")
    files = {f"Annotations/{path}": _document(labels, image) for image, path in paths.items()}
    files |= _image_sets(labels, paths)
    if unfit := [name for name in labels.class_ids if ":" in name or name.startswith("#")]:
        notes.insert(0, f"There is no labelmap.txt, since it cannot hold every class name ({listed(unfit)}).")
    else:
        # Without it, Datumaro knows only VOC's own twenty classes.
        files["labelmap.txt"] = "".join(f"{name}:::\n" for name in labels.class_ids).encode()
    return Export(files, notes)


def _image_sets(labels: Labels, paths: dict[int, str]) -> dict[str, bytes]:
    """The devkit, torchvision and CVAT find the images by these lists. CVAT calls the absence of a split "default"."""
    lines = defaultdict(list)
    for image, path in paths.items():
        lines[split_of(labels.images[image]) or "default"].append(path.removesuffix(".xml") + "\n")
    return {f"ImageSets/Main/{split}.txt": "".join(each).encode() for split, each in lines.items()}


def _fill(parent: Element, **values: object) -> Element:
    for tag, value in values.items():
        SubElement(parent, tag).text = re.sub("[\ufffe\uffff]", " ", str(value))
    return parent


def _document(labels: Labels, image: int) -> bytes:
    folder, name = posixpath.split(labels.photo_names[image].replace("\\", "/"))
    root = _fill(Element("annotation"), folder=folder, filename=name)
    width, height = (tidy(float(length)) for length in labels.images[image].size or (0, 0))
    _fill(SubElement(root, "size"), width=width, height=height, depth=3)
    boxes = labels.boxes[labels.boxes.span(image)]
    for class_index, box, ignored in zip(
        boxes.class_index.tolist(), boxes.xyxy.tolist(), boxes.ignored.tolist(), strict=True
    ):
        entry = SubElement(root, "object")
        _fill(entry, name=labels.classes[class_index], pose="Unspecified", truncated=0, difficult=int(ignored))
        _fill(SubElement(entry, "bndbox"), **dict(zip(("xmin", "ymin", "xmax", "ymax"), map(tidy, box), strict=True)))
    indent(root)
    document: bytes = tostring(root, "utf-8")
    return document + b"\n"
