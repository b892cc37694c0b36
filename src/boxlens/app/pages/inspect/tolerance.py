"""How far one box may move or turn, for the viewer's plot. The browser marks the IoU threshold on it."""

from typing import Any

import numpy as np

from boxlens.app.server.media import IMAGES_KEPT
from boxlens.app.state.view import View
from boxlens.core.dataset import Dataset
from boxlens.engine.evaluator import Evaluator
from boxlens.render.charts.shift import ToleranceCurve, angle_curve, shift_curves
from boxlens.render.drawing.marks import STYLES, Mark, bare_mark, image_marks


def tolerance(view: View, image: int) -> dict[str, Any] | None:
    """Of the selected object, or the selected prediction's, or else the first one."""
    by_id = {mark.id: mark for mark in image_marks(view.evaluation, image)} if view.box and image == view.image else {}
    if selected := by_id.get(view.box or ""):
        objects = (by_id[name] for name in (selected.id, *selected.related) if name.startswith("G"))
        return _plot(view.data, next(objects, selected))
    return view.evaluation.evaluator.recent(IMAGES_KEPT, _of_first_object, image, view.class_index)


def _of_first_object(evaluator: Evaluator, image: int, class_index: int | None) -> dict[str, Any] | None:
    data = evaluator.data
    span = data.gt.span(image)
    rows = np.flatnonzero((data.gt.class_index[span] == class_index) | (class_index is None))
    return _plot(data, bare_mark(data, "G", span.start + int(rows[0]), STYLES["found"])) if len(rows) else None


def _plot(data: Dataset, subject: Mark) -> dict[str, Any]:
    turn = angle_curve(subject)
    return {
        "subject": f"{subject.id}, {data.classes[subject.class_index]}",
        "noun": "mask" if subject.is_mask else "box",
        "shifts": [_points(each) for each in shift_curves(subject)],
        "turn": turn and _points(turn),
    }


def _points(curve: ToleranceCurve) -> dict[str, Any]:
    return {"name": curve.name, "x": curve.x.round(3).tolist(), "y": curve.iou.round(6).tolist()}
