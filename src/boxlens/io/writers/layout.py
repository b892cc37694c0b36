"""Where a data set keeps its photos and its label files, and which split each belongs to."""

import posixpath
from collections.abc import Sequence

from boxlens.core.images import ImageInfo
from boxlens.io.parsing.splits import split_in

_PHOTOS_BESIDE = {"labels": "images", "annotations": "JPEGImages"}
_PHOTO_FOLDERS = ("images", "jpegimages")
_SPLITS = ("train", "val", "test")


def common_folder(names: Sequence[str]) -> str:
    return "".join(f"{part}/" for part in posixpath.commonprefix([name.split("/")[:-1] for name in names]))


def photo_path(label_path: str, photo_name: str | None) -> str:
    """train/images/a for train/labels/a. Where the photo is at hand, its own folder counts."""
    *folders, name = label_path.split("/")
    if (place := _last_of(folders, tuple(_PHOTOS_BESIDE))) is None:
        return label_path
    actual, others = (photo_name or "").split("/")[:-1], folders[:place] + folders[place + 1 :]
    if actual in (folders, others) and actual:
        return "/".join([*actual, name])
    found = _last_of(actual, _PHOTO_FOLDERS)
    folders[place] = _PHOTOS_BESIDE[folders[place].lower()] if found is None else actual[found]
    return "/".join([*folders, name])


def without_photo_folder(path: str) -> str:
    """train/a.jpg for train/images/a.jpg."""
    *folders, name = path.split("/")
    if (place := _last_of(folders, _PHOTO_FOLDERS)) is not None:
        del folders[place]
    return "/".join([*folders, name])


def yolo_label_path(photo: str) -> str:
    """Ultralytics finds a photo's labels by putting `labels` for the last `images` in its path."""
    *folders, name = photo.split("/")
    if (place := _last_of(folders, ("images",))) is None:
        return f"labels/{without_photo_folder(photo)}"
    folders[place] = "labels"
    return "/".join([*folders, name])


def yolo_photo_folder(label_path: str) -> str:
    """The folder that data.yaml names for this label file: the outermost that holds only photos of its split."""
    folders = label_path.split("/")[:-1]
    place = _last_of(folders, ("labels",)) or 0
    folders[place] = "images"
    return "/".join(folders[: max([place, *(index for index, name in enumerate(folders) if split_in(name))]) + 1])


def split_of(image: ImageInfo) -> str | None:
    """One of train, val and test, however the source spells it."""
    return usual_split(str(image.fields.get("split") or ""))


def usual_split(path: str) -> str | None:
    return next((split for split in _SPLITS if (split_in(path) or "").startswith(split)), None)


def _last_of(folders: Sequence[str], names: tuple[str, ...]) -> int | None:
    return max((index for index, folder in enumerate(folders) if folder.lower() in names), default=None)
