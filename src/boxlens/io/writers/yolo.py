"""YOLO text: a file an image, and the class list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import yaml

from boxlens.core.arrays import Floats
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import from_xyxy
from boxlens.core.wording import listed
from boxlens.io.pairing.classes import ids_of
from boxlens.io.parsing.class_lists import find_class_list
from boxlens.io.writers.in_place import LineEditor, Source
from boxlens.io.writers.label import Label
from boxlens.io.writers.labels import Export, Labels, note_on
from boxlens.io.writers.layout import usual_split, yolo_label_path, yolo_photo_folder
from boxlens.io.writers.masks import is_one_polygon
from boxlens.io.writers.syntax import line_of

_MOST_UNUSED_IDS = 10_000
_NO_CROWDS = ("crowd region is", "crowd regions are", "left out: YOLO has none.")
_SAME_PHOTOS = "# train and val name the same photos. Split them before training, or the figures will be too good.\n"


def write(labels: Labels) -> Export:
    boxes, names = labels.boxes[~labels.boxes.crowd], _class_names(labels)
    corners, number = labels.fractions(boxes), {name: number for number, name in enumerate(names)}
    # Ultralytics takes every row of a file for a polygon if one is.
    as_points = labels.has_shapes
    contents = {
        image: "".join(
            line_of([number[label.name], *_numbers(label, as_points)])
            for label in labels.on_image(image)
            if not label.crowd
        ).encode()
        for image in labels.written_images
    }
    written = _laid_out(labels, contents)
    return replace(written, notes=[*_notes(labels, names, corners), *written.notes])


def _numbers(label: Label, as_points: bool) -> list[float]:
    assert label.image_size
    fractions = np.reshape(label.polygon() if as_points else label.box, (-1, 2)) / label.image_size
    numbers: list[float] = (fractions.ravel() if as_points else from_xyxy(fractions.ravel(), "cxcywh")).tolist()
    return numbers


def _laid_out(labels: Labels, contents: Mapping[int, bytes]) -> Export:
    names, (paths, renamed) = _class_names(labels), labels.file_names(".txt", yolo_label_path)
    folders = _folders_by_split(paths.values())
    files = {path: contents[image] for image, path in paths.items()} | {"data.yaml": _data_yaml(names, folders)}
    return Export(files | _plain_class_list(names), [*_split_notes(folders), *renamed])


class Editor(LineEditor):
    @classmethod
    def accepts(cls, source: Source) -> bool:
        """Only while every class keeps its number."""
        numbers = {name: [number] for number, name in enumerate(_class_names(source.labels))}
        written = zip(source.class_names, source.labels.raw.classes, strict=True)
        return all((number := ids_of([key])) and numbers.get(name, number) == number for name, key in written)

    @classmethod
    def laid_out(cls, source: Source, contents: Mapping[int, bytes]) -> Export:
        written, own = _laid_out(source.labels, contents), source.labels.companion("data.yaml", "dataset.yaml")
        if not own:
            return written
        is_mirrored = all(part.document.file.name in written.files for part in source.parts)
        kept = _own_data_yaml(own, written.files["data.yaml"], is_mirrored)
        return replace(written, files={**written.files, "data.yaml": kept})

    def rename(self, row: int, label: Label) -> None:
        self.put(row, [self._number(label), *self.line(row).split()[1:]])

    def reshape(self, row: int, label: Label) -> None:
        """Keypoints, a score and a track id stay."""
        class_id, *old = self.line(row).split()
        has_points = len(old) > 5 and not self.labels.raw.has_keypoints and self._has_points
        rest = old[len(old) // 2 * 2 if has_points else 4 :]
        self.put(row, [class_id, *_numbers(label, has_points), *rest])

    def set_crowd(self, row: int, label: Label) -> None:
        self.remove(row)
        self.source.note(*_NO_CROWDS)

    def add(self, label: Label) -> None:
        if label.crowd:
            self.source.note(*_NO_CROWDS)
            return
        words: list[str | float] = [self._number(label), *_numbers(label, self._has_points)]
        if self.labels.raw.has_keypoints:
            # Zeros stand for keypoints that are not labelled.
            example = next(part for part in self.source.parts if part.rows).document.rows[0][1]
            words += [0] * (len(example) - len(words))
            self.source.note("added box has", "added boxes have", "no keypoints, unlike others in the files.")
        elif self.labels.raw.mask is not None and not label.mask:
            self.source.note("added box is", "added boxes are", "a polygon of four corners, among outlines.")
        self.append(words)

    @property
    def _has_points(self) -> bool:
        return self.labels.raw.mask is not None or self.labels.raw.corners is not None

    def _number(self, label: Label) -> str:
        return str(_class_names(self.labels).index(label.name))


def _own_data_yaml(own: File, new: bytes, is_mirrored: bool) -> bytes:
    """The source's, with the new classes. Its folders stay if the label files lie where they did."""
    try:
        old, content = yaml.safe_load(own.text()), yaml.safe_load(new)
    except (InputError, yaml.YAMLError):
        # It was never read if another class list was passed.
        return new
    if not isinstance(old, dict):
        return new
    if is_mirrored and {"train", "val"} <= old.keys():
        names = old.get("names")
        if (dict(enumerate(names)) if isinstance(names, list) else names) == content["names"]:
            return own.read()
        content = old | {"nc": content["nc"], "names": content["names"]}
    elif further := {key: value for key, value in old.items() if key not in (*content, "path", "test")}:
        content |= further
    else:
        return new
    return yaml.safe_dump(content, allow_unicode=True, sort_keys=False).encode()


