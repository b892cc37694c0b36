"""`boxlens draw`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.cli.options import DataOptions, input_paths
from boxlens.cli.output import progress_bar, say, writing
from boxlens.core.wording import counted
from boxlens.io.pairing.image_names import file_names
from boxlens.render.drawing.marks import marks_on
from boxlens.render.drawing.pictures import LARGEST_SIDE, Pictures, visible


def draw(
    options: DataOptions,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the pictures.")],
    size: Annotated[
        int | None, Option(min=16, max=LARGEST_SIDE, help="The longer side in pixels. Default: the photo's.")
    ] = None,
) -> None:
    """Draw each image with its correct, wrong, duplicate and missed boxes, as a PNG."""
    run, evaluation = options.open_one()
    pictures, inputs = Pictures(run.data), input_paths(run)
    settings = evaluation.settings
    with progress_bar() as progress:
        for image, name in enumerate(file_names((image.name for image in run.data.images), ".png")):
            progress(image / len(run.data.images), "Drawing")
            if damage := pictures.damage(image, size or pictures.natural_size(image)):
                say(f"warning: {damage} Its boxes are drawn on a plain canvas.")
            with writing(out / name, inputs):
                (out / name).write_bytes(pictures.png(image, visible(marks_on(evaluation, image)), settings, size))
    say(f"Drew {counted(len(run.data.images), 'picture')} in {out} ({settings}).")
