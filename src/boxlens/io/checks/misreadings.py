"""Faults that show only in the result: another way to read the files makes far more boxes match."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.geometry import CONVENTIONS
from boxlens.core.notices import Fix, Question, Repair
from boxlens.core.wording import number_of
from boxlens.engine.overlaps import Pairs
from boxlens.io.checks.interpretation import ROLES, Interpretation
from boxlens.io.checks.notation import SORTED, impossible, looks_misread, notation_fix, outcome_of
from boxlens.io.pairing.classes import RENUMBERINGS, ids_of
from boxlens.io.pairing.images import PairedImages
from boxlens.io.readers.reader import FolderReader
from boxlens.io.readers.registry import READERS, format_of

_GAIN = 1.5
# In standard deviations of the difference between two counts of matches.
_BEYOND_CHANCE = 2.5
# No misreading puts a box this exactly on an object by luck.
_EXACT = 0.85
_INPUT_SIDES = (224, 256, 300, 320, 384, 416, 448, 512, 576, 608, 640, 672, 768, 800, 896, 960, 1000, 1024, 1280, 1536)
_SCALES = (0.25, 0.5, 2, 3, 4)


@dataclass(frozen=True)
class _Guess:
    how: str
    """Completes "With the predictions …"."""
    fix: Fix
    done: str | None = None
    """For a guess that is applied unasked. Any other may be a fault of the person's pipeline, and is asked about."""
    exact_needed: int = 2
    """So many exact matches prove it, where there are too few boxes to count."""


def check_matches(reading: Interpretation) -> Iterator[Repair | Question]:
    """One source at a time: misreading both can inflate all boxes, and inflated boxes match easily."""
    sample = reading.sample
    possible = min(len(sample.data.gt), len(sample.data.pred))
    if not possible or len(sample.hits) * _GAIN > possible or all(looks_misread(sample, role) for role in ROLES):
        return
    guess = _best_guess(sample)
    guesses = [guess] if _is_decisive(sample, sample.with_fix(guess.fix), guess) else []
    for guess in [*guesses, *_guesses_for_whole_files(reading)]:
        try:
            other = reading.with_fix(guess.fix)
        except InputError:
            continue
        if _is_decisive(reading, other, guess):
            matches = number_of(len(other.hits), "prediction matches", "predictions match")
            source = reading.sources[guess.fix.roles[0]]
            evidence = f"{source.shown}: with the {source.noun}{guess.how}, {matches} instead of {len(reading.hits):,}."
            if guess.fix.option == "box" or guess.fix.value == SORTED:
                yield outcome_of(reading, evidence, guess.fix)
            elif guess.done:
                yield Repair(evidence, guess.fix, guess.done)
            else:
                yield Question(evidence, guess.fix.roles, (guess.fix,))
            return


def check_unstated_notation(reading: Interpretation) -> Iterator[Repair]:
    """For a header such as x,y,w,h. Raises the reader's question unless one notation matches far better."""
    for role, raw in reading.raw.items():
        if not raw.notation_error:
            continue
        if all(each.notation_error for each in reading.raw.values()) or reading.sources[role].is_as_written:
            raise raw.notation_error
        fixes = [notation_fix((role,), name) for name in CONVENTIONS]
        hits = {fix: len(reading.sample.with_fix(fix).hits) for fix in fixes}
        best, second, _ = sorted(fixes, key=lambda fix: -hits[fix])
        if hits[best] < _GAIN * hits[second] or not _is_beyond_chance(hits[second], hits[best]):
            raise raw.notation_error
        words = next(words for name, words in CONVENTIONS.items() if name == best.value)
        yield Repair(f"{raw.notation_error.question} As {words}, far more of them match.", best, "They were read so")


def _is_beyond_chance(before: int, after: int) -> bool:
    return after - before >= _BEYOND_CHANCE * math.sqrt(after + before) > 0


def _is_decisive(present: Interpretation, other: Interpretation, guess: _Guess) -> bool:
    """About a hundred guesses are tried, so a weak detector gains a few matches from one of them by chance."""
    before, after = len(present.hits), len(other.hits)
    if after <= before or after < max(before * _GAIN, min(len(present.data.gt), len(present.data.pred)) / 10):
        return False
    exact = _exact(other.hits) - _exact(present.hits)
    return _is_beyond_chance(before, after) or exact >= max(guess.exact_needed, after / 2)


def _exact(hits: Pairs) -> int:
    return int((hits.iou >= _EXACT).sum())


