"""`predict`."""

import warnings
from typing import Any

from boxlens.core.errors import InputError
from boxlens.core.model_info import USUAL_CONF
from boxlens.io.loading import Names, PathLike, photos_for
from boxlens.io.photos import without_originals
from boxlens.io.source import NO_LABELS


def predict(
    model: PathLike,
    images: PathLike,
    *,
    conf: float = USUAL_CONF,
    nms_iou: float | None = None,
    raw: bool = False,
    names: Names | None = None,
) -> dict[str, dict[str, Any]]:
    """Runs a model on photos, in a process of its own.

    Args:
        model: An .onnx file, or a Transformers model's folder or hub name.
        images: A photo, or a folder or a zip of them. One that cannot be read is skipped with a warning.
        conf: The lowest score that is kept.
        nms_iou: The overlap above which a box is suppressed. By default, as the model's own tools do.
        raw: Leaves NMS out.
        names: Class names in place of the model's own: a list, a mapping by id, or a file.

    Returns:
        What `load` and `evaluate` take as `pred`. For each photo's name: `boxes`, `(N, 4)` as xyxy in pixels of the
        upright photo, `scores` and `labels`; and from such a model `xyxyxyxy`, `(N, 4, 2)`, or `masks`, as COCO's RLE.

    Raises:
        InputError: The model cannot be found, decoded or run.
    """
    from boxlens.features.models import finding, prediction  # Only those who run a model need these.
    from boxlens.features.models.process import ModelProcess

    if images is None:
        raise InputError("images: expected the path of a photo, a folder or a zip, found None.")
    options = prediction.checked_options(conf, nms_iou, raw, names)
    photos, entries = without_originals(photos_for(None, NO_LABELS, images)), {}
    with ModelProcess(finding.find_model(model), options) as process:
        for photo, found in prediction.predictions(process, photos, lambda text: warnings.warn(text, stacklevel=4)):
            labels = [*map(process.info.class_name, found.class_index.tolist())]
            shapes = {"xyxyxyxy": found.corners, "masks": found.masks}
            entries[photo.name] = {"boxes": found.xyxy, "scores": found.score, "labels": labels} | {
                key: value for key, value in shapes.items() if value is not None
            }
    return entries
