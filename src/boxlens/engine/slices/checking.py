"""Checks the fields and values that a person named against the data, and offers the near ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from boxlens.core.conditions import MISSING, Condition, Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.names import folded
from boxlens.core.settings import Settings
from boxlens.core.wording import listed, quoted
from boxlens.engine.slices.field import Field, as_number, number_text
from boxlens.engine.slices.fields import PHOTO_FIELDS, Fields
from boxlens.engine.slices.marking import with_ignored

_LISTED = 12


def checked_field(name: str, runs: Sequence[Fields]) -> str:
    """The field's name as the data spells it. It is enough that one run has it."""
    known = list(dict.fromkeys(each for fields in runs for each in fields))
    if found := _spelled(name, known):
        return found
    if name in PHOTO_FIELDS:
        raise InputError(f"The field {name} is measured on the photos, and none are open (--images).")
    raise InputError(f"This data has no field {quoted(name)}. {_near(name, known)}Its fields are {listed(known, 30)}.")


def checked_conditions(settings: Settings, runs: Sequence[Dataset]) -> Settings:
    """With `ignore` and `where` as the data spells them. Raises `InputError` for a condition that cannot be meant."""
    fields = list(map(Fields, runs))
    if ignore := _checked_ignore(settings.ignore, fields):
        fields = [Fields(with_ignored(data, own, ignore)) for data, own in zip(runs, fields, strict=True)]
    return replace(settings, ignore=ignore, where=_checked_where(settings.where, fields))


def _checked_where(where: Conditions, runs: Sequence[Fields]) -> Conditions:
    where = tuple(dict.fromkeys(_checked(each, runs) for each in where))
    named = [fields[each.field] for each in where for fields in runs if each.field in fields]
    of_labels, of_predictions = ([each.name for each in named if not each.describes(role)] for role in ("pred", "gt"))
    if of_labels and of_predictions:
        raise InputError(
            f"Only labels have {of_labels[0]}, and only predictions have {of_predictions[0]}, "
            "so no error could be in this slice. Use one of the two."
        )
    return where


def _checked_ignore(ignore: Conditions, runs: Sequence[Fields]) -> Conditions:
    ignore = tuple(dict.fromkeys(_checked(each, runs) for each in ignore))
    for name in (each.field for each in ignore):
        if not any(name in fields and fields[name].describes("gt") for fields in runs):
            raise InputError(f"Only labels can be ignored, and {name} is a field of the predictions.")
    return ignore


def _checked(condition: Condition, runs: Sequence[Fields]) -> Condition:
    name = checked_field(condition.field, runs)
    versions = [fields[name] for fields in runs if name in fields]
    if condition.operator in ("=", "!="):
        return Condition(name, condition.operator, _checked_value(condition.value, versions))
    if all(each.texts is not None for each in versions):
        advice = " For a number of pixels, use area." * (name == "size")
        raise InputError(
            f"{quoted(str(condition))} compares numbers, but {name} holds text: {listed(_values(versions), _LISTED)}. "
            f"Use = or !=.{advice}"
        )
    if (number := as_number(condition.value)) is None:
        raise InputError(f"Expected a number after {name}{condition.operator}; found {quoted(condition.value)}.")
    return Condition(name, condition.operator, number_text(number))


def _values(versions: Sequence[Field]) -> list[str]:
    return list(dict.fromkeys(text for each in versions for text in each.texts or ()))


def _checked_value(value: str, versions: Sequence[Field]) -> str:
    name, texts = versions[0].name, _values(versions)
    if found := _spelled(value, texts):
        return found
    if value.lower() in (MISSING, MISSING.strip("()")):
        return MISSING
    columns = [column for each in versions if each.texts is None for column in each.columns.values()]
    number = as_number(value)
    if number is not None and any((column == number).any() for column in columns):
        return number_text(number)
    numbers = np.unique(np.concatenate([[], *columns]))
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) > _LISTED:
        nearest = numbers[np.argsort(np.abs(numbers - (number or 0)))[:2]]
        advice = (
            f"It runs from {numbers[0]:g} to {numbers[-1]:g}, and the nearest values are "
            f"{' and '.join(map(number_text, nearest))}. For a range, use < or >=."
        )
    else:
        known = [*texts, *map(number_text, numbers)] or [MISSING]
        advice = f"{_near(value, texts)}Its values are {listed(known, _LISTED)}."
    raise InputError(f"The field {name} has no value {quoted(value)}. {advice}")


def _spelled(text: str, known: Sequence[str]) -> str | None:
    """The one that differs by nothing, or else the only one that differs by case alone."""
    alike = [text] if text in known else [each for each in known if each.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None


def _near(text: str, known: Iterable[str]) -> str:
    by_key = {folded(each): each for each in known}
    keys = [*get_close_matches(folded(text), by_key), *(key for key in by_key if len(text) > 1 and folded(text) in key)]
    near = [by_key[key] for key in dict.fromkeys(keys)][:3]
    return f"Did you mean {' or '.join(map(quoted, near))}? " if near else ""
