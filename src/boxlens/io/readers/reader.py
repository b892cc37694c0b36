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
    """In a folder, files with these extensions are tried first. The content decides the format."""
    syntax: Syntax | None = None
    """Only files of this syntax are passed to `recognises`. With None, every text file is."""
    recognises: Callable[[Document], bool] = lambda document: True
    signature: str = ""
    """What `recognises` looks for, for the message about a file that no reader recognises."""
    file_per_image: bool = False
    """Each image has its own file, so a photo without a label file is a background image."""
    file_per_class: bool = False
    """Each class has its own file, and a folder of them is one run."""
    usual_classes: tuple[str, ...] | None = None
    """For a format whose class ids count from 1: their names in labels that come with no class list."""
    lists_images: bool = False
    """Its files list every image that was labelled, so nothing is known of any other."""
    fixed_notation: bool = True
    """If not, the evidence decides whether the four numbers are corners or sizes."""
    percent: bool = False
    """Its coordinates are percentages, which the reader turns into fractions."""
    thousandths: bool = False
    """Likewise, with coordinates from 0 to 1000."""
    fixed_unit: bool = True
    """The format defines its unit. If False, coordinates all at most about 1 are read as fractions of the image."""
    score_position: Literal["second", "last"] | None = None
    """Where the score stands in rows without a header. The checks try the other position too."""
    holds_both_roles: bool = False
    """One file can hold both the labels and the predictions."""
    not_kept: str = ""
    """What its files may hold that the reader drops, for the note that comes with a conversion."""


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
