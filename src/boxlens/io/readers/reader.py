"""What a format declares about itself, so that the rest of boxlens need not know any format by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from boxlens.io.parsing.document import Document
from boxlens.io.parsing.syntax import Syntax
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource


@dataclass(frozen=True, eq=False, kw_only=True)
class Format:
    name: str
    """The value of `--gt-format` and `--pred-format`."""
    title: str
    suffixes: tuple[str, ...] = ()
    """In a folder, files with these endings are tried first. The content, not the ending, tells the format."""
    syntax: Syntax | None = None
    """Only files of this syntax are offered to `recognises`. None: every text file is."""
    recognises: Callable[[Document], bool] = lambda document: True
    signature: str = ""
    """What `recognises` looks for, for the message about a file that no reader recognises."""
    file_per_image: bool = False
    """If so, a photo without a label file is background."""
    fixed_unit: bool = True
    """If not, coordinates that are all at most about 1 are read as fractions of the image."""
    score_position: Literal["second", "last"] | None = None
    """In rows without a header. The checks try the other place too."""
    holds_both_roles: bool = False
    """One file can hold both the labels and the predictions."""
    not_kept: str = ""
    """What its files may hold and the reader passes over, for the note that comes with a conversion."""


@dataclass(frozen=True, eq=False, kw_only=True)
class FileReader(Format):
    """A format whose files are read one by one."""

    read: Callable[[Document, AnnotationSource], RawAnnotations]


@dataclass(frozen=True, eq=False, kw_only=True)
class FolderReader(Format):
    """A format whose files are read together, since one short file cannot show what its columns are."""

    read: Callable[[Sequence[Document], AnnotationSource], RawAnnotations]
    fits: Callable[[Sequence[Document]], bool] = lambda documents: True
    """Where several such readers recognise the same files, the first that fits them all reads them."""


Reader = FileReader | FolderReader
