"""YOLO text: boxes, rotated boxes, polygons and poses, with or without a confidence and a track id."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.geometry import from_xyxy
from boxlens.core.notices import AS_WRITTEN, Fix, Notice
from boxlens.core.table import object_column
from boxlens.core.wording import number_of
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.lines import Lines
from boxlens.io.parsing.numbers import NUMBER
from boxlens.io.raw_annotations import RawAnnotations, new_annotations
from boxlens.io.readers.reader import FolderReader
from boxlens.io.source import AnnotationSource

_WHOLE = re.compile(r"[0-9]+([.,]0+(e\+0+)?)?")
_FRACTION = re.compile(r"[-+]?([01]?[.,]\d*|[01]|\d([.,]\d*)?e(-\d+|\+0+))", re.IGNORECASE)
_SAMPLE = 500
# As a share of a quadrilateral's width and height.
_SKEW = 0.1


def _fits(documents: Sequence[Document]) -> bool:
    """Whether most rows are a class id and fractions. Not all need be, so a damaged row gets YOLO's message."""
    rows = [words for document in documents for _, words in document.rows]
    sample = rows[:: len(rows) // _SAMPLE + 1]
    fitting = [row[0][0].isdigit() and len(row) > 1 and all(map(_FRACTION.fullmatch, row[1:5])) for row in sample]
    return 2 * sum(fitting) >= len(sample) > 0


def read(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    lines, keypoints = Lines(documents), source.keypoints
    for row, words in enumerate(lines.words):
        if len(words) < 5:
            raise lines.error(row, "a class and four numbers (class cx cy w h)")
        if not words[0].isdigit() and NUMBER.fullmatch(words[0]) and not _WHOLE.fullmatch(words[0]):
            raise lines.error(row, "a class number first (class cx cy w h)")
    values = lines.numbers([words[1:] for words in lines.words])
    lengths = np.array([len(words) - 1 for words in lines.words], np.intp)
    starts = np.cumsum(lengths) - lengths
    notices: tuple[Notice, ...] = ()
    if not keypoints and not source.is_as_written and (keypoints := _evident_keypoints(values, lengths, source)):
        text = f"{source.shown}: the rows were read as poses, each a box and {number_of(keypoints[0], 'keypoint')}."
        as_polygons = Fix("Read them as polygons", (source.role,), AS_WRITTEN)
        notices += (Notice(f"{text} A data.yaml with kpt_shape would say so.", as_polygons),)
    if keypoints:
        shape_lengths = _pose_lengths(lines, lengths, keypoints)
    else:
        untracked = lengths - (_has_track_ids(lines, lengths, values[starts + lengths - 1], source) & (lengths > 5))
        shape_lengths = untracked - untracked % 2
    numbers = values[starts[:, None] + np.arange(4)]
    polygons = np.flatnonzero((shape_lengths > 4) & (not keypoints))
    if len(polygons):
        xyxy = _around_polygons(values, starts[polygons], shape_lengths[polygons])
        misfits = (xyxy > 1.5).any(axis=1) | ((lengths[polygons] % 2 == 1) & (source.role == "gt"))
        if misfits.any():
            expected = "a box or a polygon in fractions (pose rows need kpt_shape in data.yaml)"
            raise lines.error(int(polygons[np.argmax(misfits)]), expected)
        numbers[polygons] = from_xyxy(xyxy, "cxcywh")
    score = np.where(lengths > shape_lengths, values[starts + np.minimum(shape_lengths, lengths - 1)], np.nan)
    notices += _pose_notice(source, lengths[polygons])
    if source.role == "pred" and "percent" not in source.fixes and _are_track_ids(score):
        score = np.full_like(score, np.nan)
        text = f"{source.shown}: the number after each box is whole, so it was taken for a track id and not a score."
        notices += (Notice(text, Fix("Read it as a score in percent", ("pred",), "percent")),)
    class_ids = (words[0] for words in lines.words)
    raw = new_annotations("yolo", "cxcywh", lines.images, lines.image, class_ids, numbers, lines.place, score)
    last = values[starts + lengths - 1]
    has_track = (lengths == shape_lengths + 1 + np.isfinite(score)) & (np.abs(last) < 1e15)
    has_track[has_track] = last[has_track] % 1 == 0
    track = np.where(has_track, last, -1).astype(np.int64) if has_track.any() else None
    outlines = bool((shape_lengths > 4).any())
    raw = replace(raw, fractions=True, class_kind="ids", notices=notices, outlines=outlines, track=track)
    if not len(polygons):
        return replace(raw, has_keypoints=outlines)
    return _with_shapes(raw, polygons, values, starts[polygons], shape_lengths[polygons])


def _around_polygons(values: Floats, starts: Ints, lengths: Ints) -> Floats:
    """The `(N, 4)` xyxy of N polygons, each a stretch of `values`."""
    counts = lengths // 2
    firsts = np.cumsum(counts) - counts
    x_at = np.repeat(starts - 2 * firsts, counts) + 2 * np.arange(counts.sum())
    points = values[x_at], values[x_at + 1]
    return np.column_stack([end.reduceat(axis, firsts) for end in (np.minimum, np.maximum) for axis in points])


def _with_shapes(raw: RawAnnotations, rows: Ints, values: Floats, starts: Ints, lengths: Ints) -> RawAnnotations:
    """Gives `rows` their points, each a stretch of `values`, as corners or as a mask."""
    if (lengths == 8).all() and _are_rotated_boxes(points := values[starts[:, None] + np.arange(8)].reshape(-1, 4, 2)):
        corners = np.full((len(raw), 4, 2), np.nan)
        corners[rows] = points
        return replace(raw, corners=corners)
    mask = np.full(len(raw), None, object)
    stretches = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    mask[rows] = object_column([[values[start:stop].tolist()] for start, stop in stretches])
    return replace(raw, mask=mask)


def _are_rotated_boxes(corners: Floats) -> bool:
    """Whether at least half are nearly parallelograms. Fractions skew a rectangle, but its sides stay parallel.

    Boxes that were drawn by hand, as DOTA's were, or cut at the image's edge are a little off. The corners may be in
    any order, since a crossed box is repaired later.
    """
    a, b, c, d = corners.transpose(1, 0, 2)
    with np.errstate(over="ignore", invalid="ignore"):
        # In a parallelogram, the two diagonals have one midpoint.
        gaps = np.abs([a + c - b - d, a + b - c - d, a + d - b - c]) / 2
        return bool((gaps <= _SKEW * np.ptp(corners, axis=1)).all(axis=2).any(axis=0).mean() >= 0.5)


def _has_track_ids(lines: Lines, lengths: Ints, last: Floats, source: AnnotationSource) -> bool:
    """A tracked box and a triangle both have six numbers, but a track id is whole."""
    long = np.flatnonzero(lengths > 5)
    if not len(long) or not all(_WHOLE.fullmatch(lines.words[row][-1]) for row in long):
        return False
    all_boxes = (lengths[long] == 6).all()
    return bool(
        (all_boxes and source.role == "pred") or (last[long].max() > 1 and (all_boxes or source.role == "pred"))
    )


def _are_track_ids(after_box: Floats) -> bool:
    """A tracker that saves no confidence puts its ids where the scores would be."""
    found = after_box[np.isfinite(after_box)]
    return bool((found > 1).any() and not (found % 1).any())


def _evident_keypoints(values: Floats, lengths: Ints, source: AnnotationSource) -> tuple[int, int] | None:
    """The keypoint shape, if all rows are equally long and make sense only as a box and the points in it."""
    if not len(lengths) or lengths[0] < 6 or np.ptp(lengths) or not (np.abs(values) < 1e6).all():
        return None
    rows = values.reshape(len(lengths), -1)
    if rows.shape[1] == 6 and not (rows[:, -1] % 1).any():
        return None  # A box, a score and a track id.
    centre, size = rows[:, None, :2], rows[:, None, 2:4]
    # In a polygon, the third and fourth numbers are one more point, and lie with the others.
    size_is_no_point = len(rows) >= 3 and (np.abs(size - centre) > 0.6 * size).any(axis=2).mean() > 0.5
    for scores in (1, 0) if source.role == "pred" else (0,):
        for values_per_point in (3, 2):
            count, rest = divmod(rows.shape[1] - 4 - scores, values_per_point)
            if rest or not count:
                continue
            points = rows[:, 4 : rows.shape[1] - scores].reshape(len(rows), count, values_per_point)
            places, flags = points[..., :2], points[..., 2:]
            inside = (np.abs(places - centre) <= 0.6 * size).all(axis=2) | (places == 0).all(axis=2)
            are_visibilities = np.isin(flags, (0, 1, 2)).all() and (flags == 2).any() and (places <= 1.5).all()
            if are_visibilities or (size_is_no_point and inside.mean() > 0.9 and (points <= 1.5).all()):
                return count, values_per_point
    return None


def _pose_lengths(lines: Lines, lengths: Ints, keypoints: tuple[int, int]) -> Ints:
    points, values_per_point = keypoints
    # A model adds a confidence to each point even where the labels have only x and y.
    options = (4, 4 + points * values_per_point, 4 + points * 3)
    shape_lengths = np.zeros_like(lengths)
    for option in options:
        shape_lengths[(lengths >= option) & (lengths <= option + 2)] = option
    # With one keypoint, a score after x and y makes the row as long as a confidence for the point would.
    shape_lengths[lengths == options[1] + 1] = options[1]
    if not shape_lengths.all():
        raise lines.error(int(np.argmin(shape_lengths)), f"a class, a box and {points} keypoints")
    return shape_lengths


def _pose_notice(source: AnnotationSource, lengths: Ints) -> tuple[Notice, ...]:
    # Outlines vary in length, and rotated boxes have eight or nine numbers.
    if len(lengths) < 4 or lengths[0] < 10 or np.ptp(lengths):
        return ()
    text = f"{source.shown}: every long row has {lengths[0]} numbers and was read as a polygon."
    return (Notice(f"{text} If they are poses, add a data.yaml with kpt_shape."),)


READER = FolderReader(
    name="yolo",
    title="YOLO text",
    suffixes=(".txt",),
    syntax="lines",
    fits=_fits,
    read=read,
    file_per_image=True,
    score_position="last",
)
