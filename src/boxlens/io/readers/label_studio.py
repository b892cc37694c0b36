"""Label Studio's JSON export."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import numpy as np
from msgspec import Struct

from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.notices import Fix, Notice, Question
from boxlens.core.wording import listed, number_of
from boxlens.engine.overlaps import find_pairs
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.shapes import Box, around_ellipse, around_points, around_turned
from boxlens.io.photos import SUFFIXES
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef, RawAnnotations, clean_name, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

_MAX_CHOICES = 6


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
    model_version: str | int | None = None
    completed_by: dict[str, Any] | str | int | None = None

    @property
    def author(self) -> str:
        """The model or the annotator."""
        person = self.completed_by
        person = person.get("id", person.get("email")) if isinstance(person, dict) else person
        return clean_name(next((each for each in (self.model_version, person) if each is not None), ""))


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
    option, refs = "model" if from_model else "annotator", _image_refs(tasks, shown)
    submissions = [task.submitted(from_model) for task in tasks]
    authors = list(dict.fromkeys(entry.author for entries in submissions for entry in entries if entry.author))
    if (wanted := source.named_by_fix(option)) is not None:
        if wanted not in authors:
            raise InputError(f"{shown}: has nothing by the {option} {wanted}; expected one of {listed(authors, 10)}.")
        submissions = [_by_author(entries, wanted, from_model) for entries in submissions]
    several, disputed = [], []
    for number, (entries, ref) in enumerate(zip(submissions, refs, strict=True), 1):
        place, chosen = f"{shown}, task {number}", [entry for entry in entries if entry.ground_truth] or entries
        if len(entries) > 1:
            several.append(ref.name)
        if not from_model and not all(_agree(chosen[-1], other, ref, place) for other in chosen[:-1]):
            disputed.append(ref.name)
        ref = replace(ref, is_labelled=bool(entries) or from_model)
        _add_task(builder, ref, (chosen and chosen[-1].result) or [], place)
    raw = builder.finish(shown)

    def ask(evidence: str, as_written: str) -> tuple[Question]:
        fixes = tuple(
            Fix(f"Use {option} {name}", (source.role,), f"{option}={name}") for name in authors[:_MAX_CHOICES]
        )
        return (Question(f"{shown}: {evidence}", (source.role,), fixes, as_written),)

    if from_model and wanted is None and len(authors) > 1:
        evidence = f"holds the predictions of {len(authors)} models ({listed(authors, _MAX_CHOICES)})."
        raw = replace(raw, questions=ask(evidence, "Use the last predictions of each task"))
    elif disputed:
        on = f"{number_of(len(disputed), 'task')} ({listed(disputed)})"
        evidence = f"its annotators disagree on {on}, and no annotation there is marked as the ground truth."
        raw = replace(raw, questions=ask(evidence, "Use the last annotation of each task"))
    elif several:
        text = f"{shown}: several submissions on {number_of(len(several), 'task')} ({listed(several)})."
        notice = Notice(f"{text} The one marked as ground truth is used, or else the last.")
        raw = replace(raw, notices=(*raw.notices, notice))
    return replace(raw, fractions=True, from_model=from_model)


def _by_author(entries: list[_Submission], author: str, from_model: bool) -> list[_Submission]:
    """Annotators share the tasks, so one that the chosen annotator did not see keeps the others' work."""
    own = [entry for entry in entries if entry.author == author or entry.ground_truth]
    return own if own or from_model else entries[-1:]


def _agree(first: _Submission, second: _Submission, ref: ImageRef, place: str) -> bool:
    """Whether each box of one has a box of its class in the other, at IoU 0.5."""
    builder = AnnotationsBuilder("label-studio")
    for entry in (first, second):
        _add_task(builder, ref, entry.result or [], place)
    raw = builder.finish(place)
    raw = raw[np.abs(raw.numbers).max(axis=1) < 1e9]
    a, b = (Boxes.from_xyxy(part.numbers, 0, part.class_index) for part in (raw[raw.image == 0], raw[raw.image == 1]))
    pairs = find_pairs(a, b, same_class=True)
    pairs = pairs[pairs.iou >= 0.5]
    return len(a) == len(b) == len(set(pairs.pred.tolist())) == len(set(pairs.gt.tolist()))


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
    lists_images=True,
    percent=True,
    holds_both_roles=True,
    not_kept="annotators, other submissions, relations, rotations and outlines",
)
