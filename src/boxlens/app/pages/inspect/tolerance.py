"""How far one box may move or turn, for the viewer's plot. The browser marks the IoU threshold on it."""

from typing import Any

import numpy as np

from boxlens.app.state.view import View
from boxlens.render.charts.shift import ToleranceCurve, angle_curve, shift_curves
from boxlens.render.drawing.marks import STYLES, Mark, bare_mark, image_marks


def tolerance(view: View, image: int) -> dict[str, Any] | None:
    if (subject := _subject(view, image)) is None:
        return None
    turn = angle_curve(subject)
    return {
        "subject": f"{subject.id}, {view.data.classes[subject.class_index]}",
        "noun": "mask" if subject.is_mask else "box",
        "shifts": [_points(each) for each in shift_curves(subject)],
        "turn": turn and _points(turn),
    }


def _points(curve: ToleranceCurve) -> dict[str, Any]:
    return {"name": curve.name, "x": curve.x.round(3).tolist(), "y": curve.iou.round(6).tolist()}


def _subject(view: View, image: int) -> Mark | None:
    """The selected object, or the selected prediction's, or else the first one."""
    evaluation, box = view.evaluation, view.box if image == view.image else None
    by_id = {mark.id: mark for mark in image_marks(evaluation, image)} if box else {}
    if selected := by_id.get(box or ""):
        return next((by_id[name] for name in (selected.id, *selected.related) if name.startswith("G")), selected)
    gt = evaluation.data.gt
    span = gt.span(image)
    rows = np.flatnonzero((gt.class_index[span] == view.class_index) | (view.class_index is None))
    return bare_mark(evaluation.data, "G", span.start + int(rows[0]), STYLES["found"]) if len(rows) else None
