"""The whole data set's counts along each slider, for the viewer to show during a drag."""

from typing import Any

from boxlens.arrays import Floats
from boxlens.diagnosis.lookup import IOU_STEPS
from boxlens.matching import Matcher
from boxlens.metrics.counts import count


def totals_along_sliders(matcher: Matcher, iou: float, conf: float, label: int | None, levels: Floats) -> list[Any]:
    """Rows of IoU step, confidence, tp, fp and fn. Other rules would need a full match for each row."""
    points = [(round(iou * 100), conf)]
    if matcher.protocol.rule.by_score:
        points += [(step, conf) for step in IOU_STEPS] + [(round(iou * 100), level) for level in levels.tolist()]
    rows = ((step, level, count(matcher, step / 100, level, label)) for step, level in points)
    return [(step, level, counts.tp, counts.fp, counts.fn) for step, level, counts in rows]
