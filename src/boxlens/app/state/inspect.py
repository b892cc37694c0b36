"""The Inspect page's own state."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from boxlens.render.drawing.marks import HIDDEN_AT_FIRST, STYLES


@dataclass
class InspectState:
    worst_first: bool = False
    as_picture: bool = False
    """Shows a static picture in place of the interactive viewer."""
    is_editing: bool = False
    hidden: frozenset[str] = HIDDEN_AT_FIRST
    """The keys of the mark styles that are switched off."""
    order: list[int] = field(default_factory=list)
    order_of: object = None
    """The order of the images while they are edited, and what it was made for."""

    def query(self) -> dict[str, str | None]:
        return {
            "order": "worst" if self.worst_first else None,
            "view": "picture" if self.as_picture else None,
            "edit": "on" if self.is_editing else None,
            "hidden": None if self.hidden == HIDDEN_AT_FIRST else ".".join(sorted(self.hidden)) or "none",
        }

    def follow(self, query: Mapping[str, str], runs: Collection[str]) -> list[str]:
        """Sets the state from a link. Returns the keys with invalid values."""
        self.worst_first, self.as_picture = query.get("order") == "worst", query.get("view") == "picture"
        self.is_editing = query.get("edit") == "on"
        hidden = query.get("hidden")
        self.hidden = HIDDEN_AT_FIRST if hidden is None else frozenset(STYLES).intersection(hidden.split("."))
        return [key for key, value in self.query().items() if key in query and value is None and key != "hidden"]
