"""Label Studio's JSON and JSON-MIN exports."""

import base64
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np
from msgspec import Raw, Struct

from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.notices import Fix, Notice, Question
from boxlens.core.wording import listed, number_of
from boxlens.engine.overlaps import find_pairs
from boxlens.io.parsing.attributes import as_number, image_fields
from boxlens.io.parsing.bitmaps import Painted, brush_patch
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.shapes import Polygons, Shape, ellipse, polygon, rectangle
from boxlens.io.photos import SUFFIXES
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.shape_builder import ShapeBuilder
from boxlens.io.source import AnnotationSource

_MAX_CHOICES = 6
_SHAPES = ("rectangle", "polygon", "ellipse")
_BRUSHES = ("brush", "magicwand")
# Results that describe a shape or the whole image, with the key of their value.
_ANSWERS = {"choices": "choices", "textarea": "text", "rating": "rating", "taxonomy": "taxonomy", "number": "number"}
_MIN_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}


class _Value(Struct, rename={"radius_x": "radiusX", "radius_y": "radiusY"}):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius_x: float | None = None
    radius_y: float | None = None
    rotation: float | None = None
    points: list[tuple[float, float]] | None = None
    rle: list[int] | None = None
    score: Any = None
    rectanglelabels: list[str] | None = None
    polygonlabels: list[str] | None = None
    ellipselabels: list[str] | None = None
    brushlabels: list[str] | None = None
    labels: list[str] | None = None
    choices: Any = None
    text: Any = None
    rating: Any = None
    taxonomy: Any = None
    number: Any = None

    @property
    def shape(self) -> str | None:
        """Which shape its numbers describe, for a result whose type does not say."""
        if self.points:
            return "polygon"
        if self.rle:
            return "brush"
        return "ellipse" if self.radius_x is not None else "rectangle" if self.height is not None else None


class _Result(Struct):
    type: str
    value: _Value | None = None
    id: str | int | None = None
    original_width: float | None = None
    original_height: float | None = None
    score: Any = None
    from_name: Any = None
    to_name: Any = None


_DECODER = msgspec.json.Decoder(_Result, strict=False)


class _Submission(Struct):
    result: list[Raw] | None = None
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

    def position_of(self, annotation: _Submission) -> int | None:
        return next(
            (n for n, each in enumerate(self.annotations or self.completions or ()) if each is annotation), None
        )


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    shown, builder = document.shown, ShapeBuilder("label-studio", source.as_released, source.keeps_records)
    if _is_min(document):
        tasks = _tasks_from_min(document.json(list[dict[str, Any]]))
    else:
        tasks = document.json(list[_Task]) if document.is_json_list else [document.json(_Task)]
    from_model = source.role == "pred" and any(task.predictions for task in tasks)
    if from_model and not any(task.submitted(from_model) for task in tasks):
        raise InputError(f"{shown}: its predictions are only ids. Export again with the predictions included.")
    option, (refs, notices) = "model" if from_model else "annotator", _image_refs(tasks, shown, source.as_released)
    submissions = [task.submitted(from_model) for task in tasks]
    authors = list(dict.fromkeys(entry.author for entries in submissions for entry in entries if entry.author))
    if (wanted := source.named_by_fix(option)) is not None:
        if wanted not in authors:
            raise InputError(f"{shown}: has nothing by the {option} {wanted}; expected one of {listed(authors, 10)}.")
        submissions = [_by_author(entries, wanted, from_model) for entries in submissions]
    several, disputed = [], []
    for number, (entries, ref) in enumerate(zip(submissions, refs, strict=True), 1):
        if ref is None:
            continue
        place, chosen = f"{shown}, task {number}", [entry for entry in entries if entry.ground_truth] or entries
        if len(entries) > 1:
            several.append(ref.name)
        if not from_model and not all(_agree(chosen[-1], other, ref, place) for other in chosen[:-1]):
            disputed.append(ref.name)
        position = tasks[number - 1].position_of(chosen[-1]) if chosen else None
        ref = replace(ref, is_labelled=bool(entries) or from_model, record=(number - 1, position))
        _add_task(builder, ref, chosen[-1] if chosen else _Submission(), place)
    raw = builder.finish(shown)
    raw = replace(raw, notices=(*raw.notices, *notices))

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


