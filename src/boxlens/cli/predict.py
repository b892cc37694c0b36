"""`boxlens predict`."""

import os
from pathlib import Path
from typing import Annotated

from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import Overwrite
from boxlens.cli.output import progress_bar, say
from boxlens.core.errors import InputError
from boxlens.core.model_info import USUAL_CONF
from boxlens.core.wording import number_of, threshold_text
from boxlens.io.loading import photos_for
from boxlens.io.model_files import CONFIGS
from boxlens.io.photos import without_originals
from boxlens.io.source import NO_LABELS, AnnotationSource
from boxlens.writing.inputs import Inputs
from boxlens.writing.outputs import BOXES, Outputs, is_stream

MODEL_HELP = "An .onnx file, or a Transformers model's folder or hub name."


def predict(
    model: Annotated[str, Option("--model", metavar="MODEL", help=MODEL_HELP)],
    images: Annotated[Path, Option(metavar="PATH", help="Photos: a file, a folder or a zip.")],
    out: Annotated[Path, Option(metavar="FILE", help="Write the boxes: .csv or .json (COCO).")],
    conf: Annotated[float, Option(metavar="C", help="The lowest score that is kept.")] = USUAL_CONF,
    nms_iou: Annotated[
        float | None, Option(metavar="T", help="Suppress above this overlap. Default: as the model's own tools do.")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Leave NMS out, and write every candidate.")] = False,
    names: Annotated[Path | None, Option(metavar="FILE", help="Class names, if the model has none.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a model on photos, and write its boxes."""
    from boxlens.features.models import finding, prediction, writing
    from boxlens.features.models.process import ModelProcess

    options, is_coco = prediction.checked_options(conf, nms_iou, raw, names), out.suffix.lower() == ".json"
    if out.suffix.lower() not in (".csv", ".json") and not is_stream(out):
        raise InputError(f"{out}: expected a name that ends in .csv or .json (COCO).")
    photos = without_originals(photos_for(None, NO_LABELS, images))
    folder = Path(model) if Path(model).suffix.lower() != ".onnx" else Path(model).parent
    read = [Path(model), *(folder / name for name in CONFIGS), *filter(None, [names])]
    sources = {AnnotationSource("pred", str(path)): path for path in read if os.path.isfile(path)}  # noqa: PTH113
    outputs = Outputs(Inputs(sources, photos, images), overwrite)
    outputs.claim(out, BOXES)
    boxes = seen = 0
    with ModelProcess(finding.find_model(model, say), options) as process:
        say(f"{process.name}: {(info := process.info)}.")
        if info.has_masks and not is_coco:
            say("warning: CSV holds no masks. To keep them, write a .json file.")
        with outputs, outputs.open(out) as stream, progress_bar() as progress:
            photo_names = [photo.name for photo in photos]
            writer = writing.CocoWriter(stream, info) if is_coco else writing.CsvWriter(stream, info, photo_names)
            for photo, found in prediction.predictions(
                process,
                photos,
                lambda warning: say(f"warning: {warning}"),
                lambda done: progress(done / len(photos), f"{done:,} of {number_of(len(photos), 'photo')}"),
            ):
                writer.add(photo.name, found)
                boxes, seen = boxes + len(found), seen + 1
            writer.finish()
    how = f"at confidence {threshold_text(conf)} and {prediction.suppression_text(process)}"
    say(f"Wrote {number_of(boxes, 'box', 'boxes')} on {number_of(seen, 'photo')} to {out}, {how}.")


COMMAND = command_of(predict)
