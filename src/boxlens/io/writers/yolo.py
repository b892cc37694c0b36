"""YOLO text: a file an image, and the class list."""

from collections.abc import Iterator

import numpy as np
import yaml

from boxlens.core.arrays import Floats
from boxlens.core.file import File
from boxlens.core.geometry import from_xyxy
from boxlens.core.wording import listed
from boxlens.io.parsing.class_lists import find_class_list
from boxlens.io.writers.labels import Export, Labels, note_on

_MOST_UNUSED_IDS = 10_000


def write(labels: Labels) -> Export:
    boxes, names = labels.boxes[~labels.boxes.crowd], _class_names(labels)
    corners, number = labels.fractions(boxes), {name: number for number, name in enumerate(names)}
    rows = [
        f"{number[labels.classes[class_index]]} {' '.join(f'{value:.9f}'.rstrip('0').rstrip('.') for value in box)}\n"
        for class_index, box in zip(boxes.class_index.tolist(), from_xyxy(corners, "cxcywh").tolist(), strict=True)
    ]
    paths, renamed = labels.file_names(".txt")
    files = {f"labels/{path}": "".join(rows[boxes.span(image)]).encode() for image, path in paths.items()}
    return Export(files | _class_lists(names), [*_notes(labels, names, corners), *renamed])


def _class_names(labels: Labels) -> list[str]:
    """By their YOLO number. Those of a YOLO source stay, gaps included; any others close up, in order."""
    numbered = {number: name for name, number in labels.class_ids.items() if number is not None}
    unnumbered = [name for name, number in labels.class_ids.items() if number is None]
    if labels.raw.format == "yolo" and numbered and 0 <= min(numbered) <= max(numbered) < _MOST_UNUSED_IDS:
        return [numbered.get(number, str(number)) for number in range(max(numbered) + 1)] + unnumbered
    return [numbered[number] for number in sorted(numbered)] + unnumbered


def _class_lists(names: list[str]) -> dict[str, bytes]:
    content = {"nc": len(names), "names": dict(enumerate(names))}
    files = {"data.yaml": yaml.safe_dump(content, allow_unicode=True, sort_keys=False).encode()}
    # labelImg and Label Studio want a plain list, which cannot hold every name.
    plain = File.in_memory("classes.txt", "".join(f"{name}\n" for name in names).encode())
    if (read_back := find_class_list([plain], "")) and list(read_back.names.values()) == names:
        files[plain.name] = plain.read()
    return files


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
