"""Matching rules and evaluation protocols, as data."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    priority: Literal["score", "file", "iou", "count", "iou_sum"]
    """Who chooses first, or what an optimal assignment maximises."""
    second_choice: bool = True
    """Whether a prediction whose best object is taken may take another."""
    last_on_ties: bool = False

    @property
    def by_score(self) -> bool:
        """If so, raising the confidence only cuts the tail, and the verdicts above it stand."""
        return self.priority == "score"

    @property
    def optimal(self) -> bool:
        return self.priority in ("count", "iou_sum")


RULES = {
    rule.name: rule
    for rule in (
        Rule("best_free", "By score, each takes the best free object", "score", last_on_ties=True),
        Rule("best_free_first_tie", "As best_free, but the first object wins a tie", "score"),
        Rule("best_any", "By score, each tries only its best object", "score", second_choice=False),
        Rule("best_any_file_order", "In file order, each tries only its best object", "file", False),
        Rule("max_iou_wins", "Each names its best object; the tightest box wins", "iou", False),
        Rule("optimal_count", "As many pairs as possible", "count"),
        Rule("optimal_iou_sum", "The largest sum of IoU", "iou_sum"),
    )
}


@dataclass(frozen=True)
class Protocol:
    name: str
    title: str
    rule: Rule
    plus_one: bool
    """Corners are inclusive pixel indices, so each side is one longer."""
    recall_points: int | None
    """AP samples the envelope at this many recalls; None takes its exact area."""
    ties_in_file_order: bool = False
    """Equal scores on different images rank as in the file rather than by image."""
    coco_summary: bool = False

    @property
    def averaging(self) -> str:
        return f"{self.recall_points or 'all'}-point AP" + (", +1 pixel" if self.plus_one else "")


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("coco", "COCO", RULES["best_free"], False, 101, coco_summary=True),
        Protocol("voc", "VOC", RULES["best_any"], True, None, ties_in_file_order=True),
        Protocol("voc07", "VOC 2007", RULES["best_any"], True, 11, ties_in_file_order=True),
    )
}
DEFAULT = PROTOCOLS["coco"]


def choose(protocol: str = DEFAULT.name, rule: str | None = None) -> Protocol:
    """One of `PROTOCOLS`. Under another rule it is called custom, since its numbers are no longer official."""
    preset = PROTOCOLS[protocol]
    if rule is None or rule == preset.rule.name:
        return preset
    name = f"custom ({rule}, {preset.averaging})"
    return replace(preset, name=name, title=name, rule=RULES[rule], coco_summary=False)
