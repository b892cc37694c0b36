"""CVAT XML 1.1. New files are for images; one for video is edited as it is."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from xml.etree.ElementTree import Element, SubElement

from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.raw_annotations import clean_name, is_set
from boxlens.io.writers.in_place import FileEditor, Source
from boxlens.io.writers.label import Figure, Label, Turned
from boxlens.io.writers.labels import Export, Labels
from boxlens.io.writers.masks import row_runs
from boxlens.io.writers.source_files import Part
from boxlens.io.writers.syntax import XmlTree, elements_in, number_text, with_children, xml_bytes

_BOX, _BITMAP = ("xtl", "ytl", "xbr", "ybr"), ("left", "top", "width", "height")
_GEOMETRY = {*_BOX, *_BITMAP, "rotation", "points", "rle", "cx", "cy", "rx", "ry"}
_OF_TRACK: tuple[str, ...] = ("label", "source", "group_id")
_NEW_IN_TASK = "new to this file. Add {} to the task's labels in CVAT before you upload."


def write(labels: Labels) -> Export:
    labels.require_pixels()
    root, groups = with_children(Element("annotations"), version="1.1"), count(1)
    task = with_children(
        SubElement(SubElement(root, "meta"), "task"), size=len(labels.written_images), mode="annotation"
    )
    flags = {"iscrowd": labels.boxes.crowd.any(), "difficult": labels.boxes.difficult.any(), "score": labels.has_scores}
    attributes = [name for name, is_used in flags.items() if is_used]
    SubElement(task, "labels").extend(_class(name, attributes) for name in labels.class_ids)
    # CVAT numbers the images of a task in the order of their names.
    for number, image in enumerate(sorted(labels.written_images, key=labels.photo_names.__getitem__)):
        root.append(element := _image(labels, image, number))
        element.extend(shape for label in labels.on_image(image) for shape in _shapes(label, labels, groups))
    content = xml_bytes(root, '<?xml version="1.0" encoding="utf-8"?>\n')
    return Export({"annotations.xml": content}, list(labels.size_note(". Add the photos to write it.")))


def _class(name: str, attributes: Iterable[str]) -> Element:
    element = with_children(Element("label"), name=name, type="any")
    SubElement(element, "attributes").extend(map(_declaration, attributes))
    return element


def _declaration(name: str) -> Element:
    kind, default = ("text", "") if name == "score" else ("checkbox", "false")
    values = {"mutable": "True", "input_type": kind, "default_value": default, "values": default}
    return with_children(Element("attribute"), name=name, **values)


def _image(labels: Labels, image: int, number: int) -> Element:
    size = dict(zip(("width", "height"), map(number_text, labels.images[image].size or ()), strict=False))
    return Element("image", {"id": str(number), "name": labels.photo_names[image], **size})


def _shapes(label: Label, labels: Labels, groups: Iterator[int]) -> list[Element]:
    """The parts of one object share a group."""
    figures, shapes = label.figures(), []
    group = {"group_id": str(next(groups))} if len(figures) > 1 else {}
    for figure in figures:
        shapes.append(shape := Element("box", label=label.name, source="manual" if labels.model is None else "auto"))
        shape.set("occluded", "0")
        _draw(shape, figure)
        shape.attrib |= {"z_order": "0", **group}
        shape.extend(_attribute(name, "true") for name in label.marks)
        if label.score is not None:
            shape.append(_attribute("score", number_text(label.score)))
    return shapes


def _attribute(name: str, value: str) -> Element:
    element = Element("attribute", name=name)
    element.text = value
    return element


def _draw(shape: Element, figure: Figure) -> None:
    texts = [*map(number_text, figure.numbers)]
    if figure.pixels is not None:
        shape.tag, (height, width) = "mask", figure.pixels.shape
        geometry = {"rle": ", ".join(map(str, row_runs(figure.pixels)))}
        geometry |= zip(_BITMAP, [*texts[:2], str(width), str(height)], strict=True)
    elif figure.kind == "polygon":
        shape.tag = "polygon"
        geometry = {"points": ";".join(f"{x},{y}" for x, y in zip(texts[::2], texts[1::2], strict=True))}
    else:
        turned = Turned.of(figure.numbers) if figure.kind == "rotated" else Turned(figure.numbers, 0)
        shape.tag, geometry = "box", dict(zip(_BOX, map(number_text, turned.box), strict=True))
        if turned.degrees or "rotation" in shape.attrib:
            geometry["rotation"] = number_text(turned.degrees)
    shape.attrib = {
        key: text for key, text in shape.attrib.items() if key in geometry or key not in _GEOMETRY
    } | geometry


class Editor(FileEditor):
    suffix = ".xml"

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        self._tree = XmlTree(part.document)
        root = self._tree.root
        self._images, self._tracks = root.findall("image"), root.findall("track")
        self._children = [elements_in(owner) for owner in (*self._images, *self._tracks)]
        self._new_images: dict[int, Element] = {}
        self._image_ids, self._track_ids = _fresh(self._images, "id"), _fresh(self._tracks, "id")
        self._groups = _fresh(root.iter(), "group_id", first=1)
        self._shortened: set[Element] = set()
        self._renamed_in_track: dict[Element, dict[Element, tuple[int, str]]] = defaultdict(dict)

    def _shapes(self, row: int) -> list[Element]:
        """Those that `reshape` has not merged away."""
        shapes = (self._children[owner][number] for owner, number in self.records(row))
        return [shape for shape in shapes if shape in self._tree.parent(shape) and self._is_visible(shape)]

    def _track_of(self, shape: Element) -> Element | None:
        return owner if (owner := self._tree.parent(shape)).tag == "track" else None

    def _is_visible(self, shape: Element) -> bool:
        return self._track_of(shape) is None or not is_set(shape.get("outside"))

    def _pin(self, shape: Element) -> None:
        """CVAT imports only keyframes. With its neighbours among them, a change stays on its own frame."""
        if (track := self._track_of(shape)) is not None:
            shapes = elements_in(track)
            for each in shapes[max(shapes.index(shape) - 1, 0) : shapes.index(shape) + 2]:
                each.set("keyframe", "1")

    def _drop(self, shape: Element) -> None:
        if (track := self._track_of(shape)) is None:
            self._tree.remove(shape)
        else:
            self._shortened.add(track)
            self._pin(shape)
            shape.set("outside", "1")

    def rename(self, row: int, label: Label) -> None:
        self._declare(label.name)
        for shape in self._shapes(row):
            if (track := self._track_of(shape)) is None:
                shape.set("label", label.name)
            else:
                self._renamed_in_track[track][shape] = int(self.part.raw.image[row]), label.name

    def reshape(self, row: int, label: Label) -> None:
        shapes = self._shapes(row)
        figures = label.figures(at_most=len(shapes))
        for shape, figure in zip(shapes, figures, strict=False):
            self._pin(shape)
            before = copy.deepcopy(shape)
            _draw(shape, figure)
            if (track := self._track_of(shape)) is not None and shape.tag != before.tag:
                # All shapes of a track are of one kind.
                own = self._track_for(copy.deepcopy(shape), int(self.part.raw.image[row]), track.attrib)
                shape.tag, shape.attrib = before.tag, before.attrib
                self._drop(shape)
                owner, number = self.records(row)[shapes.index(shape)]
                self._children[owner][number] = own
        for shape in shapes[len(figures) :]:
            self._drop(shape)

    def set_crowd(self, row: int, label: Label) -> None:
        for shape in self._shapes(row):
            self._pin(shape)
            marks = [each for each in shape if each.get("name", "").lower() in CROWD_NAMES]
            for mark in marks:
                mark.text = str(label.crowd).lower()
            if not marks:
                self._tree.append(shape, _attribute(self._declare_crowd(label.name), "true"))
                self._unmark_others(shape)

    def _unmark_others(self, marked: Element) -> None:
        """In a track, an attribute holds until a keyframe sets it again."""
        track, name = self._track_of(marked), marked[-1].attrib["name"]
        for shape in () if track is None else elements_in(track):
            if all(each.get("name") != name for each in shape):
                self._tree.append(shape, _attribute(name, "false"))

    def remove(self, row: int) -> None:
        for shape in self._shapes(row):
            self._drop(shape)

    def add(self, label: Label) -> None:
        self._declare(label.name)
        position = self.position_of(label.image)
        for shape in _shapes(label, self.labels, self._groups):
            if label.crowd:
                shape[0].set("name", self._declare_crowd(label.name))
            if position is None or position < len(self._images):
                self._tree.append(self._new_image(label.image) if position is None else self._images[position], shape)
            else:
                head = {key: shape.attrib.pop(key) for key in _OF_TRACK if key in shape.attrib}
                self._track_for(shape, position, head)

    def _new_image(self, image: int) -> Element:
        if image not in self._new_images:
            self._new_images[image] = _image(self.labels, image, next(self._image_ids))
            self._tree.append(self._tree.root, self._new_images[image])
        return self._new_images[image]

    def _track_for(self, shape: Element, position: int, head: dict[str, str]) -> Element:
        """Puts a shape into a new track that lasts one frame, and returns it."""
        ref = self.part.raw.images[position]
        task_id, next_frame = ref.record or (None, None)
        track = Element("track", {"id": ""} | head | {"id": str(next(self._track_ids))})
        if task_id is not None and self._tree.root.find("meta/project") is not None:
            track.attrib |= {"task_id": str(task_id), "subset": str(ref.fields.get("subset", ""))}
        shape.attrib = {"frame": str(ref.frame)} | shape.attrib | {"keyframe": "1", "outside": "0"}
        track.append(shape)
        if next_frame is not None:
            track.append(end := copy.deepcopy(shape))
            end.attrib |= {"frame": str(next_frame), "outside": "1"}
        self._tree.append(self._tree.root, track)
        return shape

    def _declare(self, name: str) -> Element | None:
        """The entry of a class in the file's list, if it has a list."""
        if (listing := self._tree.root.find("meta//labels")) is None:
            return None
        entry = next((each for each in listing.findall("label") if clean_name(each.findtext("name")) == name), None)
        if entry is None:
            self._tree.append(listing, entry := _class(name, ()))
            self.source.note("class is", "classes are", _NEW_IN_TASK.format("each"))
        return entry

    def _declare_crowd(self, class_name: str) -> str:
        """The name of the class's attribute for crowds."""
        if (entry := self._declare(class_name)) is None:
            return "iscrowd"
        names = (each.text or "" for each in entry.findall("attributes/attribute/name"))
        if own := next((name for name in names if name.lower() in CROWD_NAMES), None):
            return own
        if (listing := entry.find("attributes")) is None:
            self._tree.append(entry, listing := Element("attributes"))
        self._tree.append(listing, _declaration("iscrowd"))
        self.source.note("class has", "classes have", "a checkbox “iscrowd” that is " + _NEW_IN_TASK.format("it"))
        return "iscrowd"

    def content(self) -> bytes:
        """A track has one class. Unless all its frames get the same new one, each such frame gets its own track."""
        for track, renamed in self._renamed_in_track.items():
            names = {name for _, name in renamed.values()}
            if len(names) == 1 and all(shape in renamed for shape in elements_in(track) if self._is_visible(shape)):
                track.set("label", names.pop())
                continue
            for shape, (position, name) in renamed.items():
                self._track_for(copy.deepcopy(shape), position, track.attrib | {"label": name})
                self._drop(shape)
        for track in self._shortened:
            if not any(map(self._is_visible, elements_in(track))):
                self._tree.remove(track)
        return self._tree.content()


def _fresh(elements: Iterable[Element], name: str, first: int = 0) -> Iterator[int]:
    used = (int(text) for element in elements if (text := element.get(name, "")).isdecimal())
    return count(max(used, default=first - 1) + 1)
