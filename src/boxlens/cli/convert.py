"""`boxlens convert`."""

from pathlib import Path
from typing import Annotated

from boxlens.api.conversion import predicted_labels, write_labels
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import say_written
from boxlens.core.errors import InputError
from boxlens.core.settings import SETTINGS
from boxlens.io.writers.labels import Labels
from boxlens.io.writers.registry import WRITERS
from boxlens.writing.outputs import Outputs

_READING = ("format", "box", "names", "columns", "fix")
OPTIONS = (
    "gt",
    "pred",
    "images",
    "strict",
    *(f"{role}_{option}" for role in ("gt", "pred") for option in _READING),
    "given_settings",
)
OTHER_SETTINGS = SETTINGS.keys() - {"conf", "class_conf"}


def convert(
    options: DataOptions,
    to: Annotated[str, Option(metavar="FORMAT", help=f"The format to write: {', '.join(WRITERS)}.")],
    out: Annotated[Path, Option(metavar="PATH", help="A .json, .xml or .csv file, a .zip, or a folder.")],
    boxes_only: Annotated[
        bool, Option("--boxes-only", help="Write new files of upright boxes, without masks or rotation.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write labels or pre-annotations in another format. Says what the format cannot hold."""
    if options.given_settings and not options.pred:
        raise InputError("A confidence chooses among predictions, so it needs --pred PATH.")
    say_written(write_labels(Outputs(options.inputs(), overwrite), out, lambda: _read(options), to, boxes_only))


def _read(options: DataOptions) -> Labels:
    if not options.pred:
        return options.open_labels().labels
    options.require_one_pred()
    (run,) = options.open_runs(needs_labels=False)
    return predicted_labels(run, options.settings)


COMMAND = command_of(convert, OPTIONS, OTHER_SETTINGS)
