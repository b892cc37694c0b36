"""The setting to use, and its cost in words."""

from collections.abc import Sequence

from boxlens.core.wording import number_of, ratio_text, threshold_text
from boxlens.features.duplicates.sweep import Sweep, SweepPoint


def recommended(costs: Sequence[SweepPoint]) -> SweepPoint:
    """The best F1 that costs no AP, then the best AP, then the gentlest. `costs` start with no suppression."""
    harmless = (cost for cost in costs if (cost.ap or 0) >= (costs[0].ap or 0))
    return max(harmless, key=lambda cost: (cost.counts.f1 or 0, round(cost.ap or 0, 3)))


def best_free(costs: Sequence[SweepPoint]) -> SweepPoint | None:
    """The setting that removes most false positives and loses no object."""
    free = [cost for cost in costs if cost.fp_removed > 0 and not len(cost.lost)]
    return max(free, key=lambda cost: cost.fp_removed, default=None)


def effect(cost: SweepPoint) -> str:
    duplicates = f" ({number_of(cost.duplicates_removed, 'duplicate')})" if cost.duplicates_removed > 0 else ""
    lost = number_of(len(cost.lost), "object") if len(cost.lost) else "no object"
    return f"removes {number_of(cost.fp_removed, 'false positive')}{duplicates} and loses {lost}"


def advice(costs: Sequence[SweepPoint]) -> str:
    off, best, free = costs[0], recommended(costs), best_free(costs)
    useful = [cost for cost in costs if cost.fp_removed > 0]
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
    top = max(costs, key=lambda cost: cost.counts.f1 or 0)
    if best is not off and (top.counts.f1 or 0) > (best.counts.f1 or 0):
        text += (
            f" The threshold {_value(top)} has a higher F1, {ratio_text(top.counts.f1)}, "
            f"but lowers {off.ap_name} to {ratio_text(top.ap)}."
        )
    if free is best or not useful:
        return text
    if free:
        return f"{text} The best free threshold, {_value(free)}, {effect(free)}."
    cheapest = min(useful, key=lambda cost: (len(cost.lost), -cost.fp_removed))
    if cheapest is best:
        return f"{text} No threshold is free."
    return f"{text} No threshold is free: the cheapest, {_value(cheapest)}, {effect(cheapest)}."


def advice_for(sweep: Sweep, class_index: int | None, name: str | None) -> str:
    """A setting is applied to all classes, so advice for one of them says what that would cost."""
    costs = sweep.costs(class_index)
    if class_index is None:
        return advice(costs)
    best = recommended(costs).setting
    overall = [
        f" Applied to all classes, {_value(c)} {effect(c)}." for c in sweep.costs() if best and c.setting == best
    ]
    return f"For {name} alone: {advice(costs)}{''.join(overall)}"


def _value(cost: SweepPoint) -> str:
    return threshold_text(cost.setting.threshold) if cost.setting else "off"
