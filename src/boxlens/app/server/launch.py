"""What the command line hands to the app."""

from dataclasses import dataclass, field
from pathlib import Path

from boxlens.app.server.access import Access
from boxlens.app.server.listening import Listening
from boxlens.features.models.job import ModelJob
from boxlens.io.workspace import Workspace


@dataclass
class Launch:
    workspace: Workspace | None = None
    job: ModelJob | None = None
    """The models that were named. `workspace` is set when they have finished."""
    job_problem: str | None = None
    visitors_may_run_models: bool = False
    folder: Path = field(default_factory=Path.cwd)
    """Where the owner may pick files."""
    data_dir: Path | None = None
    """Where reviews are kept, if not in the usual place."""
    address_for_others: str | None = None
    listening: Listening | None = None
    """Under `streamlit run`, None until the server has started."""
    access: Access = field(default_factory=Access)


current = Launch()
