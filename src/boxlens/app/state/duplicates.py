"""What only the Duplicates page looks at."""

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
    """The setting on the page's slider. It shapes the other pages only once it is applied."""
    may_switch_run: bool = True
    """On the samples, the page opens on the raw candidates until the person has chosen a run."""
    previous_run: PreviousRun | None = None
    """What the other pages go back to after that switch."""

    def keep_run(self) -> None:
        self.may_switch_run, self.previous_run = False, None
