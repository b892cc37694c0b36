"""Whether two sets of labels are versions of one set. Fingerprints are stored, so the hashes must not change."""

import hashlib
import json
import os
import posixpath
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from boxlens.core import geometry
from boxlens.core.arrays import Floats, Ints, group_starts
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.file import File, reading
from boxlens.features.review.anchors import Size, path_parts, rescaled
from boxlens.io.loading import Run
from boxlens.io.readers.companions import box_files
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.labels import Labels
from boxlens.render.drawing.marks import Box

Keys = NDArray[np.uint64]
_HALF = np.uint64(32)
_BOX_BITS = np.uint64(0xFFFFFFFF)
# Unrelated sets share a box or two by chance, and many where one box, such as the whole frame, is on every image.
_LEAST_DISTINCT_BOXES = 3
_LEAST_SHARE = 0.25
_SMALL_SET = 8
_MOVED_IOU = 0.5
_PHOTO_START = 32 * 1024


class Summary(Struct, frozen=True):
    files: str | None
    """SHA-256 of the files' bytes, which stays the same however they are read."""
    location: str | None
    """SHA-256 of their path. Uploads have none."""
    is_anonymous: bool
    """One image, named only after its label file, which may be called anything."""
    few_labels: tuple[tuple[int, Size | None, Box], ...] | None
    """Of a small set: each label's image hash, image size and corners."""


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A key stands for a label: a hash of its image's name in the high 32 bits, and of its box in the low ones."""

    digest: str
    summary: Summary
    written_keys: Keys
    """Sorted. From the numbers in the files, which need no photos and no notation."""
    pixel_keys: Keys
    """Sorted. From the corners in pixels, which survive an export to another format."""


@dataclass(frozen=True, eq=False)
class Likeness:
    differences: int
    """Labels that only one of the two versions has."""
    same_location: bool
    images: Keys
    """Hashes of the images that both have."""


def fingerprint_of(labels: Labels, run: Run) -> Fingerprint:
    """`run` says what state the files were in when `labels` were read."""
    raw, boxes = labels.raw, labels.boxes
    if not raw.images:
        return _without_labels(run.data)
    stems = [path_parts(image.name)[-1] for image in raw.images]
    written = _keys(_name_hashes(stems)[raw.image], raw.numbers, 9)
    image_hashes = _name_hashes([path_parts(image.name)[-1] for image in labels.images])
    # The digest leaves out the order of images, classes and labels.
    class_hashes = _name_hashes([json.dumps([key, raw.names.get(key)]) for key in raw.classes])
    marks = class_hashes[raw.class_index] << _HALF | (raw.crowd + 2 * raw.difficult).astype(np.uint64)
    content = np.sort(_mixed(_mixed(written & _BOX_BITS if raw.anonymous else written) ^ marks))
    names = json.dumps([] if raw.anonymous else sorted(stems)).encode()
    few_labels = None
    if len(boxes) <= _SMALL_SET:
        rows = zip(boxes.image.tolist(), boxes.xyxy.tolist(), strict=True)
        few_labels = tuple((int(image_hashes[image]), labels.images[image].size, tuple(box)) for image, box in rows)
    return Fingerprint(
        hashlib.sha256(names + content.astype("<u8").tobytes()).hexdigest(),
        Summary(*_file_hashes(labels.source, run), raw.anonymous, few_labels),
        _distinct(np.sort(written)),
        _distinct(np.sort(_keys(image_hashes[boxes.image], boxes.xyxy, 1))),
    )


def _without_labels(data: Dataset) -> Fingerprint:
    """Work that starts from nothing is known by its photos, so another model continues it; or by the predictions."""
    marks = [
        _start_of(image.photo) or data.pred.xyxy[data.pred.span(index)].astype("<f8").tobytes()
        for index, image in enumerate(data.images)
    ]
    names = _name_hashes([path_parts(name)[-1] for name in data.images.name])
    keys = _distinct(np.sort(names << _HALF | np.array([zlib.crc32(mark) for mark in marks], np.uint64)))
    digest = hashlib.sha256(b"no labels" + keys.astype("<u8").tobytes()).hexdigest()
    return Fingerprint(digest, Summary(None, None, False, None), keys, keys)


def _start_of(photo: File | None) -> bytes:
    if photo:
        with suppress(InputError), reading(photo.shown), photo.opener() as stream:
            return stream.read(_PHOTO_START)
    return b""


