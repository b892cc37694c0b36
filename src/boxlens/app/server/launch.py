"""What the command line hands to the app."""

from dataclasses import dataclass, field
from pathlib import Path

from boxlens.io.workspace import Workspace


@dataclass
class Launch:
    workspace: Workspace | None = None
    folder: Path = field(default_factory=Path.cwd)
    """Where a person at this machine may pick files."""
    data_dir: Path | None = None
    """Where reviews are kept, if not in the usual place."""
    address_for_others: str | None = None


current = Launch()
