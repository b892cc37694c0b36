"""What only the Inspect page looks at."""

from dataclasses import dataclass

from boxlens.render.drawing.marks import HIDDEN_AT_FIRST


@dataclass
class InspectState:
    worst_first: bool = False
    as_picture: bool = False
    """Shows Pillow's picture in place of the live one."""
    hidden: frozenset[str] = HIDDEN_AT_FIRST
    """The styles of box that are switched off."""
