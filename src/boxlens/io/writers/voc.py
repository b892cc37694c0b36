"""Pascal VOC XML, one file an image. Corners are written as they were read, with no shift by one."""

import copy
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

from boxlens.core.wording import listed
from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.writers.in_place import FileEditor, Source
from boxlens.io.writers.label import Label, Turned
from boxlens.io.writers.labels import Export, Labels, note_on
from boxlens.io.writers.layout import split_of, without_photo_folder
from boxlens.io.writers.source_files import Part
from boxlens.io.writers.syntax import XmlTree, number_text, with_children, xml_bytes

_IMAGE_SET = re.compile(r"ImageSets/\w+/\w[\w .-]*\.txt")
_BETWEEN_PIXELS = ("box has", "boxes have", "corners between pixels, which some VOC readers refuse.")


def write(labels: Labels) -> Export:
    labels.require_pixels()
    contents = {image: _document(labels, image, labels.on_image(image)) for image in labels.written_images}
    written = _laid_out(labels, contents)
    between_pixels = note_on((labels.boxes.xyxy.round(9) % 1 != 0).any(axis=1), *_BETWEEN_PIXELS)
    return replace(written, notes=[*between_pixels, *labels.size_note(", so 0 is written."), *written.notes])


def _laid_out(labels: Labels, contents: Mapping[int, bytes]) -> Export:
    paths, notes = labels.file_names(".xml", without_photo_folder)
    files = {f"Annotations/{path}": contents[image] for image, path in paths.items()} | _image_sets(labels, paths)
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


def _document(labels: Labels, image: int, objects: list[Label]) -> bytes:
    folder, name = posixpath.split(labels.shown_photo_names[image].replace("\\", "/"))
    root = with_children(Element("annotation"), folder=folder, filename=name)
    width, height = map(float, labels.images[image].size or (0, 0))
    with_children(SubElement(root, "size"), width=width, height=height, depth=3)
    root.extend(_object(replace(label, corners=None)) for label in objects)
    return xml_bytes(root)


def _object(label: Label) -> Element:
    """A rotated box is written as roLabelImg does."""
    entry = Element("object")
    if label.corners:
        with_children(entry, type="robndbox")
    with_children(entry, name=label.name, pose="Unspecified", truncated=0, difficult=int(label.ignored))
    _place(SubElement(entry, "robndbox" if label.corners else "bndbox"), _turned(label))
    return entry


def _turned(label: Label) -> Turned:
    return Turned.of(label.corners) if label.corners else Turned(label.box, 0.0)


def _place(element: Element, turned: Turned) -> None:
    if element.tag == "bndbox":
        with_children(element, **dict(zip(("xmin", "ymin", "xmax", "ymax"), turned.box, strict=True)))
    else:
        numbers = dict(zip(("cx", "cy", "w", "h"), turned.centre_and_size, strict=True))
        with_children(element, **numbers, angle=math.radians(turned.degrees))


def _attributes(owner: Element) -> dict[str, Element]:
    """By name, the elements that hold an object's values: its own children, or those of CVAT's <attributes>."""
    found = {child.tag: child for child in owner if isinstance(child.tag, str)}
    for each in owner.findall("attributes/*"):
        value = each.find("value")
        found[each.findtext("name", str(each.tag)).strip().lower()] = each if value is None else value
    return found


class Editor(FileEditor):
    suffix = ".xml"

    @classmethod
    def blank(cls, labels: Labels, image: int) -> bytes:
        return _document(labels, image, [])

    @classmethod
    def laid_out(cls, source: Source, contents: Mapping[int, bytes]) -> Export:
        """The source's own lists stay while they are true."""
        labels, written = source.labels, _laid_out(source.labels, contents)
        files = dict(written.files)
        lists = {file.name: file.read() for file in labels.source.files if _IMAGE_SET.fullmatch(file.name)}
        if lists and len(contents) == len(source.parts) and all(p.document.file.name in files for p in source.parts):
            files = {name: content for name, content in files.items() if not name.startswith("ImageSets/")} | lists
        if (own := labels.companion("labelmap.txt")) and "labelmap.txt" in files:
            known = {line.partition(":")[0].strip() for line in own.text().splitlines()}
            new = "".join(f"\n{name}:::" for name in labels.class_ids if name not in known)
            files["labelmap.txt"] = f"{own.text().rstrip()}{new}\n".encode() if new else own.read()
        return replace(written, files=files)

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        self._tree = XmlTree(part.document)
        self._boxes = [_boxes_of(owner) for owner in self._tree.root.iter("object")]

    def _box(self, row: int) -> Element:
        """One of several in an object gets a copy of the object, so that a change leaves the others alone."""
        ((owner, number),) = self.records(row)
        box = self._boxes[owner][number]
        if len(_boxes_of(shared := self._tree.parent(box))) > 1:
            own = copy.deepcopy(shared)
            own[:] = [*(child for child in own if child.tag != box.tag), box]
            self._tree.remove(box)
            self._tree.append(self._tree.parent(shared), own)
        return box

    def _owner(self, row: int) -> Element:
        return self._tree.parent(self._box(row))

    def rename(self, row: int, label: Label) -> None:
        with_children(self._owner(row), name=label.name)

    def reshape(self, row: int, label: Label) -> None:
        box, turned, rotation = self._box(row), _turned(label), _attributes(self._owner(row)).get("rotation")
        if box.tag == "bndbox" and rotation is not None:
            rotation.text = number_text(turned.degrees)
        elif box.tag == "bndbox" and label.corners:
            box.tag, box[:] = "robndbox", []
        _place(box, turned)
        self._note_fractions(label)

    def set_crowd(self, row: int, label: Label) -> None:
        owner = self._owner(row)
        marks = [element for name, element in _attributes(owner).items() if name in CROWD_NAMES]
        for mark in marks:
            mark.text = str(int(label.crowd))
        if not marks:
            with_children(owner, difficult=int(label.ignored))
            self.note_crowd_as_difficult(label)

    def remove(self, row: int) -> None:
        self._tree.remove(self._owner(row))

    def add(self, label: Label) -> None:
        self._tree.append(self._tree.root, _object(label))
        self.note_crowd_as_difficult(label)
        self._note_fractions(label)

    def _note_fractions(self, label: Label) -> None:
        if not label.corners and any(round(number, 9) % 1 for number in label.box):
            self.source.note(*_BETWEEN_PIXELS)

    def content(self) -> bytes:
        return self._tree.content()


def _boxes_of(owner: Element) -> list[Element]:
    return owner.findall("bndbox") or owner.findall("robndbox")
