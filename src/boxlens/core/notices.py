"""What the checks say about the input, and the fixes that they offer."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boxlens.core.dataset import Dataset

AS_WRITTEN = "as-written"
"""The fix that takes a source as its format says, with no repair and no question."""


@dataclass(frozen=True)
class Fix:
    """A change to the reading: `--{role}-{option} {value}` for each role, or with none, a setting."""

    title: str
    roles: tuple[str, ...]
    value: str
    option: str = "fix"

    @property
    def flags(self) -> str:
        names = [f"{role}-{self.option}" for role in self.roles] or [self.option]
        return " ".join(f"--{name} {shlex.quote(self.value)}" for name in names)

    def __str__(self) -> str:
        return f"{self.title}: {self.flags}"


@dataclass(frozen=True)
class Notice:
    """A warning: something odd about the input, or something that was repaired while reading it."""

    text: str
    fix: Fix | None = None
    unreadable: bool = False
    """Records were left out since they could not be read, so no gate may pass on this data."""
    recount: "Callable[[Dataset], Notice | None] | None" = field(default=None, compare=False, repr=False)
    """For one that counts boxes or images: makes it again from the data alone, or gives None if that is sound."""

    def for_part(self, data: "Dataset") -> "Notice | None":
        """This warning about a data set that was cut down after loading."""
        return self.recount(data) if self.recount else self

    def __str__(self) -> str:
        return f"{self.text} {self.fix}" if self.fix else self.text


@dataclass(frozen=True)
class Repair:
    """The evidence decides how the file is written, so `fix` is applied unasked and reported."""

    evidence: str
    fix: Fix
    done: str
    """What was done, as in "They were read as corners"."""

    @property
    def roles(self) -> tuple[str, ...]:
        return self.fix.roles


@dataclass(frozen=True)
class Question:
    """The figures would be wrong, and only the person can say why. There are none until they have answered."""

    evidence: str
    roles: tuple[str, ...]
    """The sources in doubt. Taking one of them as written answers the question too."""
    fixes: tuple[Fix, ...] = ()
    as_written: str = "Go on with the files as they are, and repair nothing"
    """What taking them as written means here."""

    @property
    def answers(self) -> tuple[Fix, ...]:
        return (*self.fixes, Fix(self.as_written, self.roles[-1:], AS_WRITTEN))
