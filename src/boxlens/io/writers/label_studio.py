"""Label Studio's JSON: a list of tasks, with labels as annotations and a model's boxes as predictions."""

import copy
import json
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.raw_annotations import clean_name
from boxlens.io.writers.in_place import FileEditor, Source
from boxlens.io.writers.label import Figure, Label, Turned
from boxlens.io.writers.labels import GUIDE, Export, Labels, tidy
from boxlens.io.writers.masks import row_runs
from boxlens.io.writers.source_files import Part
from boxlens.io.writers.syntax import json_bytes, xml_bytes

Record = dict[str, Any]
_GEOMETRY = {"x", "y", "width", "height", "rotation", "points", "closed", "radiusX", "radiusY", "format", "rle"}
_TOOLS = {"box": "rectangle", "rotated": "rectangle", "polygon": "polygon", "bitmap": "brush"}
_LONGEST_RUN = 2**16
_GUIDE = """# Importing these tasks into Label Studio

1. Start Label Studio with `LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true`, and with the folder of the photos as
   `LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT`. In the project's settings, add a source storage of the type "Local files"
   that holds the photos. Each task's `image` is the photo's path from that root.
2. In the project's settings, paste this as the code of the labeling interface.
3. Import `tasks.json`.

````xml
{}````
"""


class _Control(NamedTuple):
    """A tag of the project's labeling interface."""

    type: str
    from_name: str
    to_name: str


# The first is named as in Label Studio's own template for bounding boxes.
_CONTROLS = {
    tool: _Control(f"{tool}labels", name, "image")
    for tool, name in (("rectangle", "label"), ("polygon", "polygon"), ("brush", "brush"))
}


def write(labels: Labels) -> Export:
    labels.fractions(labels.boxes)
    tasks, ids, editors = [], (f"r{number}" for number in count(1)), _editors_of_project(labels)
    for image in labels.written_images:
        objects, editor = labels.on_image(image), editors.get(labels.images[image].origin)
        regions = (editor.region(each) if editor else _new_results(each, labels, next(ids)) for each in objects)
        data = editor.data_of(image) if editor else _data(labels, image)
        tasks.append({"data": data} | _submission(labels, objects, [*chain.from_iterable(regions)]))
    if editors:
        return Export({"tasks.json": json_bytes(tasks)}, next(iter(editors.values())).source.notes())
    files = {"tasks.json": json_bytes(tasks), GUIDE: _GUIDE.format(_interface(labels, tasks)).encode()}
    return Export(files, list(labels.suffix_note(", so Label Studio will not find them. Add the photos.")))


def _editors_of_project(labels: Labels) -> "dict[int | None, Editor]":
    """By an image's origin. Predictions for the project that the labels came from use its addresses and its tags."""
    if labels.model is None or labels.raw.format != "label-studio" or not Editor.accepts(source := Source(labels)):
        return {}
    editors = [Editor(source, part) for part in source.parts]
    return {origin: editor for editor in editors for origin in editor.part.origins}


def _data(labels: Labels, image: int, key: str = "image") -> Record:
    name = labels.shown_photo_names[image].replace("\\", "/")
    is_address = name.startswith(("http://", "https://", "s3://", "gs://"))
    return {key: name if is_address else f"/data/local-files/?d={quote(name)}"}


def _submission(labels: Labels, objects: list[Label], results: list[Record]) -> Record:
    if labels.model is None:
        return {"annotations": [{"result": results}]}
    scores = [label.score for label in objects if label.score is not None]
    # Label Studio can sort the tasks by this score.
    overall = {"score": sum(scores) / len(scores)} if scores else {}
    return {"predictions": [{"model_version": labels.model, **overall, "result": results}]}


def _new_results(label: Label, labels: Labels, region_id: str) -> list[Record]:
    """A region is one figure."""
    (figure,) = label.figures(at_most=1)
    control = _CONTROLS[_TOOLS[figure.kind]]
    region = _result(label, labels, region_id, control, _geometry(figure, label) | {control.type: [label.name]})
    return [region, *(_mark(region, name) for name in label.marks)]


def _result(label: Label, labels: Labels, region_id: str, control: _Control, value: Record) -> Record:
    result: Record = {"id": region_id, **control._asdict(), "image_rotation": 0, "value": value}
    if label.image_size and not labels.images[label.image].size_is_assumed:
        result |= zip(("original_width", "original_height"), map(round, label.image_size), strict=True)
    return result | ({} if label.score is None else {"score": label.score})


def _mark(region: Record, name: str) -> Record:
    """An answer about one region repeats its id and its numbers."""
    value = {key: held for key, held in region["value"].items() if key in _GEOMETRY}
    return region | {"type": "choices", "from_name": name, "value": value | {"choices": ["yes"]}}


