"""The Duplicates page's own state."""

from dataclasses import dataclass, field
from typing import NamedTuple

from boxlens.core.nms_settings import Suppression


class PreviousRun(NamedTuple):
    run: str
    image: int
    class_name: str | None
    conf: float


@dataclass
class DuplicatesState:
    tried: Suppression = field(default_factory=Suppression)
    """The setting on the page's slider. It affects the other pages only once it is applied."""
    may_switch_run: bool = True
    """On the samples, the page opens on the raw candidates until the person has chosen a run."""
    previous_run: PreviousRun | None = None
    """What the other pages go back to after the page has switched to the raw candidates."""

    def keep_run(self) -> None:
        """Stays on the current run: no more switching to the raw candidates, or back from them."""
        self.may_switch_run, self.previous_run = False, None
