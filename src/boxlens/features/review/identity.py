"""What a set of labels is known by: its content, whatever the files are called and however they are packed or read."""

import hashlib
import json
import posixpath

import numpy as np

from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.raw_annotations import RawAnnotations


class Identity:
    """Stored reviews are found by `key` and name labels by `rank`, so neither may ever be computed differently."""

    def __init__(self, raw: RawAnnotations) -> None:
        # A file of one image may be called anything.
        stems = [
            "" if raw.anonymous else split_suffix(posixpath.basename(ref.name.replace("\\", "/")))[0]
            for ref in raw.images
        ]
        (images, image), (classes, label) = (
            np.unique(np.array(names, dtype=object), return_inverse=True) for names in (stems, raw.classes)
        )
        numbers = np.nan_to_num(raw.numbers, nan=-1e300) + 0.0
        table = np.column_stack([image[raw.image], label[raw.class_index], numbers, raw.crowd, raw.difficult])
        self.row = np.lexsort(table.T[::-1])
        """By rank."""
        self.rank = np.argsort(self.row)
        """By row of the input."""
        names = json.dumps([images.tolist(), classes.tolist()]).encode()
        self.key = hashlib.sha256(names + table[self.row].astype("<f8").tobytes()).hexdigest()
