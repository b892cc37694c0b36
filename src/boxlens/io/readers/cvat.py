"""CVAT XML 1.1, for images and for video."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from boxlens.core.errors import InputError
from boxlens.io.parsing.attributes import SCORE_NAMES, as_track
from boxlens.io.parsing.bitmaps import cvat_patch
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.parsing.shapes import Shape, bitmap, ellipse, polygon, rectangle
from boxlens.io.parsing.splits import split_in
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, is_set, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.shape_builder import ShapeBuilder
from boxlens.io.source import AnnotationSource

MAX_FRAMES = 500_000
_KEPT = ("occluded", "keyframe", "z_order", "source", "group_id")


@dataclass(frozen=True)
class _Video:
    id: str | None
    name: str | None
    subset: str
    size: tuple[float, float] | None
    frames: range
    """As the file numbers them."""


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    root, builder = document.xml, ShapeBuilder("cvat", source.as_released, source.keeps_records)
    if root.tag != "annotations":
        raise InputError(f"{document.shown}: expected CVAT's <annotations>, found <{root.tag}>.")
    for element in root.findall("image"):
        name = clean_name(_attribute(element, "name", document.shown))
        place = f"{document.shown}, image {name}"
        size = _numbers([element.get(tag, "") for tag in ("width", "height")], place)
        fields = _subset_fields(element.get("subset", ""))
        if tags := [tag.get("label", "") for tag in element.findall("tag")]:
            fields["tags"] = ", ".join(tags)
        image = builder.add_image(ImageRef(name, stated_size(*size), fields=fields))
        for number, shape in enumerate(element, 1):
            _add(builder, image, shape, shape, f"{place}, shape {number}", (image, number - 1))
    if root.find("track") is not None:
        _add_tracks(builder, root, document.shown)
    if not source.as_released:
        builder.images = _told_apart(builder.images)
    declared = [clean_name(name.text) for name in root.findall("meta//labels/label/name")]
    return replace(builder.finish(document.shown), names={name: name for name in declared})


def _subset_fields(subset: str) -> dict[str, object]:
    if not (subset := clean_name(subset)):
        return {}
    return {"subset": subset, "split": split} if (split := split_in(subset)) else {"subset": subset}


def _told_apart(images: list[ImageRef]) -> list[ImageRef]:
    """Names are unique only within a subset, whose photos lie in a folder of its name."""
    if len({(ref.name, ref.fields.get("subset")) for ref in images}) == len({ref.name for ref in images}):
        return images
    return [replace(ref, name=f"{ref.fields.get('subset', 'default')}/{ref.name}") for ref in images]


def _videos(root: Element, shown: str, as_released: bool) -> Iterator[_Video]:
    """A project numbers the frames of its tasks on from one to the next, and starts again with each subset."""
    tasks, offsets = [] if as_released else root.findall("meta/project/tasks/task"), dict[str, int]()
    for task in tasks or [meta if (meta := root.find("meta")) is not None else Element("meta")]:
        sides = [task.findtext(f".//original_size/{tag}", "") for tag in ("width", "height")]
        first, last = (task.findtext(f".//{tag}", "").strip() for tag in ("start_frame", "stop_frame"))
        stepped = re.search(r"step=([1-9]\d{0,8})", task.findtext(".//frame_filter", ""))
        subset, frames = clean_name(task.findtext(".//subset", "")), range(0)
        if _is_frame(first) and _is_frame(last):
            offset = offsets.get(subset, 0)
            frames = range(offset + int(first), offset + int(last) + 1, int(stepped[1]) if stepped else 1)
            offsets[subset] = frames.start + frames.step * len(frames)
        name = task.findtext("name") or task.findtext("task/name")
        size = stated_size(*_numbers(sides, f"{shown}, <original_size>"))
        yield _Video(task.findtext("id"), name and clean_name(name), subset, size, frames)


def _add_tracks(builder: ShapeBuilder, root: Element, shown: str) -> None:
    videos = list(_videos(root, shown, builder.as_released))
    by_id, several = {video.id: video for video in videos}, len({video.subset for video in videos}) > 1
    image_count = len(builder.images)
    listed = {
        (ref.fields.get("subset", "") if several else "", ref.name.partition(".")[0]): index
        for index, ref in enumerate(builder.images)
    }

    def image_of(video: _Video, frame: int) -> int:
        name = f"frame_{frame:06d}"
        if (key := (video.subset if several else "", name)) not in listed:
            _check_frames(len(listed) + 1, shown)
            fields = _subset_fields(video.subset)
            ref = ImageRef(f"{name}.png", video.size, sequence=video.name or "video", frame=frame, fields=fields)
            following = frame + video.frames.step
            is_last = bool(video.frames) and following not in video.frames
            listed[key] = builder.add_image(replace(ref, record=(video.id, None if is_last else following)))
        return listed[key]

    # Frames without a shape were looked at too.
    _check_frames(sum(len(video.frames) for video in videos), shown)
    for video in videos:
        for frame in video.frames:
            image_of(video, frame)
    for number, track in enumerate(root.findall("track"), 1):
        for position, shape in enumerate(track):
            written = shape.get("frame", "").strip()
            place = f"{shown}, track {number}, frame {written}"
            if not _is_frame(written):
                builder.unreadable(InputError(f"{place}: expected a whole number as the frame."))
            elif not is_set(shape.get("outside")):
                frame = int(written)
                video = by_id.get(track.get("task_id")) or next((v for v in videos if frame in v.frames), videos[0])
                _add(builder, image_of(video, frame), shape, track, place, (image_count + number - 1, position))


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
    try:
        return [*map(float, cells)]
    except ValueError:
        return [*map(float, parse_numbers(cells, lambda _: place))]


def _add(
    builder: ShapeBuilder, image: int, element: Element, owner: Element, place: str, record: tuple[int, int]
) -> None:
    """`owner` has the class and the group: the shape's track, or else the shape itself.

    `record` is the position of its <image> or <track> among all those, images first, and then its own in there.
    """
    try:
        shape = _shape(element, builder.images[image].size, place)
    except InputError as error:
        builder.unreadable(error)
        return
    if shape is None:
        builder.leave_out(element.tag, place)
        return
    written = element.attrib if owner is element else owner.attrib | element.attrib
    attributes = {child.attrib["name"]: child.text or "" for child in element if "name" in child.attrib}
    cell = next((text for name, text in attributes.items() if name.lower() in SCORE_NAMES), element.get("score"))
    try:
        score = _numbers([cell], place)[0] if cell else math.nan
    except InputError:
        # Annotators also rate their own confidence in words.
        score = math.nan
    fields = {name: written[name] for name in _KEPT if name in written} | attributes
    track = as_track(attributes.get("track_id") if owner is element else owner.get("id"))
    group = None if (group_id := written.get("group_id")) in ("", "0") else group_id
    builder.add_shape(
        image, owner.get("label", ""), shape, place, score, fields=fields, track=track, group=group, record=record
    )


def _shape(element: Element, image_size: tuple[float, float] | None, place: str) -> Shape | None:
    def numbers(*names: str) -> list[float]:
        return _numbers([*(_attribute(element, name, place) for name in names), element.get("rotation", "0")], place)

    match element.tag:
        case "box":
            *box, degrees = numbers("xtl", "ytl", "xbr", "ybr")
            return rectangle(box, degrees)
        case "polygon":
            return polygon(_numbers(re.split("[,;]", _attribute(element, "points", place)), place), place)
        case "ellipse":
            return ellipse(*numbers("cx", "cy", "rx", "ry"))
        case "mask":
            left, top, width, height, _ = numbers("left", "top", "width", "height")
            return bitmap(cvat_patch(left, top, width, height, element.get("rle", "")), image_size)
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
    not_kept="attributes and tracks",
)