def _geometry(figure: Figure, label: Label) -> Record:
    """In percent of the image. A rectangle turns about its first corner."""
    assert label.image_size
    unit = np.array(label.image_size) / 100
    if figure.pixels is not None:
        return {"format": "rle", "rle": _brush(figure, *map(round, label.image_size))}
    if figure.kind == "polygon":
        points = (np.reshape(figure.numbers, (-1, 2)) / unit).round(12)
        return {"points": points.tolist(), "closed": True}
    turned = Turned.of(figure.numbers) if figure.kind == "rotated" else Turned(figure.numbers, 0.0)
    numbers = (np.array([turned.corners[:2], turned.centre_and_size[2:]]) / unit).round(12).ravel().tolist()
    return dict(zip(("x", "y", "width", "height"), numbers, strict=True)) | {"rotation": tidy(turned.degrees)}


def _brush(figure: Figure, width: int, height: int) -> list[int]:
    """The runs of the image's RGBA bytes, packed as bits."""
    assert figure.pixels is not None
    left, top, right, bottom = map(int, figure.numbers)
    canvas = np.zeros((max(height, bottom), max(width, right)), bool)
    canvas[top:bottom, left:right] = figure.pixels
    # The count of bytes; then, each less one, the bits of a value and those of the four sizes of a run's length.
    bits = [f"{4 * width * height:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"]
    for number, pixels in enumerate(row_runs(canvas[:height, :width])):
        for rest in range(4 * pixels, 0, -_LONGEST_RUN):
            # A repeated value, the fourth size, the length less one, and the value.
            bits.append(f"111{min(rest, _LONGEST_RUN) - 1:016b}{255 * (number % 2):08b}")
    packed: list[int] = np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) - ord("0")).tolist()
    return packed


def _interface(labels: Labels, tasks: list[Record]) -> str:
    entries = (entry for task in tasks for entry in task.get("annotations") or task["predictions"])
    used = {result["from_name"] for entry in entries for result in entry["result"]}
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image")
    for tool, control in _CONTROLS.items():
        if control.from_name in used or tool == "rectangle":
            tag = SubElement(view, f"{tool.title()}Labels", name=control.from_name, toName="image")
            tag.extend(Element("Label", value=name) for name in labels.class_ids)
    for name in sorted(used & {"iscrowd", "difficult"}):
        SubElement(SubElement(view, "Choices", name=name, toName="image", perRegion="true"), "Choice", value="yes")
    return xml_bytes(view).decode()


def _class_key(result: Record) -> str | None:
    return next((key for key in result["value"] if key.endswith("labels")), None)