def likeness(a: Fingerprint, b: Fingerprint) -> Likeness | None:
    """None for unrelated sets. Only images that both have count, as images may have been added or deleted."""
    same_location = a.summary.location is not None and a.summary.location == b.summary.location
    if a.digest == b.digest or (a.summary.files is not None and a.summary.files == b.summary.files):
        return Likeness(0, same_location, _distinct(b.written_keys >> _HALF))
    nameless = (a.summary.is_anonymous or b.summary.is_anonymous) and _has_one_image(a) and _has_one_image(b)
    found = []
    for ours, theirs in ((a.written_keys, b.written_keys), (a.pixel_keys, b.pixel_keys)):
        if nameless:
            ours, theirs = ours & _BOX_BITS, theirs & _BOX_BITS
        shared = ours[_among(ours, theirs)]
        on_common_images = ours[_among(ours >> _HALF, theirs >> _HALF)]
        fewest = min(len(on_common_images), int(_among(theirs >> _HALF, ours >> _HALF).sum()))
        shares_much = len(shared) >= max(1, _LEAST_SHARE * fewest)
        is_no_chance = len(_distinct(np.sort(shared & _BOX_BITS))) >= _LEAST_DISTINCT_BOXES
        edited_in_place = same_location and (shares_much or min(len(ours), len(theirs)) == fewest == 1)
        if (shares_much and is_no_chance) or edited_in_place or _one_small_edit(a.summary, b.summary, nameless):
            differences = len(ours) + len(theirs) - 2 * len(shared)
            found.append(Likeness(differences, same_location, _distinct(on_common_images >> _HALF)))
    return min(found, key=lambda each: each.differences, default=None)


def _one_small_edit(a: Summary, b: Summary, nameless: bool) -> bool:
    """A small set has too few labels to rule out chance, so most must be equal. One of those may have moved."""
    if not a.few_labels or not b.few_labels:
        return False
    fewer, more = sorted((a.few_labels, b.few_labels), key=len)
    fits = [
        max(
            float(geometry.iou(box, rescaled(other, other_size, size))) if nameless or image == other_image else 0
            for other_image, other_size, other in more
        )
        for image, size, box in fewer
    ]
    equal = sum(fit > 0.999 for fit in fits)
    kept = min(equal + 1, sum(fit >= _MOVED_IOU for fit in fits))
    return 2 * kept > len(more) or (2 * equal == len(more) and equal == len(fewer))


def _has_one_image(fingerprint: Fingerprint) -> bool:
    return len(_distinct(fingerprint.written_keys >> _HALF)) == 1


def _distinct(ordered: Keys) -> Keys:
    return ordered[group_starts(ordered)]


def _among(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    if not len(ordered):
        return np.zeros(len(keys), bool)
    places: Ints = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.asarray(ordered[places] == keys)


def _name_hashes(names: Sequence[str]) -> Keys:
    return np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.uint64)


def _keys(image_hashes: Keys, boxes: Floats, decimals: int) -> Keys:
    # Adding zero turns -0.0 into 0.0.
    rounded = np.round(np.clip(np.nan_to_num(boxes, nan=-1e12), -1e12, 1e12).astype(float), decimals) + 0.0
    box_hashes = np.zeros(len(boxes), np.uint64)
    for column in rounded.view(np.uint64).T:
        box_hashes = _mixed(box_hashes ^ column)
    return image_hashes << _HALF | box_hashes & _BOX_BITS


def _mixed(values: Keys) -> Keys:
    """Spreads every bit over the whole word, for half a million labels at once."""
    for _ in range(3):
        values = (values ^ values >> _HALF) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return values


def _file_hashes(source: AnnotationSource, run: Run) -> tuple[str | None, str | None]:
    """`Summary.files` and `Summary.location`. The first is None where the files are no longer what was read."""
    try:
        if not (files := box_files(source.files)):
            return None, None
        # With one file an image, the file's name is part of what it says.
        names = [file.basename.encode(errors="replace") if len(files) > 1 else b"" for file in files]
        parts = sorted(hashlib.sha256(name + file.read()).digest() for name, file in zip(names, files, strict=True))
    except InputError:
        return None, None
    is_as_read = all(file.stamp() == run.stamps.get(file) for file in files)
    return hashlib.sha256(b"".join(parts)).hexdigest() if is_as_read else None, _location_hash(files)


def _location_hash(files: Sequence[File]) -> str | None:
    """Of the one file, or of the folder or zip that holds several."""
    file = files[0]
    if file.path and len(files) == 1:
        place = str(file.path.resolve())
    elif file.listed_in:
        container, name = file.listed_in
        place = str(container.resolve() / (name if len(files) == 1 else posixpath.dirname(name)))
    else:
        return None
    return hashlib.sha256(os.fsencode(place)).hexdigest()
