"""What only the Compare page looks at, and its part of the address."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boxlens.features.comparison.changes import KINDS
from boxlens.io.parsing.numbers import number_in

if TYPE_CHECKING:
    # Every page imports this module, and SciPy is slow to load.
    from boxlens.features.comparison.differences import Differences

AFTER_NMS = "after-nms"
"""In place of B's name: A itself, after the suppression that is being tried."""


@dataclass
class CompareState:
    """None is the default: the tuned run before and after or else the first two, and for B the confidence of A."""

    a: str | None = None
    b: str | None = None
    tuned: str | None = None
    """The run that a suppression was chosen on."""
    conf_b: float | None = None
    change: str | None = None
    """The gallery that is open."""
    run_index: int = 0
    """Whose the selected box is."""
    thorough: bool = False
    """Whether COCO's AP gets its interval however long that takes."""
    differences: "Differences | None" = None
    """The last that were worked out."""

    @property
    def named(self) -> tuple[str | None, str | None]:
        """A and B, as far as they are not the first two runs."""
        return (self.tuned, AFTER_NMS) if self.tuned and not (self.a or self.b) else (self.a, self.b)

    def tune(self, run: str | None) -> None:
        before, self.tuned = self.named, run
        if self.named != before:
            self.conf_b = self.change = None

    def show_tuned(self, run: str) -> None:
        """Whichever runs were chosen."""
        self.a = self.b = self.conf_b = self.change = None
        self.tuned = run

    def query(self) -> dict[str, str | None]:
        a, b = self.named
        conf_b = None if self.conf_b is None else repr(self.conf_b)
        return {"a": a, "b": b, "conf_b": conf_b, "change": self.change, "side": "b" if self.run_index else None}

    def follow(self, query: Mapping[str, str], runs: Collection[str]) -> list[str]:
        """Returns the keys that make no sense here."""
        known = {"a": runs, "b": (*runs, AFTER_NMS), "change": KINDS, "side": ("a", "b")}
        refused = [key for key, names in known.items() if key in query and query[key] not in names]
        self.a, self.b, self.change, run_index = (None if key in refused else query.get(key) for key in known)
        self.run_index, self.conf_b, self.tuned = int(run_index == "b"), None, None
        try:
            self.conf_b = number_in(query["conf_b"], -1e9, 1e9) if "conf_b" in query else None
        except ValueError:
            refused.append("conf_b")
        return refused
