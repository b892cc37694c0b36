"""The Compare page's own state, and its part of the URL."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boxlens.features.comparison.changes import ALL_KINDS
from boxlens.io.parsing.numbers import number_in

if TYPE_CHECKING:
    # Every page imports this module, and SciPy is slow to load.
    from boxlens.features.comparison.differences import Differences

AFTER_NMS = "after-nms"
"""Stands for B's name when B is run A after the suppression that is being tried."""


@dataclass
class CompareState:
    """What the Compare page shows. None means the default.

    By default A and B are the tuned run before and after suppression, or else the first two runs, and B has the
    confidence of A.
    """

    a: str | None = None
    b: str | None = None
    tuned: str | None = None
    """The run that a suppression was chosen on."""
    conf_b: float | None = None
    change: str | None = None
    """The kind of change whose gallery is open: a key of `ALL_KINDS`."""
    run_index: int = 0
    """The run that the selected box belongs to: 0 for A, 1 for B."""
    thorough: bool = False
    """Whether COCO's AP gets its interval however long that takes."""
    differences: "Differences | None" = None
    """The most recently computed differences, kept for reuse."""

    @property
    def named(self) -> tuple[str | None, str | None]:
        """The names of A and B, with None for one that defaults to the first or the second run."""
        return (self.tuned, AFTER_NMS) if self.tuned and not (self.a or self.b) else (self.a, self.b)

    def tune(self, run: str | None) -> None:
        """Records the run that a suppression was applied to. If that changes A or B, their choices are reset."""
        before, self.tuned = self.named, run
        if self.named != before:
            self.conf_b = self.change = None

    def show_tuned(self, run: str) -> None:
        """Compares `run` before and after suppression, replacing any choice of A and B."""
        self.a = self.b = self.conf_b = self.change = None
        self.tuned = run

    def query(self) -> dict[str, str | None]:
        a, b = self.named
        conf_b = None if self.conf_b is None else repr(self.conf_b)
        return {"a": a, "b": b, "conf_b": conf_b, "change": self.change, "side": "b" if self.run_index else None}

    def follow(self, query: Mapping[str, str], runs: Collection[str]) -> list[str]:
        """Sets the state from a link, given the names of the open runs. Returns the keys with invalid values."""
        known = {"a": runs, "b": (*runs, AFTER_NMS), "change": ALL_KINDS, "side": ("a", "b")}
        refused = [key for key, names in known.items() if key in query and query[key] not in names]
        self.a, self.b, self.change, letter = (None if key in refused else query.get(key) for key in known)
        self.run_index, self.conf_b, self.tuned = int(letter == "b"), None, None
        try:
            self.conf_b = number_in(query["conf_b"], -1e9, 1e9) if "conf_b" in query else None
        except ValueError:
            refused.append("conf_b")
        return refused
