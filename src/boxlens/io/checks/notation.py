"""Whether four numbers are corners or sizes, where boxes come out inverted or outside their image."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.core.notices import Fix, Question, Repair
from boxlens.core.wording import number_of
from boxlens.io.checks.interpretation import ROLES, Interpretation
from boxlens.io.pairing.assembly import MAX_COORDINATE
from boxlens.io.readers.registry import format_of
from boxlens.io.source import ROLE_NOUNS

SORTED = "sort-corners"
# Detectors overshoot the edge, so a prediction is "outside" only when most of it is.
_SHARE_INSIDE = {"gt": 0.9, "pred": 0.5}
_SHARE_OF_ROTATED_INSIDE = 0.25
_MANY = 1 / 4
# In nats: one reading must make the boxes about 150 times as likely as another.
_DECISIVE = 5.0
_GAIN = 1.5
_AREAS_CHECKED = 5000


def inverted_and_outside(reading: Interpretation, role: str, share_inside: float | None = None) -> tuple[Flags, Flags]:
    """For each box: whether its far corner comes first, and whether it reaches far outside its image."""
    boxes, (inverted, crossing, shares) = reading.boxes(role), reading.extents[role]
    least = np.full(len(crossing), share_inside or _SHARE_INSIDE[role])
    if boxes.corners is not None:
        # A rotated box round an object at the edge has to reach over it.
        least[~np.isnan(boxes.corners[crossing, 0, 0])] = _SHARE_OF_ROTATED_INSIDE
    outside = np.zeros(len(boxes), dtype=bool)
    outside[crossing] = shares < least
    return inverted, outside


def impossible(reading: Interpretation, role: str, share_inside: float | None = None) -> int:
    return int(np.logical_or(*inverted_and_outside(reading, role, share_inside)).sum())


def looks_misread(reading: Interpretation, role: str) -> bool:
    return impossible(reading, role) >= max(2, _MANY * len(reading.boxes(role)))


def notation_fix(roles: tuple[str, ...], option: str) -> Fix:
    """`option` is a notation, or `SORTED`."""
    whose = " and ".join(f"the {ROLE_NOUNS[role]}" for role in roles)
    if option == SORTED:
        return Fix(f"Put the corners of {whose} in order", roles, SORTED)
    return Fix(f"Read {whose} as {_words(option)}", roles, option, "box")


def outcome_of(reading: Interpretation, evidence: str, fix: Fix) -> Repair | Question:
    """A notation is repaired where it was left open. One that the format or the person has stated is asked about."""
    if fix.value == SORTED:
        return Repair(evidence, fix, "Their corners were put in order")
    if any(reading.sources[role].box or format_of(reading.raw[role]).fixed_notation for role in fix.roles):
        return Question(evidence, fix.roles, (fix,))
    return Repair(evidence, fix, f"They were read as {_words(fix.value)}")


def check_shapes(reading: Interpretation) -> Iterator[Repair | Question]:
    """Decides from the boxes alone, and among readings that they leave open, by the matches."""
    sample = reading.sample
    doubted = [role for role in ROLES if looks_misread(sample, role) or reading.extents[role].inverted.any()]
    options = {role: found for role in doubted if (found := _plausible(sample, role))}
    if not options:
        return
    ranked = sorted(product(*options.values()), key=lambda each: -_applied(sample, options, each).hits.iou.sum())
    best, *others = (_applied(sample, options, each).hits.iou.sum() for each in ranked)
    if others and not best >= max(_GAIN * others[0], others[0] + 1):
        roles = tuple(role for role, found in options.items() if len(found) > 1)
        shared = [option for option in options[roles[0]] if all(option in options[role] for role in roles)]
        fixes = [notation_fix(roles, option) for option in shared]
        if len(fixes) < 2:
            fixes = [notation_fix(roles[:1], option) for option in options[roles[0]]]
        evidence = " ".join(_evidence(reading, role) for role in roles)
        yield Question(f"{evidence} Several other readings fit equally well.", roles, tuple(fixes))
        return
    for role, option in zip(options, ranked[0], strict=True):
        yield outcome_of(reading, _evidence(reading, role), notation_fix((role,), option))


def check_stated_areas(reading: Interpretation) -> Iterator[Question]:
    """COCO's `area` can show that `bbox` holds corners, even where both sources share the mistake and so match."""
    raw = reading.raw["gt"]
    stated = np.flatnonzero((raw.size_area > 0) & (raw.size_area < MAX_COORDINATE**2))
    stated = stated[:: len(stated) // _AREAS_CHECKED + 1]
    stated = stated[np.abs(raw.numbers[stated]).max(axis=1) < MAX_COORDINATE]
    if reading.notation("gt") != "ltwh" or raw.masks_only or not len(stated):
        return
    as_corners, as_sizes = geometry.area(raw.numbers[stated]), raw.numbers[stated, 2:].prod(axis=1)
    fits = [np.isclose(area, raw.size_area[stated], rtol=0.01).mean() for area in (as_corners, as_sizes)]
    if fits[0] >= 0.9 and fits[1] <= 0.5:
        shares_format = len(reading.raw["pred"]) and reading.raw["pred"].format == raw.format
        fixes = [notation_fix(ROLES, "xyxy")] if shares_format and reading.notation("pred") == "ltwh" else []
        evidence = f"{reading.sources['gt'].shown}: each box's area fits its four numbers as corners, and not as sizes."
        yield Question(evidence, ("gt",), (*fixes, notation_fix(("gt",), "xyxy")))


def _words(notation: str) -> str:
    return next(words for name, words in CONVENTIONS.items() if name == notation)


def _evidence(reading: Interpretation, role: str) -> str:
    inverted, outside = inverted_and_outside(reading, role)
    faults = inverted | outside if looks_misread(reading, role) else inverted
    fault = "inverted or outside the image" if (faults & ~inverted).any() else "inverted (the far corner first)"
    first = reading.raw[role].place(int(reading.boxes(role).row[faults].min()))
    amount = (
        f"{int(faults.sum()):,} of the {number_of(len(faults), 'box', 'boxes')} of the {reading.sources[role].noun}"
    )
    return f"{amount} {'is' if faults.sum() == 1 else 'are'} {fault}, the first at {first}."


def _applied(reading: Interpretation, roles: dict[str, list[str]], options: tuple[str, ...]) -> Interpretation:
    for role, option in zip(roles, options, strict=True):
        reading = reading.with_fix(notation_fix((role,), option))
    return reading


def _plausible(reading: Interpretation, role: str) -> list[str]:
    """The readings that the boxes of one source leave open. None, if all leave many of them outside the image."""
    present: Convention = reading.notation(role)
    candidates = [SORTED, *(name for name in CONVENTIONS if name != present)]
    readings = {option: reading.with_fix(notation_fix((role,), option)) for option in candidates}
    faults = {option: impossible(each, role, _SHARE_INSIDE["gt"]) for option, each in readings.items()}
    size, is_misread = len(reading.boxes(role)), looks_misread(reading, role)
    likelihood = {
        option: _log_likelihood(each.boxes(role).xyxy)
        for option, each in readings.items()
        if faults[option] <= size / 8 or (option == SORTED and not is_misread)
    }
    sorting = likelihood.pop(SORTED, -np.inf) - _disorder(reading.boxes(role).xyxy)
    if not likelihood:
        return [SORTED] if sorting > -np.inf else []
    lead = sorting - max(likelihood.values())
    # A few inverted boxes among sound ones were drawn backwards, unless another notation is clearly better.
    if lead >= (_DECISIVE if is_misread else -_DECISIVE):
        return [SORTED]
    # A corner and a centre give the same sizes, so only boxes that leave the image tell those two apart.
    fewest = min(faults[option] for option in likelihood)
    notations = [
        option
        for option in likelihood
        if faults[option] < 2 * fewest + 2 and likelihood[option] >= max(likelihood.values()) - _DECISIVE - size / 2
    ]
    return notations + [SORTED] * (lead > -_DECISIVE)


def _log_likelihood(xyxy: Floats) -> float:
    """Of boxes that lie anywhere on a canvas, with log-normal sizes and shapes. Misread boxes are inflated or thin."""
    sides = np.maximum(geometry.sides(xyxy), 1e-3 * np.abs(xyxy).max(initial=1e-9))
    if not len(sides):
        return 0.0
    canvas, logs = np.maximum(xyxy[:, 2:].max(axis=0), sides.max(axis=0)), np.log(sides)
    place = -np.log(np.maximum(canvas - sides, canvas / 10)).sum()
    size, shape = logs.mean(axis=1), logs[:, 0] - logs[:, 1]
    spreads = np.hypot([size.std(), np.sqrt(np.mean(shape**2))], 0.3)
    return float(place - logs.sum() - len(sides) * np.log(spreads).sum())


def _disorder(xyxy: Floats) -> float:
    """The entropy, over all boxes, of which corners are reversed. A file that always reverses the same has none."""
    counts = np.bincount((xyxy[:, 2:] < xyxy[:, :2]) @ np.array([1, 2]))
    return float(-(counts[counts > 0] * np.log(counts[counts > 0] / max(len(xyxy), 1))).sum())