def _best_guess(reading: Interpretation) -> _Guess:
    # Only the matches are kept, since a hundred copies of a crowded image's boxes would be large.
    hits = {guess: reading.with_fix(guess.fix).hits for role in reversed(ROLES) for guess in _guesses(reading, role)}
    # Neighbouring input sizes can match equally many boxes; the right one fits them best.
    best = max(hits, key=lambda guess: hits[guess].iou.sum())
    if best.fix.option != "box" or not len(hits[best]):
        return best
    # Making the other source share a mistake matches too, but leaves impossible or inflated boxes.
    rivals = {
        guess: reading.with_fix(guess.fix)
        for guess in hits
        if guess.fix.option == "box" and len(hits[guess]) * _GAIN >= len(hits[best])
        if guess is best or guess.fix.roles != best.fix.roles
    }
    costs = {
        guess: (sum(impossible(other, role) for role in ROLES), other.data.gt.area.sum())
        for guess, other in rivals.items()
    }
    return min(costs, key=costs.__getitem__)


def _guesses_for_whole_files(reading: Interpretation) -> Iterator[_Guess]:
    """These need the files read or paired again, so they cannot be tried on the sample."""
    if _ids_may_be_stems(reading.paired):
        fix = Fix("Pair by file name", ("pred",), "images-by-name")
        yield _Guess("' image ids read as file names", fix, "They were paired by file name")
    chosen = format_of(reading.raw["pred"])
    # Lines of a class number and fractions are taken for YOLO's, though plain text may look the same.
    if isinstance(chosen, FolderReader) and chosen.fixed_notation and not reading.sources["pred"].format:
        for other in (other for other in READERS if other is not chosen and other.syntax == chosen.syntax):
            fix = Fix(f"Read them as {other.title}", ("pred",), other.name, "format")
            yield _Guess(f" read as {other.title}", fix, "They were read so")


def _ids_may_be_stems(paired: PairedImages) -> bool:
    if not any(ref.id == ref.name for ref in paired.pred.images[:1]):
        return False
    stems = ((ref.name.rpartition("/")[2].partition(".")[0], ref.id) for ref in paired.gt.images)
    return any(stem.isdigit() and image_id is not None and stem.lstrip("0") != image_id for stem, image_id in stems)


def _guesses(reading: Interpretation, role: str) -> Iterator[_Guess]:
    # Small typed examples are full of round numbers, so one exact match says little unless boxes are impossible too.
    exact_needed = 1 if impossible(reading, role) else 3
    for name, words in CONVENTIONS.items():
        if name != reading.notation(role):
            yield _Guess(f" read as {words}", notation_fix((role,), name), exact_needed=exact_needed)
    if impossible(reading, role):
        yield _Guess("' corners put in order", notation_fix((role,), SORTED), exact_needed=1)
    for how, value, done, needed in (
        *_units(reading, role),
        *(_pipeline_faults(reading) if role == "pred" else ()),
    ):
        if value not in reading.sources[role].fixes:
            yield _Guess(how, Fix("Read them that way", (role,), value), done, needed)


def _units(reading: Interpretation, role: str) -> Iterator[tuple[str, str, str | None, int]]:
    raw, source = reading.raw[role], reading.sources[role]
    is_open = not format_of(raw).fixed_unit and not {"pixels", "fractions"} & {*source.fixes}
    unit, value = ("pixels", "pixels") if raw.fractions else ("fractions of the image", "fractions")
    yield f" read as {unit}", value, f"They were read as {unit}" if is_open else None, 1
    if raw.has_scores and (position := format_of(raw).score_position):
        where = "second" if position == "last" else "last"
        yield f"' score read from the {where} column", f"score-{where}", "The score was read from there", 1


def _is_plausible(size: tuple[float, float] | None) -> TypeGuard[tuple[float, float]]:
    return size is not None and 1 <= min(size) <= max(size) < 100_000


def _pipeline_faults(reading: Interpretation) -> Iterator[tuple[str, str, None, int]]:
    raw = reading.paired.pred
    yield "' x and y swapped", "swap-xy", None, 2
    if ids_of(raw.classes):
        yield "' class ids raised by one", "shift=1", None, 3
        yield "' class ids lowered by one", "shift=-1", None, 3
        for name, words in RENUMBERINGS.items():
            yield f"' class ids read {words}", name, None, 3
    if reading.paired.photos_differ:
        yield " taken to be in the photos' own pixels", "photo-pixels", None, 2
    if np.isfinite(reading.paired.images.size).any():
        stated = {f"{ref.size[0]:.0f}x{ref.size[1]:.0f}" for ref in raw.images[:3] if _is_plausible(ref.size)}
        # Not the maximum: a model that does not clip puts a few boxes well beyond its input.
        reach = np.quantile(np.append(np.abs(raw.numbers[np.isfinite(raw.numbers)]), 0), 0.99)
        lengths = [640] if raw.fractions else [length for length in _INPUT_SIDES if length >= 0.9 * reach]
        for size in [*sorted(stated), *(f"{length}x{length}" for length in lengths)]:
            yield f" taken as made on images resized to {size}", f"resized={size}", None, 2
            yield f" taken as made on images letterboxed to {size}", f"letterbox={size}", None, 2
        for longest in lengths:
            yield f" taken as made on images scaled to a longest side of {longest}", f"longest-side={longest}", None, 2
    for scale in _SCALES:
        yield f"' coordinates multiplied by {scale}", f"scale={scale}", None, 2
