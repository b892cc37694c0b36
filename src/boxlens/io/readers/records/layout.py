"""A layout says under which keys a tool writes its images and boxes. This finds them in decoded JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from boxlens.core.geometry import Convention

Paths = tuple[str, ...]
"""Alternatives, of which the first that has a value counts. A dot leads into a nested record: "image.path"."""
IMAGE_NAMES = ("file_name", "filename", "image_name", "image_path", "img_path", "imagefilename", "image.path", "image")
_OBJECTS_TRIED = 20


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    title: str
    objects: Paths = ("", "detections", "predictions", "objects", "boxes", "results")
    """From an image's entry to its objects: a list of records, or a record of parallel lists. "" is the entry."""
    box: Paths
    """From an object to its coordinates. "" is the object."""
    sides: tuple[str, ...] = ()
    """The keys of the four coordinates, unless they are a list."""
    required: Paths = ()
    """Keys that an object must also have for the layout to be recognised."""
    convention: Convention = "xyxy"
    y_first: bool = False
    unit: Literal["pixels", "fractions", "thousandths"] = "pixels"
    fixed_notation: bool = True
    fixed_unit: bool = True
    label: Paths = ("label", "name", "class", "category")
    score: Paths = ("score", "confidence")
    track: Paths = ("track_id", "tracker_id")
    corners: Paths = ()
    """`x1 y1 ... x4 y4` of a rotated box, which take the place of `box`."""
    polygon: Paths = ()
    """An outline that makes an object even without a `box`."""
    background: tuple[str, ...] = ()
    """How the classes start whose outlines are no objects."""
    image: Paths = IMAGE_NAMES
    kind: Literal["model", "data set", "either"] = "model"
    prepare: Callable[[Any], Any] = lambda content: content
    """Unwraps the content, for a tool whose records need more than other keys."""
    class_names: Callable[[Any], Mapping[Any, Any]] = lambda content: {}

    def objects_in(self, entry: Any) -> list[Any] | dict[str, Any] | None:
        """The objects of one image's entry, or None if it has no place for any."""
        for path in self.objects:
            found = at(entry, path)
            if isinstance(found, list) or (
                isinstance(found, dict) and not self.sides and _is_list_of_lists(first(found, self.box))
            ):
                return found
        return None

    def has_boxes(self, entry: Any) -> bool:
        """Whether this is one image's entry in this layout. Parallel lists show that even when they are empty."""
        objects = self.objects_in(entry)
        if isinstance(objects, dict):
            return all(key in objects for key in self.required)
        return any(map(self._is_object, islice(objects or (), _OBJECTS_TRIED)))

    def _is_object(self, record: Any) -> bool:
        if not isinstance(record, dict) or not all(key in record for key in self.required):
            return False
        if first(record, (*self.corners, *self.polygon)) is not None and first(record, self.label) is not None:
            return True
        box = first(record, self.box)
        if self.sides:
            return isinstance(box, dict) and all(side in box for side in self.sides)
        return isinstance(box, list) and not _is_list_of_lists(box)

    def is_empty(self, entry: Any) -> bool:
        return self.objects_in(entry) == []

    def finds_boxes(self, content: Any, most: int | None = None) -> bool:
        """Whether any image, or any of the first `most`, has boxes in this layout."""
        return any(self.has_boxes(entry) for _, entry in islice(self.entries(content), most))

    def finds_empty_image(self, content: Any) -> bool:
        # Any settings file may have an empty list, so under a key it counts only if that has an extension.
        entries = self.entries(content)
        return any(self.is_empty(entry) for key, entry in entries if not isinstance(key, str) or "." in key)

    def entries(self, content: Any) -> Iterator[tuple[str | int | None, Any]]:
        """Each image's entry, after its key, its position, or None if the content is a single entry."""
        content = self.prepare(content)
        if self.has_boxes(content) or self.is_empty(content):
            yield None, content
        elif isinstance(content, dict):
            yield from content.items()
        elif isinstance(content, list):
            yield from enumerate(content)


def at(record: Any, path: str) -> Any:
    for key in path.split(".") if path else ():
        record = record.get(key) if isinstance(record, dict) else None
    return record


def first(record: Any, paths: Paths) -> Any:
    """The value at the first of the paths that has one."""
    if isinstance(record, dict):
        for path in paths:
            value = at(record, path) if "." in path or not path else record.get(path)
            if value is not None and value != "":
                return value
    return None


def _is_list_of_lists(value: Any) -> bool:
    return isinstance(value, list) and (not value or any(isinstance(item, list) for item in value[:_OBJECTS_TRIED]))
