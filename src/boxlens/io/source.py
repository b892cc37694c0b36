"""Where one side's boxes come from, and how the person wants them read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.io.fixes import parse_fixes

ROLE_NOUNS = {"gt": "labels", "pred": "predictions"}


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
    names: File | Mapping[str, str] | None = None
    columns: str | None = None
    fixes: tuple[str, ...] = ()
    as_labels: bool = False
    """On the side of the predictions: a second set of labels."""
    is_shared: bool = False
    """Others will see what is read from it, so image names that are absolute paths are shortened."""
    keypoints: tuple[int, int] | None = None
    """For pose rows, from the class list: points, and numbers a point."""

    def __post_init__(self) -> None:
        if self.box is not None and self.box not in CONVENTIONS:
            raise InputError(f"Unknown {self.flag('box')} {self.box!r}; expected one of {', '.join(CONVENTIONS)}.")
        parse_fixes(self.fixes)

    @property
    def noun(self) -> str:
        return "other labels" if self.as_labels else ROLE_NOUNS[self.role]

    def flag(self, option: str) -> str:
        return f"--{self.role}-{option}"

    def with_options(self, options: Mapping[str, Any]) -> "AnnotationSource":
        """A copy with other options. A "fix" adds to those already there."""
        changes = dict(options)
        if "fix" in changes:
            changes["fixes"] = (*self.fixes, changes.pop("fix"))
        return replace(self, **changes)


NO_LABELS = AnnotationSource("gt", "no labels", arrays=[])
NO_PREDICTIONS = AnnotationSource("pred", "no predictions", arrays=[])
