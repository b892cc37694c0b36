"""Label Studio's JSON export."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.shapes import Box, around_ellipse, around_points, around_turned
from boxlens.io.photos import SUFFIXES
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef, RawAnnotations, clean_name, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource


class _Value(Struct, rename={"radius_x": "radiusX", "radius_y": "radiusY"}):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius_x: float | None = None
    radius_y: float | None = None
    rotation: float | None = None
    points: list[tuple[float, float]] | None = None
    score: float | None = None
    rectanglelabels: list[str] | None = None
    polygonlabels: list[str] | None = None
    ellipselabels: list[str] | None = None
    labels: list[str] | None = None


class _Result(Struct):
    type: str
    value: _Value | None = None
    id: str | int | None = None
    original_width: float | None = None
    original_height: float | None = None
    score: float | None = None


class _Submission(Struct):
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Submission] | None = None
    completions: list[_Submission] | None = None
    predictions: list[_Submission | int] | None = None

    def submitted(self, from_model: bool) -> list[_Submission]:
        entries = self.predictions if from_model else self.annotations or self.completions
        return [entry for entry in entries or () if isinstance(entry, _Submission) and not entry.was_cancelled]


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    shown, builder = document.shown, AnnotationsBuilder("label-studio")
    tasks = document.json(list[_Task]) if document.is_json_list else [document.json(_Task)]
    from_model = source.role == "pred" and any(task.predictions for task in tasks)
    if from_model and not any(task.submitted(from_model) for task in tasks):
        raise InputError(f"{shown}: its predictions are only ids. Export again with the predictions included.")
    several, unlabelled = [], []
    for number, (task, ref) in enumerate(zip(tasks, _image_refs(tasks, shown), strict=True), 1):
        submitted = task.submitted(from_model)
        if len(submitted) > 1:
            several.append(ref.name)
        elif not submitted and not from_model:
            unlabelled.append(ref.name)
        chosen = [entry for entry in submitted if entry.ground_truth] or submitted
        _add_task(builder, ref, (chosen and chosen[-1].result) or [], f"{shown}, task {number}")
    raw = builder.finish(shown)
    problems = (
        (several, "several submissions", "The one marked as ground truth is used, or else the last."),
        (unlabelled, "no submitted annotation", "Such an image counts as having no objects."),
    )
    notices = [
        Notice(f"{shown}: {problem} on {number_of(len(names), 'task')} ({listed(names)}). {outcome}")
        for names, problem, outcome in problems
        if names
    ]
    return replace(raw, fractions=True, notices=(*raw.notices, *notices))


def _image_refs(tasks: list[_Task], shown: str) -> list[ImageRef]:
    refs = [_image_ref(task, f"{shown}, task {number}") for number, task in enumerate(tasks, 1)]
    uses = Counter(ref.name for ref in refs)
    return [ImageRef(ref.alias, alias=ref.name) if ref.alias and uses[ref.name] > 1 else ref for ref in refs]


def _path_in(address: str) -> str:
    if local := re.search(r"[?&](?:d|fileuri)=(.*?)(&\w+=|$)", address):
        return unquote(local[1])
    return unquote(re.sub(r"^\w+://[^/]*/|\?.*$", "", address))


def _image_ref(task: _Task, place: str) -> ImageRef:
    paths = [_path_in(address) for address in task.data.values() if isinstance(address, str)]
    photos = [path for path in paths if path.lower().endswith(SUFFIXES)] or paths
    if len(set(photos)) != 1:
        raise InputError(f"{place}: expected one image under data, found {len(photos)}.")
    if not re.search(r"(^|/)upload/", photos[0]):
        return ImageRef(clean_name(photos[0]))
    stored = clean_name(photos[0].rpartition("/")[2])
    if original := re.fullmatch(r"[0-9a-f]{8}-(.+)", stored):
        return ImageRef(original[1], alias=stored)
    # Older versions added seven random characters instead, and only when the name was taken.
    return ImageRef(stored, alias=re.sub(r"_[A-Za-z0-9]{7}(?=\.\w+$)", "", stored))


def _add_task(builder: AnnotationsBuilder, ref: ImageRef, results: list[_Result], place: str) -> None:
    size = next(filter(None, (stated_size(r.original_width, r.original_height) for r in results)), None)
    image = builder.add_image(replace(ref, size=size))
    # Where a project uses a separate <Labels> tag, a shape and its class are two results with one id.
    class_of = {r.id: r.value.labels for r in results if r.type == "labels" and r.value}
    class_of.pop(None, None)
    for number, result in enumerate(results, 1):
        value, where = result.value or _Value(), f"{place}, result {number}"
        shape = result.type.removesuffix("labels")
        if shape not in ("rectangle", "polygon", "ellipse"):
            if shape not in ("", "relation", "choices", "textarea", "rating", "taxonomy", "number"):
                builder.skipped[shape] += 1
            continue
        class_names = value.rectanglelabels or value.polygonlabels or value.ellipselabels or class_of.get(result.id)
        if class_names and len(class_names) > 1:
            raise InputError(f"{where}: expected one class for the box, found {listed(class_names)}.")
        score = next((score for score in (result.score, value.score) if score is not None), math.nan)
        builder.add(image, class_names[0] if class_names else "", _fractions(shape, value, size, where), where, score)


def _fractions(shape: str, value: _Value, size: tuple[float, float] | None, place: str) -> Box:
    """The shape's bounding box, as xyxy in fractions of the image size."""
    if value.rotation and not size:
        raise InputError(f"{place}: a rotated shape needs original_width and original_height.")
    # Rotate in pixels: percentages scale x and y differently, which would distort the angles.
    width, height = size or (100, 100)
    across, down = (value.radius_x, value.radius_y) if shape == "ellipse" else (value.width, value.height)
    if shape == "polygon":
        box = around_points([v for x, y in value.points or () for v in (x * width, y * height)], place)
    elif value.x is None or value.y is None or across is None or down is None:
        raise InputError(f"{place}: expected x, y and the size of the {shape}.")
    else:
        x, y, across, down = value.x * width, value.y * height, across * width, down * height
        if shape == "ellipse":
            box = around_ellipse(x, y, across, down, value.rotation or 0)
        else:
            box = around_turned((x, y, x + across, y + down), value.rotation or 0, (x, y))
    return box[0] / width / 100, box[1] / height / 100, box[2] / width / 100, box[3] / height / 100


def _recognises(document: Document) -> bool:
    return "data" in document.keys and not (document.is_json_object and {"images", "shapes"} & {*document.keys})


READER = FileReader(
    name="label-studio",
    title="Label Studio JSON",
    suffixes=(".json",),
    syntax="json",
    recognises=_recognises,
    signature="a list of tasks with data",
    read=read,
    holds_both_roles=True,
    not_kept="annotators, other submissions, relations, rotations and outlines",
)
