"""The Inspect page's own state."""

from dataclasses import dataclass

from boxlens.render.drawing.marks import HIDDEN_AT_FIRST


@dataclass
class InspectState:
    worst_first: bool = False
    as_picture: bool = False
    """Shows a static picture in place of the interactive viewer."""
    hidden: frozenset[str] = HIDDEN_AT_FIRST
    """The keys of the mark styles that are switched off."""
