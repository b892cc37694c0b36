"""One model on one set of photos, as `boxlens predict` and `boxlens.predict` ask for it."""

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.features.models.detections import Detections
from boxlens.features.models.detector import names_in_order
from boxlens.features.models.messages import Options, Skipped
from boxlens.features.models.process import ModelProcess
from boxlens.io.loading import Names, source_from
from boxlens.io.readers.reading import class_list_of


def checked_options(conf: float, nms_iou: float | None, raw: bool, names: Names | None) -> Options:
    for noun, value in (("confidence", conf), ("NMS", 0 if nms_iou is None else nms_iou)):
        if not isinstance(value, Real) or not (math.isfinite(value) and 0 <= value <= 1):
            raise InputError(f"The {noun} threshold must be from 0 to 1; found {value!r}.")
    if raw and nms_iou is not None:
        raise InputError("Raw candidates are those before NMS, so they take no NMS threshold. Ask for one of the two.")
    return Options(float(conf), nms_iou, raw, class_names(names))


def class_names(names: Names | None) -> tuple[str, ...]:
    class_list = class_list_of(source_from("pred", [], names=names))
    try:
        return names_in_order(class_list and class_list.names)
    except InputError as error:
        raise InputError(f"The class list: {error}") from None


def suppression_text(process: ModelProcess) -> str:
    nms = process.options.suppression(process.info)
    return f"after {nms}" if nms else "after the model's own NMS" if process.info.has_nms else "with no NMS"


def predictions(
    process: ModelProcess,
    photos: Sequence[File],
    warn: Callable[[str], None],
    progress: Callable[[int], None] = lambda done: None,
) -> Iterator[tuple[File, Detections]]:
    """Names each photo that is skipped in a warning. Raises `InputError` if that is all of them."""
    for warning in process.warnings():
        warn(warning)
    if process.options.is_raw and process.info.has_nms:
        warn(f"{process.name}: it has NMS built in, so these are not its raw candidates. Export it without NMS.")
    skipped = 0
    for done, (photo, answer) in enumerate(zip(photos, process.run(photos), strict=True), 1):
        if isinstance(answer, Skipped):
            skipped += 1
            warn(f"Skipped {answer.reason}")
        else:
            yield photo, answer
        progress(done)
    if skipped == len(photos):
        raise InputError("No photo could be read.")
