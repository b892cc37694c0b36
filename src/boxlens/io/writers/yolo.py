"""YOLO text: a file an image, and the class list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import yaml

from boxlens.core.arrays import Floats
from boxlens.core.file import File
from boxlens.core.geometry import from_xyxy
from boxlens.core.wording import listed
from boxlens.io.parsing.class_lists import find_class_list
from boxlens.io.writers.labels import Export, Labels, note_on
from boxlens.io.writers.layout import usual_split, yolo_label_path, yolo_photo_folder

_MOST_UNUSED_IDS = 10_000
_SAME_PHOTOS = "# train and val name the same photos. Split them before training, or the figures will be too good.\n"


def write(labels: Labels) -> Export:
    boxes, names = labels.boxes[~labels.boxes.crowd], _class_names(labels)
    corners, number = labels.fractions(boxes), {name: number for number, name in enumerate(names)}
    rows = [
        f"{number[labels.classes[class_index]]} {' '.join(f'{value:.9f}'.rstrip('0').rstrip('.') for value in box)}\n"
        for class_index, box in zip(boxes.class_index.tolist(), from_xyxy(corners, "cxcywh").tolist(), strict=True)
    ]
    paths, renamed = labels.file_names(".txt", yolo_label_path)
    files = {path: "".join(rows[boxes.span(image)]).encode() for image, path in paths.items()}
    folders = _folders_by_split(paths.values())
    notes = [*_notes(labels, names, corners), *_split_notes(folders), *renamed]
    return Export(files | {"data.yaml": _data_yaml(names, folders)} | _plain_class_list(names), notes)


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
    yield from note_on(boxes.crowd, "crowd region is", "crowd regions are", "left out: YOLO has none.")
    yield from labels.difficult_note()
    outside = ((corners < -1e-6) | (corners > 1 + 1e-6)).any(axis=1)
    where = listed(labels.photo_names[image] for image in np.unique(boxes.image[~boxes.crowd][outside]))
    rest = f"outside the image ({where}), which some trainers refuse."
    yield from note_on(outside, "box reaches", "boxes reach", rest)
    old = labels.class_ids
    if moved := [f"{name} {old[name]} to {new}" for new, name in enumerate(names) if old.get(name) not in (None, new)]:
        yield f"YOLO numbers classes from 0 without gaps, so ids change ({listed(moved)}). data.yaml lists them."
