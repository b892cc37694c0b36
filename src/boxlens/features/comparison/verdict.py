"""Whether B is better than A, in words."""

from collections.abc import Mapping
from dataclasses import dataclass

from boxlens.core.wording import number_of, threshold_text
from boxlens.features.comparison.difference import FEWEST_IMAGES, Difference

ROUGH_BELOW = 30


@dataclass(frozen=True)
class SecondLook:
    """The rates again, without what makes the comparison unfair: one confidence for both, or different classes."""

    metrics: Mapping[str, Difference]
    confs: tuple[float, float]
    at_best: bool
    """Whether `confs` are those of each run's best F1, as opposed to the comparison's own."""
    classes: tuple[str, ...] = ()
    """Those that both runs predict, if it is limited to them."""

    @property
    def title(self) -> str:
        return "Shared classes" if self.classes else "At best F1"

    @property
    def scope(self) -> str:
        parts = [f"on the {number_of(len(self.classes), 'class', 'classes')} that both predict"] * bool(self.classes)
        return ", ".join(parts + ["with each run at its own best confidence"] * self.at_best)

    @property
    def confs_text(self) -> str:
        return "{} for A and {} for B".format(*map(threshold_text, self.confs))

    @property
    def caption(self) -> str:
        return f"{_capitalised(self.scope)} · confidence ≥ {self.confs_text}"

    def to_dict(self) -> dict[str, object]:
        names = {"names": list(self.classes)} if self.classes else {}
        differences = {key: each.to_dict() for key, each in self.metrics.items()}
        return {**names, "conf_a": self.confs[0], "conf_b": self.confs[1], "differences": differences}


def verdict(
    metrics: Mapping[str, Difference],
    changed: Mapping[str, int],
    images: int,
    at_best: SecondLook | None = None,
    shared: SecondLook | None = None,
) -> str:
    """Whether B is better than A in one sentence, followed by the evidence.

    Args:
        metrics: The result of `Differences.overall`.
        changed: The number of changes for each key of `KINDS`.
        images: The number of images that have objects.
        at_best: Each run at its own best confidence, if `metrics` hold two models to one.
        shared: The classes that both runs predict, if they predict different ones.
    """
    if not any(changed.values()) and not any(each.change for each in metrics.values()):
        return "There is no difference between A and B at these thresholds."
    objects = f"B fixes {number_of(changed['fixed'], 'object')} and breaks {changed['broken']:,}."
    sentences = [_lead(metrics, at_best, shared), objects]
    sentences += [_sentence(metrics["map"], "Over all scores"), _sentence(metrics["f1"], "At these confidences")]
    if at_best:
        sentences.append(_sentence(at_best.metrics["f1"], f"{_capitalised(at_best.scope)} ({at_best.confs_text})"))
    if shared:
        confs = f"each run's best confidence ({shared.confs_text})" if shared.at_best else "these confidences"
        sentences.append(_sentence(shared.metrics["map"], "On the classes that both predict"))
        sentences.append(_sentence(shared.metrics["f1"], f"On those, at {confs}"))
    if images < FEWEST_IMAGES:
        sentences.append(f"Telling a difference from noise takes objects on {FEWEST_IMAGES} images or more.")
    elif images < ROUGH_BELOW:
        sentences.append(f"With objects on only {images} images, the intervals are rough.")
    return " ".join(filter(None, sentences))


def _lead(metrics: Mapping[str, Difference], at_best: SecondLook | None, shared: SecondLook | None) -> str:
    """The first sentence, which many read alone. It has both rankings where a fairer look points another way."""
    clear, fairest = _clear_changes(metrics), shared or at_best
    # Where each confidence is chosen for F1, a gap in precision or recall only shows where that peak happens to lie.
    fairer = _clear_changes(fairest.metrics, by_rates=not fairest.at_best) if fairest else clear
    if not fairest or fairer.keys() == clear.keys():
        return f"{_capitalised(_ranking(metrics, clear))}."
    scope = " and ".join(["over all classes"] * bool(shared) + ["at one confidence for both"] * bool(at_best))
    return f"{_capitalised(fairest.scope)}, {_ranking(fairest.metrics, fairer)}; {scope}, {_ranking(metrics, clear)}."


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _clear_changes(metrics: Mapping[str, Difference], by_rates: bool = True) -> dict[str, list[str]]:
    """What is "better" or "worse" beyond noise: mAP and F1 or, where those two hide a change, precision and recall."""
    names = {
        way: [metrics[key].title for key in ("map", "f1") if metrics[key].reading == f"B {way}"]
        or [key for key in ("precision", "recall") if by_rates and metrics[key].reading == f"B {way}"]
        for way in ("better", "worse")
    }
    return {way: titles for way, titles in names.items() if titles}


def _ranking(metrics: Mapping[str, Difference], clear: Mapping[str, list[str]]) -> str:
    if clear:
        return "B is " + " but ".join(f"{way} in {' and '.join(titles)}" for way, titles in clear.items())
    if any(each.interval for each in metrics.values()):
        return "the difference is within noise"
    return "there are too few images to say which is better"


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
