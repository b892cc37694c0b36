"""One input of labels or predictions (a file, folder, zip or arrays), and the options for reading it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.core.model_info import ModelOrigin
from boxlens.core.notices import AS_WRITTEN
from boxlens.io.fixes import parse_fixes

ROLE_NOUNS = {"gt": "labels", "pred": "predictions"}
Lister = Callable[[], Sequence[File]]
"""Lists some files on disk as they are now."""


@dataclass(frozen=True, eq=False)
class AnnotationSource:
    role: str
    """Either "gt" or "pred"."""
    shown: str
    """How messages name the input as a whole."""
    files: tuple[File, ...] = ()
    arrays: object = None
    format: str | None = None
    box: Convention | None = None
    """The box convention, where the user has stated it."""
    names: File | Mapping[str, str] | None = None
    """The class list: a file, or class names by class id."""
    metadata: File | None = None
    """For the labels: a table of further fields for their images."""
    columns: str | None = None
    fixes: tuple[str, ...] = ()
    as_released: bool = False
    """Read as version 0.1.0 did, misreadings included, since the decisions that it stored name labels that way."""
    as_labels: bool = False
    """The role is "pred", but the files are a second set of labels to compare with the first."""
    keeps_records: bool = False
    """For writing the files back: readers of shapes fill in `RawAnnotations.records`."""
    origin: ModelOrigin | None = None
    """Where boxlens ran the model itself. The files are then in memory, and `shown` names the model."""
    is_shared: bool = False
    """Others will see what is read from it, so image names that are absolute paths are shortened."""
    keypoints: tuple[int, int] | None = None
    """For pose rows, from the class list: the number of keypoints, and of values for each."""
    all_images: bool = False
    """For writing the labels: no image is left out for lack of predictions."""
    is_given: bool = True
    """False for the stand-in for a side that the user left out."""
    lister: Lister | None = None
    """Gives `files` again, where they came from disk."""

    def __post_init__(self) -> None:
        if self.box is not None and self.box not in CONVENTIONS:
            raise InputError(f"Unknown {self.flag('box')} {self.box!r}; expected one of {', '.join(CONVENTIONS)}.")
        parse_fixes(self.fixes)

    @property
    def noun(self) -> str:
        return "other labels" if self.as_labels else ROLE_NOUNS[self.role]

    @property
    def holds_arrays(self) -> bool:
        return self.arrays is not None and self.is_given

    @property
    def is_as_written(self) -> bool:
        return AS_WRITTEN in self.fixes

    @property
    def side_files(self) -> list[File]:
        """Those that were named beside the boxes' own: the class list and the metadata."""
        return [file for file in (self.names, self.metadata) if isinstance(file, File)]

    def named_by_fix(self, fix: str) -> str | None:
        """The NAME of a fix such as `split=NAME`."""
        return next((each.partition("=")[2] for each in reversed(self.fixes) if each.startswith(f"{fix}=")), None)

    def flag(self, option: str) -> str:
        """The command-line flag that sets `option` for this source, such as `--gt-format`."""
        return f"--{self.role}-{option}"

    def with_options(self, options: Mapping[str, Any]) -> "AnnotationSource":
        """A copy with other options. A "fix" adds to those already there."""
        changes = dict(options)
        if "fix" in changes:
            changes["fixes"] = (*self.fixes, changes.pop("fix"))
        return replace(self, **changes)


NO_LABELS = AnnotationSource("gt", "no labels", arrays=[], is_given=False)
NO_PREDICTIONS = AnnotationSource("pred", "no predictions", arrays=[], is_given=False)
