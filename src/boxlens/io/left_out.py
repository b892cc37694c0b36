"""The warning about shapes that a reader leaves out: one for each cause, however many files have it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of

Cause = Literal["without a box", "that cannot be read", "marking a void area"]


@dataclass(frozen=True, kw_only=True)
class LeftOut(Notice):
    cause: Cause
    kinds: Counter[str] = field(compare=False)
    first: str


def left_out(shown: str, cause: Cause, kinds: Counter[str], first: str) -> LeftOut:
    """`kinds` counts the shapes, under "" where their kind does not matter. `first` locates the first of them."""
    named = listed(f"{kind}: {number}" for kind, number in kinds.most_common() if kind)
    text = f"{shown}: left out {number_of(kinds.total(), 'shape')} {cause}{f' ({named})' if named else ''}"
    text += f", the first at {first.removesuffix('.')}." if first else "."
    return LeftOut(text, unreadable=cause == "that cannot be read", cause=cause, kinds=kinds, first=first)


def summed(notices: Iterable[Notice], shown: str) -> tuple[Notice, ...]:
    """The notices of several files, with those about left-out shapes added up."""
    others, by_cause = [], dict[Cause, list[LeftOut]]()
    for notice in notices:
        if isinstance(notice, LeftOut):
            by_cause.setdefault(notice.cause, []).append(notice)
        else:
            others.append(notice)
    totals = (
        left_out(shown, cause, sum((each.kinds for each in group), Counter()), group[0].first)
        for cause, group in by_cause.items()
    )
    return *totals, *dict.fromkeys(others)