def _is_min(document: Document) -> bool:
    if not document.is_json_list or "data" in document.keys:
        return False
    return "annotation_id" in document.keys or (
        "id" in document.keys and b'"original_width"' in document.utf8[:100_000]
    )


def _tasks_from_min(records: list[dict[str, Any]]) -> list[_Task]:
    """JSON-MIN has a record an annotation: the task's data, and each control's values under its name."""
    tasks: dict[str, _Task] = {}
    for record in records:
        data, results = {}, []
        for name, held in record.items():
            if isinstance(held, list):
                results += [_result_from_min(value) for value in held if isinstance(value, dict)]
            elif name not in _MIN_BOOKKEEPING:
                data[name] = held
        # Other controls, such as choices, lie among the data and differ between annotators.
        task = tasks.setdefault(f"task {record['id']}" if "id" in record else str(data), _Task(data, []))
        if task.annotations is not None and (results or record.get("annotation_id")):
            person = record.get("annotator")
            task.annotations.append(
                _Submission(results, completed_by=person if isinstance(person, str | int) else None)
            )
    return list(tasks.values())


def _result_from_min(value: dict[str, Any]) -> Raw:
    size = {name: value.get(name) for name in ("original_width", "original_height")}
    kind = next((name for name in value if name.endswith("labels")), "region")
    # A shape and its separate <Labels> both have the numbers. Only the second has a class, so they make one object.
    numbers = str([value.get(name) for name in ("x", "y", "width", "height", "radiusX", "points", "rle")])
    shared = {"id": numbers} if kind in ("region", "labels") else {}
    if kind == "region":
        telling = {"points": "polygon", "radiusX": "ellipse", "rle": "brush"}
        kind = next((telling[name] for name in value if name in telling), "rectangle")
    return Raw(msgspec.json.encode({"type": kind, "value": value, **size, **shared}))


def _by_author(entries: list[_Submission], author: str, from_model: bool) -> list[_Submission]:
    """Annotators share the tasks, so one that the chosen annotator did not see keeps the others' work."""
    own = [entry for entry in entries if entry.author == author or entry.ground_truth]
    return own if own or from_model else entries[-1:]


def _agree(first: _Submission, second: _Submission, ref: ImageRef, place: str) -> bool:
    """Whether each box of one has a box of its class in the other, at IoU 0.5."""
    builder = ShapeBuilder("label-studio")
    for entry in (first, second):
        _add_task(builder, ref, entry, place)
    raw = builder.finish(place)
    raw = raw[np.abs(raw.numbers).max(axis=1) < 1e9]
    a, b = (Boxes.from_xyxy(part.numbers, 0, part.class_index) for part in (raw[raw.image == 0], raw[raw.image == 1]))
    pairs = find_pairs(a, b, same_class=True)
    pairs = pairs[pairs.iou >= 0.5]
    return len(a) == len(b) == len(set(pairs.pred.tolist())) == len(set(pairs.gt.tolist()))


def _image_refs(tasks: list[_Task], shown: str, as_released: bool) -> tuple[list[ImageRef | None], list[Notice]]:
    """Each task's image, or None for a task that is left out; and the warning about those."""
    refs: list[ImageRef | None] = []
    faults = []
    for number, task in enumerate(tasks, 1):
        try:
            refs.append(_image_ref(_photo_of(task, f"{shown}, task {number}", as_released)))
        except InputError as error:
            refs.append(None)
            faults.append(error)
    if faults and not any(refs):
        raise faults[0]
    uses = Counter(ref.name for ref in refs if ref)
    refs = [ImageRef(ref.alias, alias=ref.name) if ref and ref.alias and uses[ref.name] > 1 else ref for ref in refs]
    refs = [ref and replace(ref, fields=_data_fields(task)) for ref, task in zip(refs, tasks, strict=True)]
    if not faults:
        return refs, []
    return refs, [
        Notice(f"{shown}: left out {number_of(len(faults), 'task')}, the first at {faults[0]}", unreadable=True)
    ]


