"""Which image each row of a table is on, where that may take two columns: a video and a frame."""

import re
from collections.abc import Sequence

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.io.raw_annotations import ImageRef, clean_name, indexed

_VIDEO = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|flv|mts|ts)$", re.IGNORECASE)


def whole_number(cell: str) -> int | None:
    """Also as pandas, NumPy and spreadsheets write one: 3.0, 3.00e+00 or 3,0."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() and abs(number) < 1e15 and "_" not in cell else None


def _image_name(name: str, frame: str) -> str:
    is_respelled = name == frame and not (name.isascii() and name.isdigit())
    return str(number) if is_respelled and (number := whole_number(name)) is not None else clean_name(name)


def are_videos(names: Sequence[str], frames: Sequence[str]) -> bool:
    """Whether a column of names, beside one of frame numbers, names videos and not images."""
    pairs = {(name.strip(), whole_number(frame)) for name, frame in set(zip(names, frames, strict=True))}
    pairs = {(name, frame) for name, frame in pairs if frame is not None}
    distinct = {name for name, _ in pairs}
    return len(distinct) < len(pairs) or any(map(_VIDEO.search, distinct))


def images_in_videos(
    names: Sequence[str], videos: Sequence[str], frames: Sequence[str], name_the_video: bool
) -> tuple[list[ImageRef], Ints]:
    """The distinct images, and each row's position among them.

    Args:
        names: Each row's image within its video: a file name or a frame number.
        videos: Each row's video, or "".
        frames: Each row's frame number, or "".
        name_the_video: Put the video before every name. Otherwise that is done only if names repeat between videos.
    """
    written, index = indexed(zip(names, videos, frames, strict=True))
    keys = [(_image_name(name, frame), _VIDEO.sub("", clean_name(video))) for name, video, frame in written]
    frame_of = {key: whole_number(frame) for key, (_, _, frame) in zip(keys, written, strict=True)}
    distinct, merged = indexed(keys)
    name_the_video |= len({name for name, _ in distinct}) < len(distinct)
    refs = [
        ImageRef(
            f"{video}/{name}" if name_the_video and video and name else name,
            sequence=video or None,
            frame=frame_of[name, video],
        )
        for name, video in distinct
    ]
    return refs, np.asarray(merged[index])
