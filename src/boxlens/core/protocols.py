"""Matching rules and evaluation protocols, as data."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from boxlens.core.errors import InputError
from boxlens.core.wording import number_of

FREQUENCIES = ("rare", "common", "frequent")
"""How LVIS groups its classes."""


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
class Cap:
    """A tool sees only the `most` most confident predictions of each image, or of each image and class."""

    most: int
    by_class: bool = False

    def __str__(self) -> str:
        return f"{number_of(self.most, 'prediction')} an image" + " and class" * self.by_class


@dataclass(frozen=True)
class Protocol:
    """Two that differ only in name are equal, and so share what has been computed."""

    name: str = field(compare=False)
    title: str = field(compare=False)
    rule: Rule
    plus_one: bool
    """Corners are inclusive pixel indices, so each side is one longer."""
    recall_points: int | None
    """AP samples the envelope at this many recalls; None takes its exact area."""
    trapezoids: bool = False
    """The samples are joined by lines. The last one is 0, so a perfect run scores 0.995."""
    slopes_to_zero: bool = False
    """Past the last recall, precision falls in a line to 0 at recall 1, and that area counts."""
    ties_in_file_order: bool = False
    """Equal scores on different images rank as in the file rather than by image."""
    has_regions: bool = True
    """Predictions on crowds and difficult objects are ignored. If not, those labels are simply left out."""
    federated: bool = False
    """Heeds LVIS's lists of the classes that each image was labelled for."""
    official: Literal["coco", "lvis", "ultralytics"] | None = None
    """The tool whose own figures it adds."""
    cap: Cap | None = None
    """On those figures. No other figure has one."""

    @property
    def is_named(self) -> bool:
        """False once it has another matching rule than its own."""
        return not self.name.startswith("custom")

    @property
    def averaging(self) -> str:
        parts = {
            f"{self.recall_points or 'all'}-point AP" + " by trapezoids" * self.trapezoids: True,
            "sloping to recall 1": self.slopes_to_zero,
            "+1 pixel": self.plus_one,
            "LVIS's lists": self.federated,
        }
        return ", ".join(text for text, holds in parts.items() if holds)

    def capped_at(self, max_dets: int | None) -> Cap | None:
        """Its cap under the setting `max_dets`."""
        if max_dets is None or not self.cap:
            return self.cap
        return replace(self.cap, most=max_dets) if max_dets else None


_ULTRALYTICS = Protocol(
    "ultralytics",
    "Ultralytics",
    RULES["best_free_first_tie"],
    False,
    101,
    trapezoids=True,
    has_regions=False,
    official="ultralytics",
    cap=Cap(300),
)
# Each set of older rules, by the last version that had it.
_OLDER_ULTRALYTICS = {
    (8, 4, 175): replace(_ULTRALYTICS, name="ultralytics@8.4.175", rule=RULES["best_any"]),
    (8, 4, 36): replace(_ULTRALYTICS, name="ultralytics@8.4.36", rule=RULES["best_any"], slopes_to_zero=True),
}
ULTRALYTICS_VERSIONS = {
    "ultralytics@8.4.36": (None, "8.4.36"),
    "ultralytics@8.4.175": ("8.4.37", "8.4.175"),
    "ultralytics": ("8.4.176", None),
}
"""From the oldest protocol on: the first and the last version that it stands for."""
_ULTRALYTICS_VERSION = re.compile(r"ultralytics@([89]|[1-9][0-9])\.([0-9]{1,4})\.([0-9]{1,4})")


def ultralytics_title(oldest: str, newest: str) -> str:
    """For the versions from one of `ULTRALYTICS_VERSIONS` to another."""
    first, last = ULTRALYTICS_VERSIONS[oldest][0], ULTRALYTICS_VERSIONS[newest][1]
    if first and last:
        return f"Ultralytics {first} to {last}"
    return f"Ultralytics from {first}" if first else f"Ultralytics up to {last}" if last else "Ultralytics, any version"


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("coco", "COCO", RULES["best_free"], False, 101, official="coco", cap=Cap(100, by_class=True)),
        Protocol("voc", "VOC", RULES["best_any"], True, None, ties_in_file_order=True),
        Protocol("voc07", "VOC 2007", RULES["best_any"], True, 11, ties_in_file_order=True),
        Protocol("lvis", "LVIS", RULES["best_free"], False, 101, federated=True, official="lvis", cap=Cap(300)),
        _ULTRALYTICS,
        *(replace(each, title=ultralytics_title(each.name, each.name)) for each in _OLDER_ULTRALYTICS.values()),
    )
}
DEFAULT = PROTOCOLS["coco"]
PROTOCOL_NAMES = ("coco", "voc", "voc07", "lvis", "ultralytics[@VERSION]")
"""As people may write them."""


def protocols_for(has_class_lists: bool) -> list[Protocol]:
    """Those worth offering. Without its lists, LVIS's differs from COCO's only in the cap."""
    return [each for each in PROTOCOLS.values() if has_class_lists or not each.federated]


def named(name: object) -> Protocol:
    """One of `PROTOCOLS`, or Ultralytics at any version. Raises `InputError`."""
    if isinstance(name, str) and name in PROTOCOLS:
        return PROTOCOLS[name]
    if match := _ULTRALYTICS_VERSION.fullmatch(str(name)):
        version = tuple(map(int, match.groups()))
        later = [last for last in _OLDER_ULTRALYTICS if version <= last]
        rules = _OLDER_ULTRALYTICS[min(later)] if later else _ULTRALYTICS
        return replace(rules, name=match[0], title=match[0].replace("ultralytics@", "Ultralytics "))
    if str(name).startswith("ultralytics@"):
        raise InputError(
            f"Unknown protocol {name!r}; expected the version of the ultralytics package, from 8.0.0 on, as in "
            "ultralytics@8.3.0. The command 'yolo version' prints it."
        )
    raise InputError(f"Unknown protocol {name!r}; expected one of {', '.join(PROTOCOL_NAMES)}.")


def choose(protocol: str | None = None, rule: str | None = None) -> Protocol:
    """Under another rule a protocol is called custom, since its numbers are no longer official."""
    preset = named(protocol or DEFAULT.name)
    if rule is None or rule == preset.rule.name:
        return preset
    name = f"custom ({rule}, {preset.averaging})"
    return replace(preset, name=name, title=name, rule=RULES[rule], official=None, cap=None)
