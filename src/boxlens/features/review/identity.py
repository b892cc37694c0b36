"""How schema 1 knew a set of labels: by one hash of all of them, as the readers of that time read them."""

import hashlib
import json
import posixpath
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.reading import read_source
from boxlens.io.writers.labels import Labels

_FORMULA_GUARD = re.compile(r"'(?=['\s]*[-+=@])")
# A noncharacter, which no reader treats specially and no text holds.
_STAND_IN = "\ufdd0"


class Identity:
    """Schema 1's rows are found by `key` and name labels by rank, so neither may ever be computed differently."""

    def __init__(self, raw: RawAnnotations) -> None:
        self.raw = raw
        # A file of one image may be called anything.
        stems = [
            "" if raw.anonymous else split_suffix(posixpath.basename(ref.name.replace("\\", "/")))[0]
            for ref in raw.images
        ]
        (images, image), (classes, class_index) = (
            np.unique(np.array(names, dtype=object), return_inverse=True) for names in (stems, raw.classes)
        )
        numbers = np.nan_to_num(raw.numbers, nan=-1e300) + 0.0
        table = np.column_stack([image[raw.image], class_index[raw.class_index], numbers, raw.crowd, raw.difficult])
        self.row = np.lexsort(table.T[::-1])
        """Each rank's row in the input."""
        names = json.dumps([images.tolist(), classes.tolist()]).encode()
        self.key = hashlib.sha256(names + table[self.row].astype("<f8").tobytes()).hexdigest()


def released_identity(labels: Labels) -> Identity:
    """A reader that changes what it returns must be undone here, keeping the rows of `labels.raw`."""
    if labels.raw.format == "csv":
        with suppress(InputError):
            return Identity(_with_formula_guards(labels))
    return Identity(labels.raw)


def _with_formula_guards(labels: Labels) -> RawAnnotations:
    """Schema 1 took the apostrophe of `'+cat` as part of the name, so it is hidden from the reader and put back."""
    texts = {file: file.text() for file in box_files(labels.source.files)}
    guarded = {file: _FORMULA_GUARD.sub(_STAND_IN, text) for file, text in texts.items() if _FORMULA_GUARD.search(text)}
    if not guarded:
        return labels.raw
    files = (File.in_memory(f.name, guarded[f].encode()) if f in guarded else f for f in labels.source.files)
    raw = read_source(replace(labels.source, files=tuple(files)))
    if not np.array_equal(raw.numbers, labels.raw.numbers, equal_nan=True):
        return labels.raw
    return replace(
        raw,
        classes=[name.replace(_STAND_IN, "'") for name in raw.classes],
        images=[replace(image, name=image.name.replace(_STAND_IN, "'")) for image in raw.images],
    )
