"""`boxlens draw`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import progress_bar, say
from boxlens.core.wording import number_of
from boxlens.io.pairing.image_names import file_names
from boxlens.render.drawing.marks import marks_on
from boxlens.render.drawing.photo_cache import LARGEST_SIDE
from boxlens.render.drawing.pictures import Pictures, visible
from boxlens.writing.leftovers import remove_earlier_pictures
from boxlens.writing.outputs import PICTURE, Outputs


def draw(
    options: DataOptions,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the pictures.")],
    size: Annotated[
        int | None, Option(min=16, max=LARGEST_SIDE, help="The longer side in pixels. Default: the photo's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw each image as a PNG, with its boxes coloured by verdict or, without --gt, by class."""
    options.require_one_pred()
    outputs = Outputs(options.inputs(), overwrite)
    outputs.claim_folder(out, ".png")
    run, evaluation = options.open_one(needs_labels=False)
    outputs.inputs = outputs.inputs.with_photos_in_use([image.photo for image in run.data.images if image.photo])
    names = list(file_names((image.name for image in run.data.images), ".png"))
    outputs.claim_all([out / name for name in names], PICTURE)
    removed = remove_earlier_pictures(outputs, out, names)
    pictures, settings = Pictures(run.evaluator), evaluation.caption
    with outputs, progress_bar() as progress:
        for image, name in enumerate(names):
            progress(image / len(names), "Drawing")
            if damage := pictures.damage(image, size or pictures.natural_size(image)):
                say(f"warning: {damage} Its boxes are drawn on a plain canvas.")
            outputs.write(out / name, pictures.png(image, visible(marks_on(evaluation, image)), settings, size, name))
    say(f"Drew {number_of(len(names), 'picture')} in {out} ({settings}).")
    if removed:
        say(f"Removed {number_of(removed, 'picture')} that an earlier run drew there.")
