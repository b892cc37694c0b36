"""From paths, uploads or arrays to a checked data set."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from boxlens.core.dataset import Dataset
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.core.nms_settings import Suppression
from boxlens.core.notices import Notice
from boxlens.core.wording import legible
from boxlens.engine.evaluator import Evaluator
from boxlens.io.checks.interpretation import Interpretation
from boxlens.io.checks.outcomes import checked
from boxlens.io.files import files_at
from boxlens.io.fixes import parse_fixes
from boxlens.io.pairing.coverage import IMAGE_FIXES
from boxlens.io.pairing.metadata import with_metadata
from boxlens.io.pairing.pixels import in_fractions
from boxlens.io.parsing.class_lists import may_be_class_list
from boxlens.io.parsing.parquet import photos_inside
from boxlens.io.photo_measures import CachedPhotoMeter
from boxlens.io.photos import is_photo
from boxlens.io.private_paths import short_names_in_errors, with_short_image_names
from boxlens.io.raw_annotations import RawAnnotations, clean_name
from boxlens.io.readers.reading import class_list_of, read_source
from boxlens.io.readers.registry import format_of
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.labels import Labels

PathLike = str | os.PathLike[str]
Names = PathLike | Sequence[str] | Mapping[Any, str]
Progress = Callable[[float, str], None]


@dataclass(frozen=True, eq=False)
class Run:
    """One detector's predictions against the labels, and what was understood of each side."""

    data: Dataset
    gt: AnnotationSource
    pred: AnnotationSource
    """As they were read: with the repairs that the checks made among their options."""
    photos: Sequence[File]
    descriptions: Mapping[str, str]
    paired_images: int
    class_list: Mapping[str, str]
    """Names by id, from the labels or else from the predictions."""
    gt_raw: RawAnnotations
    """The labels as their files wrote them."""
    stamps: Mapping[File, object]
    """Of the files, from before they were read."""
    given: Mapping[str, AnnotationSource]
    """By role: the sources without those repairs."""
    image_names: Sequence[str]
    """Also of the images that are not judged, which warnings may name."""

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.data)

    @property
    def class_ids(self) -> dict[str, str]:
        return {name: key for key, name in self.class_list.items()}

    @property
    def own_nms(self) -> Suppression | None:
        """For a model's raw candidates: what its own tools would do with them."""
        return self.pred.origin.model.nms if self.pred.origin else None

    @cached_property
    def has_scores(self) -> bool:
        """If not, the predictions may as well be a second set of labels."""
        return not len(self.data.pred) or bool((self.data.pred.score != 1).any())

    @cached_property
    def labels(self) -> Labels:
        """All of them, even those on images that were left out for having no predictions."""
        is_cut = self.pred.origin or any(fix.partition("=")[0] in IMAGE_FIXES for fix in self.gt.fixes)
        if is_cut and self.gt.is_given and not self.gt.all_images:
            return open_run(replace(self.gt, all_images=True), self.pred, self.photos).labels
        return Labels(self.data.gt, tuple(self.data.images), self.data.classes, self.class_list, self.gt, self.gt_raw)


def source_from(
    name: str,
    given: object,
    format_name: str | None = None,
    box: Convention | None = None,
    names: Names | None = None,
    columns: str | None = None,
    fixes: str | Iterable[str] = (),
) -> AnnotationSource:
    fixes = (fixes,) if isinstance(fixes, str) else tuple(fixes)
    source = AnnotationSource(
        name, name, format=format_name, box=box, names=_class_names(names), columns=columns, fixes=fixes
    )
    if not isinstance(given, str | os.PathLike):
        if given is None:
            raise InputError(f"{name}: expected a path or arrays, found None.")
        # An iterator gives its boxes only once, and a repair reads them again.
        return replace(source, arrays=list(given) if isinstance(given, Iterator) else given)
    files = tuple(_source_files(path := Path(given)))
    return replace(source, shown=legible(str(path)), files=files, lister=partial(_source_files, path.absolute()))


def with_metadata_at(gt: AnnotationSource, path: PathLike | None) -> AnnotationSource:
    if path is None:
        return gt
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"metadata: expected the path of a CSV file, found {type(path).__name__}.")
    return replace(gt, metadata=File.on_disk(Path(path)))


def _source_files(path: Path) -> list[File]:
    # People name a YOLO data set by its data.yaml.
    files = files_at(path.parent if path.suffix in (".yaml", ".yml") and path.is_file() else path)
    if files and not any(map(may_be_class_list, files)):
        files += _class_lists_near(path)
    return files


def _class_names(names: Names | None) -> File | Mapping[str, str] | None:
    if isinstance(names, str | os.PathLike):
        return File.on_disk(Path(names))
    entries = names.items() if isinstance(names, Mapping) else enumerate(() if names is None else names)
    return {clean_name(key): clean_name(name) for key, name in entries} or None


def _data_set_root(path: Path) -> Path | None:
    """The folder above `labels`, for a path such as pets/labels/val."""
    absolute = path.absolute()
    return next((folder.parent for folder in (absolute, *absolute.parents[:2]) if folder.name == "labels"), None)


