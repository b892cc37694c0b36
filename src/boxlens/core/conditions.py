"""The values of `--where` and `--ignore`, such as `light=night` or `area<1000`. They are parsed, never run as code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from boxlens.core.errors import InputError
from boxlens.core.wording import quoted

MISSING = "(missing)"
"""The value of a field that a box or an image does not have."""
_CONDITION = re.compile(r"([^=<>!]*)(!=|<=|>=|==|=|<|>)(.*)", re.DOTALL)
_SIGNS = {"!=": "≠", "<=": "≤", ">=": "≥"}


@dataclass(frozen=True)
class Condition:
    field: str
    operator: str
    """One of = != < <= > >=."""
    value: str

    def __str__(self) -> str:
        """As `parse_conditions` reads it."""
        doubled = self.operator == "=" and self.value.startswith("=")
        return f"{self.field}{self.operator}{'=' * doubled}{self.value}"

    @property
    def title(self) -> str:
        return f"{self.field} {_SIGNS.get(self.operator, self.operator)} {self.value}"


Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class Slice:
    """The conditions that a data set's boxes were marked by, and the figures that these allow."""

    where: Conditions = ()
    of_labels_alone: str | None = None
    """A field among them that predictions do not have."""
    of_predictions_alone: str | None = None
    """A field among them that labels do not have."""
    names_boxes: bool = False
    """Whether any field among them is one of boxes, and not of images."""

    @property
    def has_precision(self) -> bool:
        return self.of_labels_alone is None

    @property
    def has_recall(self) -> bool:
        return self.of_predictions_alone is None

    @property
    def note(self) -> str | None:
        """Why some figures are undefined, if any are."""
        if self.of_labels_alone:
            return (
                f"There is no precision, F1 or AP: only labels have {self.of_labels_alone}, "
                "and a wrong prediction has no label to take a value from."
            )
        if self.of_predictions_alone:
            return (
                f"There is no recall, F1 or AP: only predictions have {self.of_predictions_alone}, "
                "and a missed object has no prediction to take a value from."
            )
        return None


def parse_conditions(value: object) -> Conditions:
    """From one text, or from several."""
    if isinstance(value, dict):
        value = [f"{field}={each}" for field, each in value.items()]
    entries = () if value is None else value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    return tuple(dict.fromkeys(map(_condition, entries)))


def _condition(entry: object) -> Condition:
    if isinstance(entry, Condition):
        return entry
    found = _CONDITION.fullmatch(entry) if isinstance(entry, str) else None
    if not found or not found[1].strip():
        shown = quoted(entry) if isinstance(entry, str) else repr(entry)
        raise InputError(f"Expected a condition such as light=night, light!=day or area<1000; found {shown}.")
    field, operator, value = (part.strip() for part in found.groups())
    if not value:
        raise InputError(f"The condition {quoted(found[0])} has no value. For none, write '{field}={MISSING}'.")
    return Condition(field, "=" if operator == "==" else operator, value)


def alternatives(where: Conditions) -> list[Conditions]:
    """Groups that must all hold, each by any of its conditions. Several `=` on one field are one group."""
    groups: dict[object, Conditions] = {}
    for each in where:
        key = each.field if each.operator == "=" else each
        groups[key] = (*groups.get(key, ()), each)
    return list(groups.values())


def where_text(where: Conditions) -> str:
    """As in "light = dusk or night and area < 1000"."""
    return " and ".join(
        " or ".join([first.title, *(each.value for each in others)]) for first, *others in alternatives(where)
    )
