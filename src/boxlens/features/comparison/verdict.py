"""Whether B is better than A, in words."""

from collections.abc import Mapping

from boxlens.core.wording import number_of
from boxlens.features.comparison.difference import FEWEST_IMAGES, Difference

ROUGH_BELOW = 30


def verdict(metrics: Mapping[str, Difference], changed: Mapping[str, int], images: int) -> str:
    """Whether B is better than A in one sentence, followed by the evidence.

    Args:
        metrics: The result of `Differences.overall`.
        changed: The number of changes for each key of `KINDS`.
        images: The number of images that have objects.
    """
    if not any(changed.values()) and not any(each.change for each in metrics.values()):
        return "There is no difference between A and B at these thresholds."
    objects = f"B fixes {number_of(changed['fixed'], 'object')} and breaks {changed['broken']:,}."
    sentences = [_lead(metrics), objects]
    sentences += [_sentence(metrics["map"], "Over all scores"), _sentence(metrics["f1"], "At these confidences")]
    if images < FEWEST_IMAGES:
        sentences.append(f"Telling a difference from noise takes objects on {FEWEST_IMAGES} images or more.")
    elif images < ROUGH_BELOW:
        sentences.append(f"With objects on only {images} images, the intervals are rough.")
    return " ".join(filter(None, sentences))


def _lead(metrics: Mapping[str, Difference]) -> str:
    """The first sentence. It goes by mAP and F1, and by precision or recall where those two hide a clear change."""
    differences = [metrics["map"], metrics["f1"]]
    names = {
        way: [each.title for each in differences if each.reading == f"B {way}"]
        or [key for key in ("precision", "recall") if metrics[key].reading == f"B {way}"]
        for way in ("better", "worse")
    }
    if clear := [f"{way} in {' and '.join(titles)}" for way, titles in names.items() if titles]:
        return f"B is {' but '.join(clear)}."
    return (
        "The difference is within noise."
        if any(each.interval for each in differences)
        else "There are too few images to say which is better."
    )


def _sentence(difference: Difference, scope: str) -> str:
    if difference.change is None:
        return ""
    a, b, change, *_ = difference.cells
    if not difference.change:
        return f"{scope}, {difference.title} stays at {a}."
    amount = f"from {a} to {b}" if a != b else f"by {change[1:]}"
    move = f"{scope}, {difference.title} {'rises' if difference.change > 0 else 'falls'} {amount}"
    if difference.interval is None:
        return f"{move}."
    return f"{move}, which is {'within' if difference.within_noise else 'beyond'} noise."
