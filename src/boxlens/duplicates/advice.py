"""The setting to use, and its cost in words."""

from collections.abc import Sequence

from boxlens.duplicates.sweep import Cost
from boxlens.wording import counted, ratio_text, threshold_text


def recommended(costs: Sequence[Cost]) -> Cost:
    """The best F1 that costs no AP. `costs` start with no suppression and grow harsher; a tie goes to the gentlest."""
    return max((cost for cost in costs if (cost.ap or 0) >= (costs[0].ap or 0)), key=lambda cost: cost.counts.f1 or 0)


def best_free(costs: Sequence[Cost]) -> Cost | None:
    """The setting that removes most false positives and loses no object."""
    free = [cost for cost in costs if cost.fp_removed > 0 and not len(cost.lost)]
    return max(free, key=lambda cost: cost.fp_removed, default=None)


def effect(cost: Cost) -> str:
    duplicates = f" ({counted(cost.duplicates_removed, 'duplicate')})" if cost.duplicates_removed > 0 else ""
    lost = counted(len(cost.lost), "object") if len(cost.lost) else "no object"
    return f"removes {counted(cost.fp_removed, 'false positive')}{duplicates} and loses {lost}"


def advice(costs: Sequence[Cost]) -> str:
    off, best, free = costs[0], recommended(costs), best_free(costs)
    useful = [cost for cost in costs if cost.fp_removed > 0]
    if not useful:
        return "Leave suppression off: no threshold of this method removes a false positive."
    if best is off:
        text = "Leave suppression off: no threshold of this method improves F1 without lowering AP."
    else:
        text = (
            f"Use {best.setting}. It {effect(best)}: F1 goes from {ratio_text(off.counts.f1)} to "
            f"{ratio_text(best.counts.f1)}, and AP from {ratio_text(off.ap)} to {ratio_text(best.ap)}."
        )
    if free is best:
        return text
    if free:
        return f"{text} The best free threshold, {_value(free)}, {effect(free)}."
    cheapest = min(useful, key=lambda cost: (len(cost.lost), -cost.fp_removed))
    if cheapest is best:
        return f"{text} No threshold is free."
    return f"{text} No threshold is free: the cheapest, {_value(cheapest)}, {effect(cheapest)}."


def _value(cost: Cost) -> str:
    return threshold_text(cost.setting.threshold) if cost.setting else "off"