def _data_fields(task: _Task) -> dict[str, object]:
    """Without addresses, which may be signed or hold the whole photo."""
    plain = {name: value for name, value in task.data.items() if isinstance(value, str | int | float)}
    return {name: value for name, value in plain.items() if "/" not in str(value)}


def _path_in(address: str, as_released: bool) -> str:
    if not (local := re.search(r"[?&](d|fileuri)=(.*?)(&\w+=|$)", address)):
        return unquote(re.sub(r"^\w+://[^/]*/|\?.*$", "", address))
    path = unquote(local[2])
    if local[1] == "fileuri" and not as_released and re.fullmatch(r"[\w-]+=*", path):
        with suppress(ValueError):
            return re.sub(r"^[\w-]+://[^/]*/", "", base64.urlsafe_b64decode(path + "==").decode())
    return path


def _photo_of(task: _Task, place: str, as_released: bool) -> str:
    texts = {key: held for key, held in task.data.items() if isinstance(held, str)}
    paths = {key: _path_in(text, as_released) for key, text in texts.items()}
    photos = {key: path for key, path in paths.items() if path.lower().endswith(SUFFIXES)}
    if len(set(photos.values())) != 1 and not as_released:
        shapes = _shape_results(task)
        if any(result.type == "videorectangle" for result in shapes):
            advice = "Label the frames as images, or convert the tracks to MOT or to a table with a frame column."
            raise InputError(f"{place}: holds the tracks of a video, which boxlens does not read. {advice}")
        # A result names the <Image> that it is drawn on, and that is usually named after its key in the data.
        if len(targets := {str(result.to_name) for result in shapes}) == 1 and targets <= paths.keys():
            return paths[targets.pop()]
    found = set((photos or paths).values())
    if len(found) != 1:
        raise InputError(f"{place}: expected one image under data, found {len(found)}.")
    return found.pop()


def _shape_results(task: _Task) -> list[_Result]:
    """Those of all annotators and models."""
    entries, unreported = task.submitted(False) + task.submitted(True), ShapeBuilder("label-studio")
    results = (result for entry in entries for result in _results(unreported, entry, "").values())
    return [result for result in results if result.type not in ("relation", *_ANSWERS)]


def _image_ref(path: str) -> ImageRef:
    if not re.search(r"(^|/)upload/", path):
        return ImageRef(clean_name(path))
    stored = clean_name(path.rpartition("/")[2])
    if original := re.fullmatch(r"[0-9a-f]{8}-(.+)", stored):
        return ImageRef(original[1], alias=stored)
    # Older versions added seven random characters instead, and only when the name was taken.
    return ImageRef(stored, alias=re.sub(r"_[A-Za-z0-9]{7}(?=\.\w+$)", "", stored))


def _results(builder: ShapeBuilder, entry: _Submission, place: str) -> dict[int, _Result]:
    """By their numbers."""
    results = {}
    for number, record in enumerate(entry.result or (), 1):
        try:
            results[number] = _DECODER.decode(record)
        except msgspec.ValidationError as error:
            builder.unreadable(InputError(f"{place}, result {number}: {str(error).replace('`', '')}"))
    return results


