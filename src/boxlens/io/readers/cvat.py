"""CVAT XML 1.1, for images and for video."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from boxlens.core.errors import InputError
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.parsing.shapes import Box, around_ellipse, around_points, around_turned
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef, RawAnnotations, clean_name, is_set, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

MAX_FRAMES = 500_000


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    root, builder = document.xml, AnnotationsBuilder("cvat")
    if root.tag != "annotations":
        raise InputError(f"{document.shown}: expected CVAT's <annotations>, found <{root.tag}>.")
    for element in root.findall("image"):
        name = clean_name(_attribute(element, "name", document.shown))
        place = f"{document.shown}, image {name}"
        size = _numbers([element.get(tag, "") for tag in ("width", "height")], place)
        image = builder.add_image(ImageRef(name, stated_size(*size)))
        for number, shape in enumerate(element, 1):
            _add(builder, image, shape, shape.get("label", ""), f"{place}, shape {number}")
    if root.find("track") is not None:
        _add_tracks(builder, root, document.shown)
    declared = [clean_name(name.text) for name in root.findall("meta//labels/label/name")]
    return replace(builder.finish(document.shown), names={name: name for name in declared})


def _add_tracks(builder: AnnotationsBuilder, root: Element, shown: str) -> None:
    size = [root.findtext(f"meta//original_size/{tag}", "") for tag in ("width", "height")]
    frame_size = stated_size(*_numbers(size, f"{shown}, <original_size>"))
    listed = {ref.name.partition(".")[0]: index for index, ref in enumerate(builder.images)}

    def image_of(frame: int) -> int:
        name = f"frame_{frame:06d}"
        if name not in listed:
            _check_frames(len(listed) + 1, shown)
            listed[name] = builder.add_image(ImageRef(f"{name}.png", frame_size))
        return listed[name]

    # Frames without a shape were looked at too.
    first, last = (root.findtext(f"meta//{tag}", "").strip() for tag in ("start_frame", "stop_frame"))
    step = re.search(r"step=([1-9]\d{0,8})", root.findtext("meta//frame_filter", ""))
    if _is_frame(first) and _is_frame(last):
        frames = range(int(first), int(last) + 1, int(step[1]) if step else 1)
        _check_frames(len(frames), shown)
        for frame in frames:
            image_of(frame)
    for number, track in enumerate(root.findall("track"), 1):
        for shape in track:
            written = _attribute(shape, "frame", f"{shown}, track {number}").strip()
            place = f"{shown}, track {number}, frame {written}"
            if not _is_frame(written):
                raise InputError(f"{place}: expected a whole number as the frame.")
            if not is_set(shape.get("outside")):
                _add(builder, image_of(int(written)), shape, track.get("label", ""), place)


def _check_frames(count: int, shown: str) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"{shown}: the video has more than the limit of {MAX_FRAMES:,} frames.")


def _is_frame(text: str) -> bool:
    return re.fullmatch(r"[0-9]{1,9}", text) is not None


def _attribute(element: Element, name: str, place: str) -> str:
    if name not in element.attrib:
        raise InputError(f"{place}: expected the attribute {name} on <{element.tag}>.")
    return element.attrib[name]


def _numbers(cells: list[str], place: str) -> list[float]:
    return [float(number) for number in parse_numbers(cells, lambda _: place)]


def _add(builder: AnnotationsBuilder, image: int, shape: Element, label: str, place: str) -> None:
    box = _box(shape, place)
    if box is None:
        builder.skipped[shape.tag] += 1
        return
    scores = [child.text or "" for child in shape if child.get("name", "").lower() in ("score", "confidence")]
    (score,) = _numbers(scores[:1] or [shape.get("score", "nan")], place)
    builder.add(image, label, box, place, score)


def _box(shape: Element, place: str) -> Box | None:
    def numbers(*names: str) -> list[float]:
        return _numbers([*(_attribute(shape, name, place) for name in names), shape.get("rotation", "0")], place)

    match shape.tag:
        case "box":
            left, top, right, bottom, degrees = numbers("xtl", "ytl", "xbr", "ybr")
            return around_turned((left, top, right, bottom), degrees, ((left + right) / 2, (top + bottom) / 2))
        case "polygon":
            return around_points(_numbers(re.split("[,;]", _attribute(shape, "points", place)), place), place)
        case "ellipse":
            return around_ellipse(*numbers("cx", "cy", "rx", "ry"))
        case "mask":
            left, top, width, height, _ = numbers("left", "top", "width", "height")
            return left, top, left + width, top + height
    return None


READER = FileReader(
    name="cvat",
    title="CVAT XML",
    suffixes=(".xml",),
    syntax="xml",
    recognises=lambda document: document.xml.tag == "annotations",
    signature="<annotations>",
    read=read,
    lists_images=True,
    not_kept="attributes, tracks, rotations and outlines",
)