class Editor(FileEditor):
    """Only the submission that was read changes. New regions use the tags that the file's own do."""

    suffix = ".json"

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """Label Studio cannot import its own JSON-MIN."""
        return all("data" in part.document.keys for part in source.parts)

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        self._content = json.loads(part.document.text)
        self._tasks: list[Record] = self._content if isinstance(self._content, list) else [self._content]
        self._submissions = [self._submission(position) for position in range(len(part.origins))]
        self._unedited = copy.deepcopy(self._submissions)
        self._as_read = [list(entry.get("result") or ()) for entry in self._submissions]
        self._new_tasks: dict[int, list[Record]] = {}
        self._controls: dict[str, _Control] = {}
        self._name_of: dict[tuple[str, str], str] = {}
        every = [result for results in self._as_read for result in results if _is_region(result)]
        for result in every:
            control = _Control(result["type"], result.get("from_name", "label"), result.get("to_name", "image"))
            if (tool := result["type"].removesuffix("labels") or "labels") in (*_CONTROLS, "ellipse", "labels"):
                self._controls.setdefault(tool, control)
            for name in result["value"].get(_class_key(result)) or ():
                self._name_of[result["type"], clean_name(name)] = control.from_name
        used = {result.get("id") for result in every}
        self._ids: Iterator[str] = (name for number in count(1) if (name := f"added{number}") not in used)

    def _submission(self, position: int) -> Record:
        """The one that was read. For a task without one, an empty one that is not in the file yet."""
        task, number = self._task(position), self.part.raw.images[position].record[1]
        entry: Record = {} if number is None else (task.get("annotations") or task["completions"])[number]
        return entry

    def _task(self, position: int) -> Record:
        return self._tasks[int(self.part.raw.images[position].record[0])]

    def data_of(self, image: int) -> Record:
        data: Record = self._task(self.position_of(image) or 0)["data"]
        return data

    def _results(self, position: int) -> list[Record]:
        """The list in the file."""
        task, entry = self._task(position), self._submissions[position]
        if not entry and self.part.raw.images[position].record[1] is None:
            task["annotations"] = [*(task.get("annotations") or ()), entry]
        entry["result"] = entry.get("result") or []
        results: list[Record] = entry["result"]
        return results

    def _results_of(self, row: int) -> list[Record]:
        """The result that was read, and those that give the same region's class and answers."""
        results, ((number,),) = self._as_read[self.part.raw.image[row]], self.records(row)
        own = results[number]
        same = (
            each for each in results if _is_region(each) and own.get("id") is not None and each.get("id") == own["id"]
        )
        # Scripts sometimes give several shapes one id. Each is a label of its own.
        return [own, *(each for each in same if each["type"] != own["type"])]

    def rename(self, row: int, label: Label) -> None:
        for result in self._results_of(row):
            if key := _class_key(result):
                self._name(result, key, label)

    def _name(self, result: Record, key: str, label: Label) -> None:
        """A project may spread its classes over several tags."""
        result["value"][key] = [label.name]
        if from_name := self._name_of.get((result["type"], label.name)):
            result["from_name"] = from_name
        elif all(name != label.name for _, name in self._name_of):
            rest = "a class that is new to this file. The project's labeling interface has to list it."
            self.source.note("label has", "labels have", rest)

    def _figure(self, label: Label) -> tuple[Figure, _Control]:
        """With a tool that the project has, if it has one that will do."""
        (figure,) = label.figures(at_most=1)
        if _TOOLS[figure.kind] not in self._controls and "polygon" in self._controls:
            figure = Figure("polygon", label.polygon())
        if (tool := _TOOLS[figure.kind]) in self._controls:
            return figure, self._controls[tool]
        if self._controls.keys() == {"labels"}:
            return figure, self._controls["labels"]
        if self._controls:
            rest = f"drawn as a {tool}, for which the labeling interface needs a tag “{_CONTROLS[tool].from_name}”."
            self.source.note("label is", "labels are", rest)
        return figure, _CONTROLS[tool]

    def reshape(self, row: int, label: Label) -> None:
        own, *others = self._results_of(row)
        figure, control = self._figure(label)
        geometry, key = _geometry(figure, label), _class_key(own)
        for result in (own, *(each for each in others if _GEOMETRY & each["value"].keys())):
            old = result["value"]
            result["value"] = {name: old[name] for name in old if name in geometry or name not in _GEOMETRY} | geometry
        if own["type"].removesuffix("labels") not in ("", tool := _TOOLS[figure.kind]):
            own |= {"type": f"{tool}labels" if key else tool, "from_name": control.from_name}
            if key:
                own["value"][own["type"]] = own["value"].pop(key)

    def set_crowd(self, row: int, label: Label) -> None:
        own, *others = self._results_of(row)
        marks = [each for each in others if str(each.get("from_name")).lower() in CROWD_NAMES]
        self._discard(int(self.part.raw.image[row]), marks)
        if label.crowd:
            own.setdefault("id", next(self._ids))
            self._results(int(self.part.raw.image[row])).append(self._crowd_mark(own))

    def _crowd_mark(self, region: Record) -> Record:
        rest = "marked by the choice “yes” of a per-region tag “iscrowd”, which the labeling interface needs."
        self.source.note("crowd region is", "crowd regions are", rest)
        return _mark(region, "iscrowd")

    def remove(self, row: int) -> None:
        region, position = self._results_of(row), int(self.part.raw.image[row])
        relations = (each for each in self._as_read[position] if isinstance(each, dict) and "from_id" in each)
        ends = [each for each in relations if region[0].get("id") in (each["from_id"], each.get("to_id"))]
        self._discard(position, region + ends)

    def _discard(self, position: int, gone: list[Record]) -> None:
        results = self._results(position)
        results[:] = [result for result in results if not any(result is each for each in gone)]

    def add(self, label: Label) -> None:
        position = self.position_of(label.image)
        (self._new_task(label.image) if position is None else self._results(position)).extend(self.region(label))

    def region(self, label: Label) -> list[Record]:
        """The results for a new label."""
        (figure, control), region_id = self._figure(label), next(self._ids)
        # Where the shape's tag has no classes, a <Labels> tag gives them.
        classes = self._controls.get("labels", _Control("labels", "label", control.to_name))
        controls = [control] if control.type.endswith("labels") else [control, classes]
        new = [_result(label, self.labels, region_id, each, _geometry(figure, label)) for each in controls]
        self._name(new[-1], new[-1]["type"], label)
        return [*new, self._crowd_mark(new[0])] if label.crowd else new

    def _new_task(self, image: int) -> list[Record]:
        """Its results."""
        if image not in self._new_tasks:
            addresses = [key for key, held in self._tasks[0]["data"].items() if isinstance(held, str) and "/" in held]
            data, results = _data(self.labels, image, *addresses[:1]), self._new_tasks.setdefault(image, [])
            self._tasks.append({"data": data, "annotations": [{"result": results}]})
            self._content = self._tasks
        return self._new_tasks[image]

    def content(self) -> bytes:
        for position, (entry, before) in enumerate(zip(self._submissions, self._unedited, strict=True)):
            submitted = [
                each for each in self._task(position).get("annotations") or () if not each.get("was_cancelled")
            ]
            if entry != before and len(submitted) > 1 and not entry.get("ground_truth"):
                entry["ground_truth"] = True
                rest = "several annotations. The corrected one is marked as the ground truth."
                self.source.note("edited task has", "edited tasks have", rest)
        return json_bytes(self._content, self.part.document.text)


def _is_region(result: object) -> bool:
    return isinstance(result, dict) and isinstance(result.get("type"), str) and isinstance(result.get("value"), dict)
