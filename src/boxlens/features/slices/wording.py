"""A slice's conditions in plain words, for fields whose names a newcomer cannot know."""

import math
from collections.abc import Callable
from itertools import groupby

from boxlens.core.conditions import Conditions, where_text
from boxlens.engine.slices.field import as_number
from boxlens.engine.slices.fields import Fields


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _square(area: float) -> str:
    return "{0:,} × {0:,}".format(round(math.sqrt(max(area, 0))))


_CLAUSES: dict[str, tuple[str, Callable[[float], str]]] = {
    "area": ("a box covers {} pixels", _square),
    "aspect_ratio": ("a box's width is {} of its height", _percent),
    "edge_distance": ("a box is {} of the image away from its edge", _percent),
    "crowding": ("a label overlaps its closest neighbour by {}", _percent),
    "objects_in_image": ("the number of objects in the image is {}", "{:g}".format),
    "brightness": ("the photo's brightness is {}", _percent),
    "blur": ("the photo's blur is {}", _percent),
}
_AMOUNTS = {("<",): "less than {}", (">=",): "at least {}", ("=",): "{}", (">=", "<"): "{} to {}"}


def where_in_words(where: Conditions, fields: Fields) -> str:
    """As in "light = night and the photo's blur is 40% or more (blur>=0.4)"."""
    by_field = groupby(where, lambda each: each.field)
    return " and ".join(_clause(tuple(own), fields.computed_as(name) or "") for name, own in by_field)


def _clause(own: Conditions, computed: str) -> str:
    amount = _AMOUNTS.get(tuple(each.operator for each in own))
    numbers = [number for each in own if (number := as_number(each.value)) is not None]
    if computed not in _CLAUSES or not amount or len(numbers) < len(own):
        return where_text(own)
    clause, text_of = _CLAUSES[computed]
    return f"{clause.format(amount.format(*map(text_of, numbers)))} ({', '.join(map(str, own))})"
