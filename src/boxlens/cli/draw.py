"""`boxlens draw`."""

from pathlib import Path
from typing import Annotated

from boxlens.api.files import write_pictures
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import progress_bar, say_written
from boxlens.render.drawing.photo_cache import LARGEST_SIDE
from boxlens.writing.outputs import Outputs


def draw(
    options: DataOptions,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the pictures.")],
    size: Annotated[
        int | None,
        Option(metavar="PIXELS", within=(16, LARGEST_SIDE), help="The longer side in pixels. Default: the photo's."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw each image as a PNG. Boxes are coloured by verdict or, without --gt, by class."""
    options.require_one_pred()
    outputs = Outputs(options.inputs(), overwrite)
    outputs.claim_folder(out, ".png")
    run, evaluation = options.open_one(needs_labels=False)
    with progress_bar() as progress:
        written = write_pictures(outputs, out, run, evaluation, size, progress)
    say_written(written)


COMMAND = command_of(draw)
