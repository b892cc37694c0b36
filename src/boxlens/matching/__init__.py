"""Which prediction takes which object."""

from boxlens.matching.matcher import Matcher, Matches, matcher_for, reaches
from boxlens.matching.pairs import Pairs, overlaps

__all__ = ["Matcher", "Matches", "Pairs", "matcher_for", "overlaps", "reaches"]
