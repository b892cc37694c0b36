"""CSV as Open Images writes it, in fractions, with the sizes in two more columns."""

import codecs

from boxlens.core.wording import number_of
from boxlens.io.writers.labels import Export, Labels, tidy
from boxlens.io.writers.predictions import csv_bytes
from boxlens.io.writers.table import name_notes

_HEADER = ("ImageID", "LabelName", "XMin", "XMax", "YMin", "YMax", "IsGroupOf", "ImageWidth", "ImageHeight")
# Readers of Open Images, such as Datumaro's, need these too. -1 is its value for "not known".
_CONSTANT = {"Confidence": 1, "IsOccluded": -1, "IsTruncated": -1, "IsDepiction": -1, "IsInside": -1}


def write(labels: Labels) -> Export:
    boxes, corners = labels.boxes, labels.fractions(labels.boxes)[:, [0, 2, 1, 3]]
    sizes = [
        [tidy(float(length)) for length in image.size] if image.size and not image.size_is_assumed else [None, None]
        for image in labels.images
    ]
    # Open Images has no such column, but its readers go by the header and pass over those that they do not know.
    extra = {"Difficult": boxes.difficult.astype(int).tolist()} if boxes.difficult.any() else {}
    rows = (
        (labels.photo_names[image], labels.classes[class_index], *map(tidy, box), int(crowd), *sizes[image])
        for image, class_index, box, crowd in zip(
            *(column.tolist() for column in (boxes.image, boxes.class_index, corners, boxes.crowd)), strict=True
        )
    )
    notes = list(name_notes(labels))
    if empty := len(labels.written_images) - len(set(boxes.image.tolist())):
        notes.append(f"{number_of(empty, 'image has', 'images have')} no box, and so no row.")
    # This table is for programs, and they do not expect a byte-order mark.
    whole_rows = ((*row, *_CONSTANT.values(), *more) for row, *more in zip(rows, *extra.values(), strict=True))
    table = csv_bytes((*_HEADER, *_CONSTANT, *extra), whole_rows)
    return Export({"labels.csv": table.removeprefix(codecs.BOM_UTF8)}, notes)
