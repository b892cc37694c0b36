"""Slices that look weak only for the classes or the sizes that they hold.

Chairs stand close together and doors stand alone. A model that knows chairs and not doors so seems weak on objects that
stand alone, although no chair is harder to find for standing alone.
"""

import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.geometry import ratio
from boxlens.engine.slices.fields import Fields
from boxlens.engine.slices.grouping import grouping
from boxlens.features.slices.search import Found
from boxlens.features.slices.trials import Trials

# These follow from what an object is. A field of the files, such as the light, is worth a finding whatever it holds.
_MAY_STAND_IN = ("aspect_ratio", "edge_distance", "crowding", "objects_in_image")
_PLAINER = ("class", "size")
_LEAST_SHARE_OF_GAP = 0.5


def stands_in(found: Found, trials: Trials, fields: Fields) -> bool:
    """Whether the slice loses most of its gap to the rest within each class, or within each size."""
    if not any(fields.computed_as(each.field) in _MAY_STAND_IN for each in found.where):
        return False
    inside, is_error = found.inside, trials.is_error
    least = _LEAST_SHARE_OF_GAP * _gap_within(np.zeros(len(inside), np.intp), inside, is_error)
    plainer = (grouping(fields[name]) for name in fields if fields.computed_as(name) in _PLAINER)
    return any(_gap_within(trials.groups(each), inside, is_error) < least for each in plainer)


def _gap_within(group: Ints, inside: Flags, is_error: Flags) -> float:
    """How much higher the share of errors is inside than outside: the Mantel-Haenszel mean over the groups."""
    total, members = np.bincount(group), np.bincount(group, inside)
    excess = np.bincount(group, inside & is_error) - members * ratio(np.bincount(group, is_error), total)
    weight = float(ratio(members * (total - members), total).sum())
    return float(excess.sum()) / weight if weight else 0.0
