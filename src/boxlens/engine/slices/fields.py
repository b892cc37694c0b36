"""The fields of a data set: those that its files gave, and those that can be computed."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.core.table import Column, object_column
from boxlens.engine.overlaps import find_pairs
from boxlens.engine.slices.field import Field, field_from

PHOTO_FIELDS = ("brightness", "blur")
SIZE_NAMES = ("small", "medium", "large")
_SIZE_LIMITS = (32**2, 96**2)
_Maker = Callable[[str], Field]


class Fields(Mapping[str, Field]):
    """By name. Each is made when it is first read; reading `brightness` or `blur` opens every photo."""

    def __init__(self, data: Dataset) -> None:
        # The makers refer to the data alone, so that no cycle keeps a closed run in memory.
        self._data, self._made = data, dict[str, Field]()
        self._makers: dict[str, _Maker] = {"class": partial(_class, data)}
        self._computed = {"class": "class"}
        for prefix, makers in (("box", _kept_on_boxes(data)), ("image", _kept_on_images(data))):
            for name, maker in makers:
                self._add(name, prefix, maker)
        for name, maker in _computable(data):
            self._computed[self._add(name, "computed", maker)] = name

    def _add(self, name: str, prefix: str, maker: _Maker) -> str:
        """A name that is taken gets a prefix, and none holds the signs of a condition."""
        name = re.sub(r"[=<>!]", "_", name).strip() or "unnamed"
        while name in self._makers:
            name = f"{prefix}_{name}"
        self._makers[name] = maker
        return name

    def __getitem__(self, name: str) -> Field:
        if name not in self._made:
            self._made[name] = self._makers[name](name)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def computed_as(self, name: str) -> str | None:
        """The usual name of a computed field, which a field of the files may have taken. None for any other."""
        return self._computed.get(name)

    @cached_property
    def of_photos(self) -> list[str]:
        return [name for name, usual in self._computed.items() if usual in PHOTO_FIELDS]

    @property
    def needs_measuring(self) -> bool:
        """Whether there are photos whose brightness and blur are not known yet."""
        meter = self._data.photo_meter
        return bool(meter and self.of_photos and not meter.has_measured(self._data.images.photo.tolist()))

    def measure_photos(self, progress: Callable[[float], None]) -> None:
        if meter := self._data.photo_meter:
            meter.measure(self._data.images.photo.tolist(), progress)

    def varied(self) -> list[Field]:
        """Those worth offering: with two values or more, not a name for each row, and with no photo to wait for."""
        waiting = self.of_photos if self.needs_measuring else ()
        return [self[name] for name in self if name not in waiting and self._is_varied(name)]

    def _is_varied(self, name: str) -> bool:
        if self.computed_as(name) == "image":
            return False
        field = self[name]
        values = np.concatenate([_ends(column) for column in field.columns.values()])
        is_a_name = len(field.texts or ()) > max(1, 0.9 * len(field.reference)) and name != "class"
        return len(np.unique(values)) > 1 and not is_a_name


def _ends(column: Floats) -> Floats:
    """The least and the greatest value, and NaN if any is missing."""
    return np.array([np.fmin.reduce(column), np.fmax.reduce(column), column.min()] if len(column) else [])


def _tables(data: Dataset) -> dict[str, Boxes]:
    return {"gt": data.gt, "pred": data.pred}


def _kept_on_boxes(data: Dataset) -> Iterator[tuple[str, _Maker]]:
    for name in {**data.gt.fields, **data.pred.fields}:
        written = {role: boxes.fields[name] for role, boxes in _tables(data).items() if name in boxes.fields}
        whose = " and ".join({"gt": "the labels", "pred": "the predictions"}[role] for role in written)
        yield name, partial(field_from, help_text=f"An attribute of {whose}", written=written)


def _kept_on_images(data: Dataset) -> Iterator[tuple[str, _Maker]]:
    for name, column in zip(
        data.images.metadata_names, () if data.images.metadata is None else data.images.metadata.T, strict=True
    ):
        yield name, partial(field_from, help_text="From the table of image fields", written={"images": column})
    for name, column in data.images.fields.items():
        yield name, partial(field_from, help_text="An attribute of the images", written={"images": column})


def _computable(data: Dataset) -> Iterator[tuple[str, _Maker]]:
    images = data.images

    def of_boxes(help_text: str, measure: Callable[[Boxes], Floats], texts: tuple[str, ...] | None = None) -> _Maker:
        return lambda name: Field(name, help_text, {role: measure(each) for role, each in _tables(data).items()}, texts)

    def of_one(table: str, help_text: str, column: Callable[[], Column]) -> _Maker:
        return lambda name: field_from(name, help_text, {table: column()})

    if not images.size_is_assumed.any():
        yield "size", of_boxes("As COCO has it: small below 32² pixels, large from 96²", _size, SIZE_NAMES)
        yield "area", of_boxes("In square pixels", lambda boxes: boxes.size_area)
        yield "aspect_ratio", of_boxes("Width divided by height", _aspect_ratio)
    if (images.size > 0).any():
        edge_help = "From the box to the image's nearest edge, as a share of the image's width or height"
        yield "edge_distance", of_boxes(edge_help, partial(_edge_distance, images.size))
    if len(data.gt):
        yield "crowding", of_one("gt", "A label's highest IoU with another label", partial(_crowding, data.gt))
        yield "objects_in_image", of_one("images", "The number of labelled objects", partial(_objects, data))
    if data.has_scores:
        yield "score", of_one("pred", "The prediction's confidence", lambda: data.pred.score)
    if (track := data.gt.track) is not None:
        yield "track", of_one("gt", "The id that an object keeps", lambda: np.where(track < 0, np.nan, track))
    yield "folder", of_one("images", "The folder that the image is in", partial(_folders, data))
    if any(images.sequence):
        yield "sequence", of_one("images", "The video that the image is a frame of", lambda: images.sequence)
    if (frame := images.frame).max(initial=-1) >= 0:
        yield "frame", of_one("images", "The image's number in its video", lambda: np.where(frame < 0, np.nan, frame))
    yield "image", of_one("images", "The image's name", lambda: images.name)
    if (meter := data.photo_meter) and any(images.photo):
        photos = images.photo.tolist()
        yield "brightness", of_one("images", "From 0 for black to 1 for white", lambda: meter.measure(photos)[:, 0])
        yield "blur", of_one("images", "From 0 for sharp to 1 for no detail", lambda: meter.measure(photos)[:, 1])


def _class(data: Dataset, name: str) -> Field:
    columns = {role: boxes.class_index.astype(float) for role, boxes in _tables(data).items()}
    return Field(name, "The box's class", columns, data.classes)


def _size(boxes: Boxes) -> Floats:
    small_below, large_from = _SIZE_LIMITS
    size: Floats = (boxes.size_area >= small_below).astype(float) + (boxes.size_area >= large_from)
    return size


def _aspect_ratio(boxes: Boxes) -> Floats:
    x1, y1, x2, y2 = boxes.xyxy.T
    return ratio(x2 - x1, y2 - y1, np.nan)


def _edge_distance(sizes: Floats, boxes: Boxes) -> Floats:
    (x1, y1, x2, y2), (width, height) = boxes.xyxy.T, np.where(sizes > 0, sizes, np.nan).take(boxes.image, axis=0).T
    nearest = np.minimum(np.minimum(x1, width - x2) / width, np.minimum(y1, height - y2) / height)
    distance: Floats = np.maximum(nearest, 0)
    return distance


def _crowding(gt: Boxes) -> Floats:
    rows, highest = np.flatnonzero(~gt.crowd), np.zeros(len(gt))
    alike = replace(gt, class_index=np.zeros_like(gt.class_index), fields={})[rows]
    for pairs in find_pairs(alike, alike, same_class=True).blocks():
        others = pairs[pairs.pred != pairs.gt]
        np.maximum.at(highest, rows[others.pred], others.iou)
    return highest


def _objects(data: Dataset) -> Column:
    return np.bincount(data.gt.image[~data.gt.crowd], minlength=len(data.images))


def _folders(data: Dataset) -> Column:
    """By the first that has any: the images' names, their photos' names, or a field that holds a path for each."""
    images = data.images
    photos = [photo.name if photo else "" for photo in images.photo]
    paths = (
        each
        for each in map(np.ndarray.tolist, images.fields.values())
        if all(isinstance(cell, str) and "/" in cell for cell in each) and len(set(each)) == len(each)
    )
    for names in (images.name.tolist(), photos, *paths):
        folders = [name.replace("\\", "/").rpartition("/")[0] for name in names]
        if len(set(folders)) > 1:
            return object_column(folders)
    return object_column([name.rpartition("/")[0] for name in images.name])