def _add_task(builder: ShapeBuilder, ref: ImageRef, entry: _Submission, place: str) -> None:
    by_number = _results(builder, entry, place)
    results = by_number.values()
    size = next(filter(None, (stated_size(r.original_width, r.original_height) for r in results)), None)
    # Where a project uses a separate <Labels> tag, a shape and its class are two results with one id.
    class_of: dict[object, list[str] | None]
    class_of = {r.id: r.value.labels for r in results if r.type == "labels" and r.value and r.id is not None}
    drawn: set[object] = {r.id for r in results if r.type != "labels" and r.type not in _ANSWERS and r.id is not None}
    answers: dict[object, dict[str, object]] = defaultdict(dict)
    for result in results:
        if result.type in _ANSWERS and result.value:
            answer = getattr(result.value, _ANSWERS[result.type])
            about = result.id if result.id in drawn or result.id in class_of else None
            text = ", ".join(map(str, answer)) if isinstance(answer, list) else answer
            answers[about][clean_name(result.from_name or result.type)] = text
    fields = {**ref.fields, **answers.pop(None, {}), **({"author": entry.author} if entry.author else {})}
    image = builder.add_image(replace(ref, size=size, fields=image_fields(fields)))
    for number, result in by_number.items():
        where = f"{place}, result {number}"
        value, kind = result.value or _Value(), result.type.removesuffix("labels")
        if result.type == "labels":
            if result.id in drawn or builder.as_released:
                continue
            kind = value.shape or "labels"
            drawn |= {result.id} - {None}
        if kind not in _SHAPES and (kind not in _BRUSHES or builder.as_released):
            if kind not in ("", "relation", *_ANSWERS):
                builder.leave_out(kind, where)
            continue
        own = value.rectanglelabels or value.polygonlabels or value.ellipselabels or value.brushlabels
        class_names = own or class_of.get(result.id) or value.labels or [""]
        score = next((as_number(score) for score in (result.score, value.score) if score is not None), math.nan)
        try:
            if len(class_names) > 1:
                raise InputError(f"{where}: expected one class for the box, found {listed(class_names)}.")
            shape = _brushed(value, size, where) if kind in _BRUSHES else _in_fractions(kind, value, size, where)
        except InputError as error:
            builder.unreadable(error)
        else:
            builder.add_shape(
                image, class_names[0], shape, where, score, fields=answers.get(result.id), record=(number - 1,)
            )


def _brushed(value: _Value, size: tuple[float, float] | None, place: str) -> Shape:
    """Its box is in fractions, like those of the other shapes."""
    if not size or not value.rle:
        raise InputError(f"{place}: a brush mask needs rle, original_width and original_height.")
    try:
        patch = brush_patch(value.rle, *size)
    except ValueError:
        raise InputError(f"{place}: expected an rle that fills the image, {size[0]:g}×{size[1]:g}.") from None
    if patch is None:
        raise InputError(f"{place}: nothing is painted in the brush mask.")
    return Shape([edge / side for edge, side in zip(patch.box, size * 2, strict=True)], None, Painted(size, (patch,)))


def _in_fractions(kind: str, value: _Value, size: tuple[float, float] | None, place: str) -> Shape:
    if value.rotation and not size:
        raise InputError(f"{place}: a rotated shape needs original_width and original_height.")
    # Rotate in pixels: percentages scale x and y differently, which would distort the angles.
    width, height = size or (100, 100)
    across, down = (value.radius_x, value.radius_y) if kind == "ellipse" else (value.width, value.height)
    if kind == "polygon":
        shape = polygon([v for x, y in value.points or () for v in (x * width, y * height)], place)
    elif value.x is None or value.y is None or across is None or down is None:
        raise InputError(f"{place}: expected x, y and the size of the {kind}.")
    else:
        x, y, across, down = value.x * width, value.y * height, across * width, down * height
        if kind == "ellipse":
            shape = ellipse(x, y, across, down, value.rotation or 0)
        else:
            shape = rectangle((x, y, x + across, y + down), value.rotation or 0, (x, y))

    def scaled(numbers: Sequence[float]) -> list[float]:
        return [number / (height if index % 2 else width) / 100 for index, number in enumerate(numbers)]

    mask: Polygons | None = [*map(scaled, shape.mask)] if isinstance(shape.mask, list) else None
    return Shape(scaled(shape.box), shape.corners and scaled(shape.corners), mask)


def _recognises(document: Document) -> bool:
    if _is_min(document):
        return True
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
    not_kept="annotators, other submissions, relations and answers",
)
