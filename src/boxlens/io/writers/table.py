"""CSV under the header of TensorFlow and Roboflow, which most tools know."""

from collections.abc import Iterator

import numpy as np

from boxlens.core.wording import listed
from boxlens.io.parsing.formula_guard import guarded
from boxlens.io.writers.labels import Export, Labels, tidy
from boxlens.io.writers.predictions import CORNERS, corner_cells, csv_bytes

_HEADER = ("filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax")


def write(labels: Labels) -> Export:
    boxes = labels.boxes
    in_fractions = len(boxes) > 0 and all(labels.images[index].size_is_assumed for index in np.unique(boxes.image))
    if not in_fractions:
        labels.require_pixels()
    flags = {
        name: column for name, column in (("iscrowd", boxes.crowd), ("difficult", boxes.difficult)) if column.any()
    }
    units = (
        np.array([[labels.images[image].size] for image in boxes.image])
        if in_fractions
        else np.ones((len(boxes), 1, 2))
    )
    turned = corner_cells(boxes, units) if labels.rotated.any() else []
    header = (*_HEADER, *flags, *[CORNERS] * bool(turned))

    def rows() -> Iterator[list[str | float | None]]:
        for index, name in labels.photo_names.items():
            image, span = labels.images[index], boxes.span(index)
            size = [tidy(float(length)) for length in image.size] if image.size and not in_fractions else [None, None]
            if span.start == span.stop:
                yield [name, *size, *[None] * (len(header) - 3)]
            for row in range(span.start, span.stop):
                corners = map(tidy, (boxes.xyxy[row] / np.tile(units[row, 0], 2)).tolist())
                marks = (int(column[row]) for column in flags.values())
                yield [name, *size, labels.classes[boxes.class_index[row]], *corners, *marks, *turned[row : row + 1]]

    notes = ["No image size is known, so the corners are fractions of the image."] * in_fractions
    return Export({"labels.csv": csv_bytes(header, rows())}, [*notes, *name_notes(labels)])


def name_notes(labels: Labels) -> Iterator[str]:
    used = [labels.classes[class_index] for class_index in np.unique(labels.boxes.class_index)]
    if unused := [name for name in labels.class_ids if name not in used]:
        yield f"A table has no class list, so the classes without a box are left out ({listed(unused)})."
    if formulas := [name for name in (*used, *labels.photo_names.values()) if guarded(name) != name]:
        yield (
            f"Names that a spreadsheet would run as formulas get an apostrophe in front ({listed(formulas)}). "
            "boxlens takes it off when reading; other programs may not."
        )
