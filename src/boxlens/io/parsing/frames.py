"""Which image each row of a table is on, where that may take two columns: a video and a frame."""

import re
from collections.abc import Sequence

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.io.raw_annotations import ImageRef, clean_name, indexed

_VIDEO = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|flv|mts|ts)$", re.IGNORECASE)
_WHOLE = re.compile(r"(-?[0-9]{1,15})([.,]0+)?")


def whole_number(cell: str) -> int | None:
    return int(match[1]) if (match := _WHOLE.fullmatch(cell.strip())) else None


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
    keys = [(clean_name(name), _VIDEO.sub("", clean_name(video))) for name, video, _ in written]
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
