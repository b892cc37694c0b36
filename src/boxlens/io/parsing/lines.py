"""Text files with one box a line and one file an image, split into words."""

from collections.abc import Sequence

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.errors import InputError
from boxlens.core.wording import quoted
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.raw_annotations import ImageRef, clean_name


class Lines:
    """The box rows of several files as one list: `words[row]` is a line, and `image[row]` its image."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._shown = [document.shown for document in documents]
        self.images = [ImageRef(clean_name(document.file.stem_path)) for document in documents]
        found = [(image, *row) for image, document in enumerate(documents) for row in document.rows]
        self.image = np.array([row[0] for row in found], np.intp)
        self._line = [row[1] for row in found]
        self.words = [row[2] for row in found]

    def place(self, row: int) -> str:
        return f"{self._shown[self.image[row]]}, line {self._line[row]}"

    def error(self, row: int, expected: str) -> InputError:
        return InputError(f"{self.place(row)}: expected {expected}, found {quoted(' '.join(self.words[row]))}.")

    def numbers(self, cells: Sequence[Sequence[str]]) -> Floats:
        """Parses `cells`, which holds the chosen words of each row, into one flat array."""
        ends = np.cumsum([len(row) for row in cells])
        flat = [cell for row in cells for cell in row]
        return parse_numbers(flat, lambda index: self.place(int(np.searchsorted(ends, index, "right"))))
