"""The setting to use, and its cost in words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from boxlens.core.nms_settings import OFF, Suppression
from boxlens.core.wording import number_of, ratio_text, threshold_text
from boxlens.features.duplicates.sweep import Sweep, SweepPoint


def recommended(points: Sequence[SweepPoint]) -> SweepPoint:
    """The point with the best F1 that lowers no AP; among equals the best AP, then the gentlest setting.

    Args:
        points: As `Sweep.costs` returns them: no suppression first, then from the gentlest to the harshest.
    """
    harmless = (point for point in points if (point.ap or 0) >= (points[0].ap or 0))
    return max(harmless, key=lambda point: (point.counts.f1 or 0, round(point.ap or 0, 3)))


def best_free(points: Sequence[SweepPoint]) -> SweepPoint | None:
    """The setting that removes most false positives and loses no object."""
    free = [point for point in points if point.fp_removed > 0 and not len(point.lost)]
    return max(free, key=lambda point: point.fp_removed, default=None)


def effect(point: SweepPoint) -> str:
    """What a setting removes and loses, as a phrase that starts with its verb."""
    duplicates = f" ({number_of(point.duplicates_removed, 'duplicate')})" if point.duplicates_removed > 0 else ""
    lost = number_of(len(point.lost), "object") if len(point.lost) else "no object"
    return f"removes {number_of(point.fp_removed, 'false positive')}{duplicates} and loses {lost}"


def advice(points: Sequence[SweepPoint]) -> str:
    """Which setting to use and what it costs, in a few sentences. `points` come from `Sweep.costs`."""
    off, best, free = points[0], recommended(points), best_free(points)
    useful = [point for point in points if point.fp_removed > 0]
    if not useful and best is off:
        return f"Leave suppression off: no threshold of this method removes a false positive or raises {off.ap_name}."
    if best is not off and not best.boxes_removed:
        return (
            f"Use {best.setting}. {off.ap_name} goes from {ratio_text(off.ap)} to {ratio_text(best.ap)}. "
            "The counts stay as they are at this confidence threshold; try another to see them change."
        )
    if best is off:
        text = f"Leave suppression off: no threshold of this method improves F1 without lowering {off.ap_name}."
    else:
        text = (
            f"Use {best.setting}. It {effect(best)}: F1 goes from {ratio_text(off.counts.f1)} to "
            f"{ratio_text(best.counts.f1)}, and {off.ap_name} from {ratio_text(off.ap)} to {ratio_text(best.ap)}."
        )
    top = max(points, key=lambda point: point.counts.f1 or 0)
    if best is not off and (top.counts.f1 or 0) > (best.counts.f1 or 0):
        text += (
            f" The threshold {_value(top)} has a higher F1, {ratio_text(top.counts.f1)}, "
            f"but lowers {off.ap_name} to {ratio_text(top.ap)}."
        )
    if free is best or not useful:
        return text
    if free:
        return f"{text} To lose no object, use {_value(free)}: it {effect(free)}."
    cheapest = min(useful, key=lambda point: (len(point.lost), -point.fp_removed))
    text += " Every threshold that helps also loses an object."
    return text if cheapest is best else f"{text} The safest, {_value(cheapest)}, {effect(cheapest)}."


def advice_for(sweep: Sweep, class_index: int | None, class_name: str | None) -> str:
    """`advice` for all classes or for one. For one, it adds what that setting does to all."""
    points = sweep.costs(class_index)
    if class_index is None:
        return advice(points)
    best = recommended(points).setting
    overall = [
        f" Applied to all classes, {_value(point)} {effect(point)}."
        for point in sweep.costs()
        if best and point.setting == best
    ]
    return f"For {class_name} alone: {advice(points)}{''.join(overall)}"


def _value(point: SweepPoint) -> str:
    return threshold_text(point.setting.threshold) if point.setting else "off"


def recommended_by_class(sweep: Sweep) -> dict[str, SweepPoint]:
    """For each class that has labels."""
    data = sweep.data
    return {data.classes[index]: recommended(sweep.costs(index)) for index in sorted(set(data.gt.class_index.tolist()))}


def setting_by_class(best: Mapping[str, SweepPoint]) -> Suppression | None:
    """What applies `recommended_by_class`, and leaves other classes alone. None if none gains, or across classes."""
    helped = {name: point.setting for name, point in best.items() if point.setting and not point.setting.agnostic}
    by_class = tuple((name, setting.threshold) for name, setting in helped.items())
    return next((replace(setting, threshold=OFF, by_class=by_class) for setting in helped.values()), None)