def _class_names(labels: Labels) -> list[str]:
    """By their YOLO number. Those of a YOLO source stay, gaps included; any others close up, in order."""
    numbered = {number: name for name, number in labels.class_ids.items() if number is not None}
    unnumbered = [name for name, number in labels.class_ids.items() if number is None]
    if labels.raw.format == "yolo" and numbered and 0 <= min(numbered) <= max(numbered) < _MOST_UNUSED_IDS:
        return [numbered.get(number, str(number)) for number in range(max(numbered) + 1)] + unnumbered
    return [numbered[number] for number in sorted(numbered)] + unnumbered


def _folders_by_split(label_paths: Iterable[str]) -> dict[str | None, list[str]]:
    """The folders of the photos. None stands for no split."""
    found = defaultdict(list)
    for folder in sorted(set(map(yolo_photo_folder, label_paths))):
        found[usual_split(folder)].append(folder)
    return dict(found)


def _data_yaml(names: list[str], folders: dict[str | None, list[str]]) -> bytes:
    """Ultralytics refuses a file without both `train` and `val`."""
    train = folders.get("train") or folders.get("val") or folders.get("test") or folders.get(None) or ["images"]
    splits = {"train": train, "val": folders.get("val") or folders.get("test") or train, "test": folders.get("test")}
    content = {split: paths[0] if len(paths) == 1 else [*paths] for split, paths in splits.items() if paths}
    text = yaml.safe_dump(
        {**content, "nc": len(names), "names": dict(enumerate(names))}, allow_unicode=True, sort_keys=False
    )
    return (_SAME_PHOTOS * (splits["val"] == train) + text).encode()


def _split_notes(folders: dict[str | None, list[str]]) -> Iterator[str]:
    if folders.keys() <= {None}:
        return
    for split in ("train", "val"):
        if split not in folders:
            yield f"The labels have no {split} split, so data.yaml names the photos of another for it."
    if None in folders:
        yield f"Some photos are in no split, so data.yaml does not name them (in {listed(folders[None])})."


def _plain_class_list(names: list[str]) -> dict[str, bytes]:
    """labelImg and Label Studio want one, but it cannot hold every name."""
    plain = File.in_memory("classes.txt", "".join(f"{name}\n" for name in names).encode())
    if (read_back := find_class_list([plain], "")) and list(read_back.names.values()) == names:
        return {plain.name: plain.read()}
    return {}


def _notes(labels: Labels, names: list[str], corners: Floats) -> Iterator[str]:
    boxes = labels.boxes
    yield from note_on(boxes.crowd, *_NO_CROWDS)
    rest = "mark “difficult”, which YOLO does not have."
    yield from note_on(boxes.difficult, "object loses its", "objects lose their", rest)
    if labels.has_shapes:
        yield from _shape_notes(labels)
    outside = ((corners < -1e-6) | (corners > 1 + 1e-6)).any(axis=1)
    where = listed(labels.photo_names[image] for image in np.unique(boxes.image[~boxes.crowd][outside]))
    rest = f"outside the image ({where}), which some trainers refuse."
    yield from note_on(outside, "box reaches", "boxes reach", rest)
    old = labels.class_ids
    if moved := [f"{name} {old[name]} to {new}" for new, name in enumerate(names) if old.get(name) not in (None, new)]:
        yield f"YOLO numbers classes from 0 without gaps, so ids change ({listed(moved)}). data.yaml lists them."


def _shape_notes(labels: Labels) -> Iterator[str]:
    yield "Each row holds the points of a shape, as Ultralytics reads them. For rows of four numbers, write only boxes."
    masks = (labels.label(row).mask for row in np.flatnonzero(labels.masked & ~labels.boxes.crowd).tolist())
    rest = "several parts or holes. YOLO holds one polygon, so the parts are joined by a line, and holes are filled."
    yield from note_on([not is_one_polygon(mask) for mask in masks if mask], "mask has", "masks have", rest)