def _class_lists_near(path: Path) -> list[File]:
    root = path if (path / "labels").is_dir() else _data_set_root(path)
    folders = [path.parent] if path.suffix == ".txt" else []
    if root:
        folders += [root / "labels", root, *([root.parent] if root.name in ("train", "val", "valid", "test") else [])]
    for folder in folders:
        names = ("data.yaml", "dataset.yaml", "classes.txt", "obj.names")
        if found := [File.on_disk(folder / name) for name in names if (folder / name).is_file()]:
            return found
    return []


def photos_for(gt: object, gt_source: AnnotationSource, images: PathLike | None) -> list[File]:
    """Those at `images`; or else among the labels, or in the `images` folder that mirrors `labels`."""
    if images is not None:
        if not isinstance(images, str | os.PathLike):
            raise InputError(f"images: expected the path of a folder or a zip, found {type(images).__name__}.")
        if photos := [file for file in files_at(images) if is_photo(file)]:
            return photos
        raise InputError(f"{images}: holds no photos.")
    photos = [file for file in gt_source.files if is_photo(file)] or photos_inside(gt_source.files)
    if not photos and isinstance(gt, str | os.PathLike) and (root := _data_set_root(Path(gt))):
        mirror = root / "images" / Path(gt).absolute().relative_to(root / "labels")
        photos = [file for file in files_at(mirror) if is_photo(file)] if mirror.is_dir() else []
    return photos


def open_run(
    gt: AnnotationSource, pred: AnnotationSource, photos: Sequence[File], progress: Progress = lambda share, step: None
) -> Run:
    files = (*gt.files, *pred.files, *gt.side_files, *pred.side_files)
    stamps = {file: file.stamp() for file in files if not is_photo(file)}
    class_list = class_list_of(gt)
    gt_raw = _read(gt, None, lambda share: progress(0.3 * share, "Reading the labels"))
    keypoints = class_list.keypoints if class_list else None
    pred_raw = _read(pred, keypoints, lambda share: progress(0.3 + 0.4 * share, "Reading the predictions"))
    _require_equal_lists(gt, pred, gt_raw, pred_raw)
    progress(0.7, "Pairing the images")
    is_shared = gt.is_shared or pred.is_shared
    with short_names_in_errors((*gt_raw.images, *pred_raw.images) if is_shared else ()):
        as_given = Interpretation.of({"gt": gt, "pred": pred}, {"gt": gt_raw, "pred": pred_raw}, photos)
        progress(0.85, "Checking the boxes")
        reading, notices = checked(as_given)
    notices = [*map(Notice, pred.origin.warnings if pred.origin else ()), *notices]
    data, sources = replace(reading.data, notices=tuple(notices), photo_meter=CachedPhotoMeter()), reading.sources
    if gt.metadata:
        with short_names_in_errors((*gt_raw.images, *pred_raw.images) if is_shared else ()):
            data = with_metadata(data, gt.metadata)
    image_names = reading.paired.images.name.tolist()
    if is_shared:
        data = with_short_image_names(data, image_names)
    return Run(
        data,
        sources["gt"],
        sources["pred"],
        photos,
        descriptions={role: _describe(reading.raw[role], source) for role, source in sources.items()},
        paired_images=int((data.images.labelled & data.images.predicted).sum()),
        class_list=reading.raw["gt"].names or reading.raw["pred"].names,
        gt_raw=reading.raw["gt"],
        stamps=stamps,
        given=as_given.sources,
        image_names=image_names,
    )


def _read(
    source: AnnotationSource, keypoints: tuple[int, int] | None, progress: Callable[[float], None]
) -> RawAnnotations:
    """A question about the notation alone is put off, since the other source may answer it."""
    try:
        return read_source(source, keypoints, progress)
    except AmbiguousInputError as error:
        if any(options.keys() != {"box"} for _, options in error.choices):
            raise
        return replace(read_source(source.with_options(error.choices[0][1]), keypoints), notation_error=error)


def _require_equal_lists(
    gt: AnnotationSource, pred: AnnotationSource, gt_raw: RawAnnotations, pred_raw: RawAnnotations
) -> None:
    sizes = len(gt_raw.images), len(pred_raw.images)
    by_position = all(source.arrays is not None and not isinstance(source.arrays, Mapping) for source in (gt, pred))
    if by_position and all(sizes) and sizes[0] != sizes[1]:
        raise InputError(f"gt has {sizes[0]} images and pred has {sizes[1]}; expected one entry an image in each.")


def _describe(raw: RawAnnotations, source: AnnotationSource) -> str:
    if source.origin:
        return str(source.origin)
    unit = "fractions of the image" if in_fractions(raw, parse_fixes(source.fixes)) else "pixels"
    convention = source.box or raw.convention
    text = f"{CONVENTIONS[convention]} ({convention}) in {unit}"
    if raw.masks_only or (raw.corners is not None and not np.isnan(raw.corners).any()):
        text = f"{'masks' if raw.masks_only else 'rotated boxes'} in {unit}"
    text += "; its keypoints are not judged" * raw.has_keypoints
    # Boxes that were typed or passed from Python have no format to name.
    text = f"{title}; {text}" if (title := format_of(raw).title) else text
    return text[0].upper() + text[1:]
