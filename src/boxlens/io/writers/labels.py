"""A whole set of labels, ready to be written, and what a writer makes of it."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from boxlens.core.arrays import Flags, Floats
from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.images import ImageInfo
from boxlens.core.wording import listed, number_of
from boxlens.io.pairing.classes import ids_of
from boxlens.io.pairing.image_names import file_names, split_suffix
from boxlens.io.private_paths import is_absolute
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.registry import format_of
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.label import Label, shape_of
from boxlens.io.writers.layout import common_folder, photo_path, split_of, usual_split, without_photo_folder
from boxlens.io.writers.masks import usable_mask

GUIDE = "README.md"
"""A file that says how to import the others. It is left out where only one file is asked for."""
ADDED = -1
"""The `row` of a box that the files do not have."""


@dataclass(frozen=True)
class Export:
    files: Mapping[str, bytes]
    notes: Sequence[str]
    """What the files cannot hold, or hold differently."""
    boxes: int | None = None
    """How many were written, where that is not all of them."""

    @property
    def label_files(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if name != GUIDE}

    def zipped(self) -> bytes:
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.files.items():
                archive.writestr(name, content)
        return stream.getvalue()


@dataclass(frozen=True, eq=False)
class Labels:
    """`images` and `classes` may also hold some that only the predictions have."""

    boxes: Boxes
    images: tuple[ImageInfo, ...]
    classes: tuple[str, ...]
    class_list: Mapping[str, str]
    source: AnnotationSource
    raw: RawAnnotations
    model: str | None = None
    """If given, the boxes are this model's predictions, for annotators to start from. All else is still the labels'."""
    has_scores: bool = False

    def label(self, row: int) -> Label:
        boxes, image = self.boxes, self.boxes.image.item(row)
        return Label(
            image,
            self.images[image].size,
            self.classes[boxes.class_index[row]],
            *shape_of(boxes, row),
            boxes.crowd.item(row),
            boxes.difficult.item(row),
            boxes.score.item(row) if self.has_scores else None,
        )

    def on_image(self, image: int) -> list[Label]:
        span = self.boxes.span(image)
        return [self.label(row) for row in range(span.start, span.stop)]

    @cached_property
    def rotated(self) -> Flags:
        corners = self.boxes.corners
        return np.zeros(len(self.boxes), bool) if corners is None else np.isfinite(corners[:, 0, 0])

    @cached_property
    def masked(self) -> Flags:
        mask = self.boxes.mask
        return np.zeros(len(self.boxes), bool) if mask is None else np.array([bool(usable_mask(m)) for m in mask], bool)

    @property
    def has_shapes(self) -> bool:
        return bool(self.rotated.any() or self.masked.any())

    def part(self, boxes: Flags, images: Flags) -> "Labels":
        """Only these images, with those of their boxes that are flagged."""
        kept = self.boxes[boxes & images[self.boxes.image]]
        kept = replace(kept, image=(np.cumsum(images) - 1)[kept.image])
        return replace(self, boxes=kept, images=tuple(compress(self.images, images)))

    def without_shapes(self) -> "Labels":
        return replace(self, boxes=replace(self.boxes, corners=None, mask=None))

    @cached_property
    def written_images(self) -> list[int]:
        if self.model is not None:
            return list(range(len(self.images)))
        with_boxes = set(self.boxes.image.tolist())
        return [index for index, image in enumerate(self.images) if image.origin is not None or index in with_boxes]

    @cached_property
    def photo_names(self) -> dict[int, str]:
        """Of the written images. A label file's path is not its photo's, so its folder and extension are mended."""
        names = {index: self._name_to_write(self.images[index]) for index in self.written_images}
        if format_of(self.raw).file_per_image:
            own = [name for index, name in names.items() if self.images[index].origin is not None]
            folder = common_folder(own)
            names = {index: self._photo_path(index, name.removeprefix(folder)) for index, name in names.items()}
        elif len(files := box_files(self.source.files)) > 1:
            # Reading puts a file's folder before its image names, but COCO's annotations/ holds no photos.
            folders = {posixpath.dirname(file.name) for file in files}
            for folder in (each for each in folders if posixpath.basename(each).lower() == "annotations"):
                names = {index: name.removeprefix(f"{folder}/") for index, name in names.items()}
        return {index: name + self._lacking_suffix(self.images[index]) for index, name in names.items()}

    @cached_property
    def shown_photo_names(self) -> dict[int, str]:
        """For where a download's filter cannot find a path, as in a file's name: those that pages show."""
        return {
            index: self.images[index].name + self._lacking_suffix(self.images[index]) if is_absolute(name) else name
            for index, name in self.photo_names.items()
        }

    def _photo_path(self, index: int, label_path: str) -> str:
        photo = self.images[index].photo
        return photo_path(label_path, photo.name if photo else None)

    def _name_to_write(self, image: ImageInfo) -> str:
        """An absolute path is written as the files have it, though pages show a shorter name."""
        if not self.source.is_shared or image.origin is None:
            return image.name
        written = self.raw.images[image.origin].name
        return written if is_absolute(written) else image.name

    def _lacking_suffix(self, image: ImageInfo) -> str:
        stated = None if image.origin is None else self.raw.images[image.origin].alias
        known = image.photo.name if image.photo else stated or ""
        return "" if split_suffix(image.name)[1] else known.removeprefix(split_suffix(known)[0])

    def file_names(self, suffix: str, place: Callable[[str], str]) -> tuple[dict[int, str], list[str]]:
        """A file for each written image, and a note if any could not be named after its photo.

        Args:
            suffix: Of the files.
            place: Given a photo's path, the same name in the folder of its label file.
        """
        photos = [name.replace("\\", "/") for name in self.shown_photo_names.values()]
        folder = common_folder(photos)
        photos = [name.removeprefix(folder) for name in photos]
        files = list(file_names(map(place, self._in_split_folders(photos)), suffix))
        stems = [split_suffix(posixpath.basename(photo))[0] for photo in photos]
        renamed = [
            f"{photo} as {file}"
            for photo, stem, file in zip(photos, stems, files, strict=True)
            if posixpath.basename(file) != stem + suffix
        ]
        notes = [f"Not every file can be named after its photo: {listed(renamed)}."] if renamed else []
        return dict(zip(self.written_images, files, strict=True)), notes

    def _in_split_folders(self, photos: list[str]) -> list[str]:
        """A split that only a file's name or a field gave, as in instances_val.json, gets a folder."""
        splits = [split_of(self.images[index]) for index in self.written_images]
        if len(set(splits)) == 1:
            return photos
        return [
            f"{split}/{without_photo_folder(photo)}" if split and not usual_split(posixpath.dirname(photo)) else photo
            for photo, split in zip(photos, splits, strict=True)
        ]

    @cached_property
    def class_ids(self) -> dict[str, int | None]:
        """The listed classes and then the used ones, each with the number that the files give it."""
        numbers = ids_of(list(self.class_list))
        known: dict[str, int | None] = dict.fromkeys(self.class_list.values())
        known |= zip(self.class_list.values(), numbers or (), strict=False)
        used = [self.classes[class_index] for class_index in np.unique(self.boxes.class_index)]
        if not known and self.raw.class_kind == "ids":
            known = {name: number[0] for name in used if (number := ids_of([name]))}
        return known | {name: None for name in used if name not in known}

    def require_pixels(self) -> None:
        if any(self.images[index].size_is_assumed for index in self.written_images):
            raise InputError(
                "This format holds pixels, but the boxes are fractions of images whose size is unknown. "
                "Add the photos (--images)."
            )

    def fractions(self, boxes: Boxes) -> Floats:
        sizes = np.array([image.size or (np.nan, np.nan) for image in self.images], float)[boxes.image]
        if unsized := [self.photo_names[index] for index in np.unique(boxes.image[np.isnan(sizes[:, 0])])]:
            raise InputError(
                f"This format holds fractions of the image, but no file gives the size of {listed(unsized)}. "
                "Add the photos (--images)."
            )
        return np.asarray(boxes.xyxy / np.tile(sizes, 2))

    def size_note(self, rest: str) -> Iterator[str]:
        if unsized := [self.photo_names[index] for index in self.written_images if not self.images[index].size]:
            yield f"No size is known for {number_of(len(unsized), 'image')} ({listed(unsized)}){rest}"

    def suffix_note(self, rest: str = ".") -> Iterator[str]:
        if bare := [name for name in self.photo_names.values() if not split_suffix(name)[1]]:
            yield f"No extension is known for {number_of(len(bare), 'file name')} ({listed(bare)}){rest}"

    def companion(self, *names: str) -> File | None:
        """A file of the source that holds no labels, by its name in any folder."""
        return next((file for file in self.source.files if file.basename.lower() in names), None)


def note_on(flags: ArrayLike, noun: str, plural: str, rest: str) -> Iterator[str]:
    if number := np.count_nonzero(flags):
        yield f"{number_of(int(number), noun, plural)} {rest}"


def tidy(number: float) -> int | float:
    """Without the noise of arithmetic, and whole where it is whole."""
    rounded = round(number, 9)
    return int(rounded) if rounded.is_integer() else rounded
