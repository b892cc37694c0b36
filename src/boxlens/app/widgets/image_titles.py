"""Images' names for a list that is too narrow for them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from boxlens.engine.evaluator import Evaluator

_ROOM = 22
"""About so many letters show in the narrowest list."""
_REST_OF_WORD = re.compile(r".?[^\W_]{0,6}", re.DOTALL)


def telling_parts(names: Sequence[str]) -> list[str]:
    """For each name, the part that tells it from the most similar one. That is the whole name if its start does."""
    shared = dict.fromkeys(names, 0)
    if max(map(len, names), default=0) > _ROOM:
        for first, second in pairwise(sorted(shared)):
            # In this order, only the first can be the start of the other.
            shared[second] = next((index for index, letter in enumerate(first) if letter != second[index]), len(first))
            shared[first] = max(shared[first], shared[second])
    return [_part_through(name, shared[name]) for name in names]


def _part_through(name: str, position: int) -> str:
    word = _REST_OF_WORD.match(name, position)
    end = word.end() if word else len(name)
    return name if end <= _ROOM else f"…{name[end - _ROOM + 2 : end]}"


def _telling_parts(evaluator: Evaluator) -> list[str]:
    return telling_parts(evaluator.data.images.name.tolist())


def image_titles(evaluator: Evaluator, remarks: Sequence[str] = ()) -> list[str]:
    """By image, each with its remark in brackets. A name that is cut follows in full, so that typing it finds it."""
    names, parts = evaluator.data.images.name.tolist(), evaluator.cached(_telling_parts)
    leads = [f"{part} ({remark})" for part, remark in zip(parts, remarks, strict=True)] if remarks else parts
    return [lead if part == name else f"{lead} · {name}" for lead, part, name in zip(leads, parts, names, strict=True)]
