"""Faults that show only in the result: another way to read the files makes far more boxes match."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import position_in_group
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.core.notices import Fix, Notice
from boxlens.core.protocols import DEFAULT
from boxlens.core.wording import number_of
from boxlens.engine.matcher import Matcher, best_first
from boxlens.engine.overlaps import Pairs, find_pairs
from boxlens.io.checks.oddities import inverted_and_outside
from boxlens.io.pairing.assembly import assemble
from boxlens.io.pairing.classes import RENUMBERING_FIXES, RENUMBERINGS, ids_of
from boxlens.io.pairing.images import PairedImages
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.registry import format_of
from boxlens.io.source import ROLE_NOUNS, AnnotationSource

_IOU = 0.5
_GAIN = 1.5
# Guesses are screened on this many boxes or so; only the winner is counted on all.
_SAMPLE_BOXES = 3000
# A crowded image keeps only some of its predictions in the sample: enough to make this many pairs with its labels.
_SAMPLE_PAIRS_AN_IMAGE = 200_000
_FEWEST_SAMPLED = 20
_INPUT_SIDES = (224, 256, 300, 320, 384, 416, 448, 512, 576, 608, 640, 672, 768, 800, 896, 960, 1024, 1280, 1536)
_SCALES = (0.25, 0.5, 2, 3, 4)


@dataclass(frozen=True)
class _Guess:
    how: str
    fix: Fix
    least_gain: int = 1


def _hits(data: Dataset | None) -> Pairs:
    if not data:
        return Pairs.joined()
    pairs = best_first(find_pairs(data.pred, data.gt, True, least_iou=_IOU), DEFAULT.rule.last_on_ties)
    return Matcher(data, DEFAULT, pairs).match(_IOU).hits


def _hits_if_within_limits(reading: Dataset | None) -> Pairs:
    """A guess that piles the boxes up is a wrong guess, and no reason to refuse the files."""
    try:
        return _hits(reading)
    except InputError:
        return Pairs.joined()


def _impossible(data: Dataset, role: str) -> int:
    return int(np.logical_or(*inverted_and_outside(data, getattr(data, role), role)).sum())


class MisreadingCheck:
    def __init__(
        self, data: Dataset, paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource
    ) -> None:
        self._data, self._paired, self._sources = data, paired, (gt_source, pred_source)
        self._sample = _sample(paired)
        self._sampled = data if self._sample is paired else assemble(self._sample, *self._sources)

    def better_reading(self, paired_by_name: Callable[[], PairedImages]) -> Notice | None:
        return self._by_matches(paired_by_name) or self._by_shape()

    def _reread(self, fix: Fix, paired: Callable[[], PairedImages]) -> Dataset | None:
        change = {fix.option: fix.value}
        try:
            return assemble(paired(), *(s.with_options(change) if s.role in fix.roles else s for s in self._sources))
        except InputError:
            return None

    def _by_matches(self, paired_by_name: Callable[[], PairedImages]) -> Notice | None:
        """One side at a time: misreading both can inflate all boxes, and inflated boxes match easily."""
        found, possible = len(_hits(self._sampled)), min(len(self._sampled.gt), len(self._sampled.pred))
        if not len(self._data.gt) or not len(self._data.pred) or found * _GAIN > possible > 0:
            return None
        readings, tried = {}, {}
        for guess in _guesses(self._sample, *self._sources):
            reading = self._reread(guess.fix, lambda: self._sample)
            tried[guess] = _hits_if_within_limits(reading)
            if guess.fix.option == "box":
                readings[guess] = reading
        # Neighbouring input sizes can match equally many boxes; the right one fits them best.
        best = max(tried, key=lambda guess: tried[guess].iou.sum())
        if best.fix.option == "box" and len(tried[best]):
            # Making the other side share a mistake matches too, but leaves impossible or inflated boxes.
            rivals = {
                guess: (_impossible(data, "gt") + _impossible(data, "pred"), data.gt.area.sum())
                for guess, data in readings.items()
                if data and len(tried[guess]) * _GAIN >= len(tried[best])
                if guess is best or guess.fix.roles != best.fix.roles
            }
            best = min(rivals, key=rivals.__getitem__)
        finalists = {best: lambda: self._paired} if len(tried[best]) >= found * _GAIN else {}
        if _ids_may_be_stems(self._paired):
            finalists[_BY_NAME] = paired_by_name
        for guess, paired in finalists.items():
            before, after = len(_hits(self._data)), len(_hits_if_within_limits(self._reread(guess.fix, paired)))
            least = before + (2 if before else guess.least_gain)
            if after >= max(before * _GAIN, least, min(len(self._data.gt), len(self._data.pred)) / 10):
                matches = number_of(after, "prediction matches", "predictions match")
                return Notice(f"{guess.how}, {matches} instead of {before:,}.", guess.fix)
        return None

    def _by_shape(self) -> Notice | None:
        """Many boxes are inverted or outside the image, and under another convention hardly any are."""
        data = self._sampled
        names = tuple(s for s in ROLE_NOUNS if _impossible(data, s) >= max(2, len(getattr(data, s)) / 4))
        if not names:
            return None
        faults, fit = {}, {}
        for guess in (_convention(names, convention) for convention in CONVENTIONS):
            if reread := self._reread(guess.fix, lambda: self._paired):
                faults[guess] = sum(_impossible(reread, name) for name in names)
                fit[guess] = _hits_if_within_limits(reread).iou.sum()
        best = min(faults, key=lambda guess: (faults[guess], -fit[guess]))
        before = sum(_impossible(self._data, name) for name in names)
        if faults[best] > before / 10:
            return None
        return Notice(
            f"{before:,} boxes are inverted or outside the image. {best.how}, {faults[best] or 'none'} are.", best.fix
        )

    def nothing_matches(self) -> Notice | None:
        if len(_hits(self._sampled)) or min(len(self._data.gt), len(self._data.pred)) < 10 or len(_hits(self._data)):
            return None
        return Notice(f"No prediction matches any label at IoU {_IOU}. Check that both are of the same photos.")


def follows_from(notice: Notice, misreading: Notice) -> bool:
    """Misread boxes also look inverted or misplaced, and misread ids unlabelled. Mending that would hide the cause."""
    if not notice.fix or not misreading.fix:
        return False
    of_classes = misreading.fix.value.partition("=")[0] in RENUMBERING_FIXES
    symptoms = ("drop-unlabelled",) if of_classes else ("sort-corners", "clip", "drop-empty")
    return notice.fix.value in (misreading.fix.value, *symptoms)


def _convention(names: tuple[str, ...], convention: Convention) -> _Guess:
    whose, words = "both sides" if len(names) == 2 else f"the {ROLE_NOUNS[names[0]]}", CONVENTIONS[convention]
    return _Guess(f"With {whose} read as {words}", Fix(f"Read {whose} as {words}", names, convention, "box"))


_BY_NAME = _Guess(
    "With the predictions' image ids read as file names", Fix("Pair by file name", ("pred",), "images-by-name"), 2
)


def _ids_may_be_stems(paired: PairedImages) -> bool:
    if not any(ref.id == ref.name for ref in paired.pred.images[:1]):
        return False
    stems = ((ref.name.rpartition("/")[2].partition(".")[0], ref.id) for ref in paired.gt.images)
    return any(stem.isdigit() and image_id is not None and stem.lstrip("0") != image_id for stem, image_id in stems)


def _sample(paired: PairedImages) -> PairedImages:
    sample = _some_images(paired)
    labels, predictions = (np.bincount(raw.image, minlength=len(paired.images)) for raw in (sample.gt, sample.pred))
    every = np.minimum(labels * predictions // _SAMPLE_PAIRS_AN_IMAGE, predictions // _FEWEST_SAMPLED).clip(1)
    if every.max(initial=1) == 1:
        return sample
    order = np.argsort(sample.pred.image, kind="stable")
    image = sample.pred.image[order]
    return replace(sample, pred=sample.pred[np.sort(order[position_in_group(image) % every[image] == 0])])


def _some_images(paired: PairedImages) -> PairedImages:
    both = np.flatnonzero(paired.labelled & paired.predicted)
    every = max(len(paired.gt), len(paired.pred)) // _SAMPLE_BOXES
    if every < 2:
        return paired
    chosen = np.zeros(len(paired.images), dtype=bool)
    chosen[both[::every]] = True
    return replace(paired, gt=paired.gt[chosen[paired.gt.image]], pred=paired.pred[chosen[paired.pred.image]])


def _guesses(paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource) -> Iterator[_Guess]:
    for raw, source in ((paired.pred, pred_source), (paired.gt, gt_source)):
        for convention in CONVENTIONS:
            if convention != (source.box or raw.convention):
                yield _convention((source.role,), convention)
        for how, value, least_gain in _rereadings(raw, source, paired):
            if value not in source.fixes:
                yield _Guess(
                    f"With the {source.noun}{how}", Fix("Read them that way", (source.role,), value), least_gain
                )


def _rereadings(raw: RawAnnotations, source: AnnotationSource, paired: PairedImages) -> Iterator[tuple[str, str, int]]:
    yield ((" read as pixels", "pixels", 1) if raw.fractions else (" read as fractions of the image", "fractions", 1))
    if raw.has_scores and (position := format_of(raw).score_position):
        where = "second" if position == "last" else "last"
        yield f"' score read from the {where} column", f"score-{where}", 1
    if source.role == "gt":
        return
    yield "' x and y swapped", "swap-xy", 2
    if ids_of(raw.classes):
        yield "' class ids raised by one", "shift=1", 2
        yield "' class ids lowered by one", "shift=-1", 2
        for name, words in RENUMBERINGS.items():
            yield f"' class ids read {words}", name, 2
    if np.isfinite(paired.images.size).any():
        stated = {f"{ref.size[0]:.0f}x{ref.size[1]:.0f}" for ref in raw.images[:3] if ref.size}
        reach = np.abs(raw.numbers[np.isfinite(raw.numbers)]).max(initial=0)
        lengths = [640] if raw.fractions else [length for length in _INPUT_SIDES if length >= 0.9 * reach]
        for size in [*stated, *(f"{length}x{length}" for length in lengths)]:
            yield f" taken as made on images resized to {size}", f"resized={size}", 2
            yield f" taken as made on images letterboxed to {size}", f"letterbox={size}", 2
        for longest in lengths:
            yield (f" taken as made on images scaled to a longest side of {longest}", f"longest-side={longest}", 2)
    for scale in _SCALES:
        yield f"' coordinates multiplied by {scale}", f"scale={scale}", 2
