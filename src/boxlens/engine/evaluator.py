"""The pipeline: transform, overlap, match, count, slice. Each stage is cached on only the settings that it reads."""

import math
import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import LRUCache, cached

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.class_settings import ClassMap
from boxlens.core.conditions import Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import IouType
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import Protocol
from boxlens.core.settings import ALL_SCORES, CORRECTED, DEFAULTS, Settings, Stage
from boxlens.engine.classes import apply_class_settings
from boxlens.engine.confidence import ConfidenceFilter
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.iou_types import apply_iou_type, chosen_iou_type
from boxlens.engine.matcher import Matcher, Matches, best_first, by_score
from boxlens.engine.overlap_index import OverlapIndex
from boxlens.engine.overlaps import Pairs, find_pairs
from boxlens.engine.relabelling import RelabelledMatcher, Relabelling
from boxlens.engine.slices.fields import Fields
from boxlens.engine.slices.marking import with_ignored, with_slice
from boxlens.engine.suppression.stage import suppress

T = TypeVar("T")


class Evaluator:
    """Evaluates one data set under any settings, and keeps what it has computed. Threads may share it."""

    def __init__(self, data: Dataset, whole: "Evaluator | None" = None, uncorrected: "Evaluator | None" = None) -> None:
        """`whole` has the same boxes, under another slice or none. `uncorrected` differs only in some labels."""
        self.data = data
        # They keep this evaluator, so a strong reference would make a cycle, and delay freeing both.
        self._whole, self._uncorrected = weakref.ref(whole or self), weakref.ref(uncorrected or self)
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.RLock] = {}

    def evaluate(self, settings: Settings = DEFAULTS) -> Evaluation:
        """The match record. Only the transforms run now; the rest waits until the record is read."""
        if settings.labels == CORRECTED and self.data.corrections is None:
            raise InputError("Corrected labels need data that was loaded from files.")
        if settings.conf == ALL_SCORES:
            settings = replace(settings, conf=self.score_range()[0])
        if self.data.scores_were_percent:
            class_conf = tuple((name, _as_share(conf)) for name, conf in settings.class_conf)
            settings = replace(settings, conf=_as_share(settings.conf), class_conf=class_conf)
        prepared = self.with_classes(settings)
        data = prepared.data
        settings = replace(settings, iou_type=data.iou_type if data.has_shapes or data.iou_type != "bbox" else None)
        settings = replace(settings, protocol=settings.protocol or data.default_protocol)
        transformed = prepared._suppressing(settings.nms) if settings.nms else prepared
        return Evaluation(transformed.within(settings.where), settings)

    def with_classes(self, settings: Settings) -> "Evaluator":
        """That of the data after `iou_type`, `class_map`, `classes` and `ignore`. None is applied twice."""
        iou_type = chosen_iou_type(self.data, settings.iou_type)
        shaped = self if iou_type == self.data.iou_type else self._shaped(iou_type)
        wanted = (settings.class_map, settings.classes)
        is_done = not any(wanted) or wanted == self.data.class_facts.applied
        named = shaped if is_done else shaped._named(*wanted)
        return named if settings.ignore in ((), self.data.ignored_by) else named._ignoring(settings.ignore)

    def _shaped(self, iou_type: IouType) -> "Evaluator":
        return self.cached(_with_iou_type, iou_type)

    def _named(self, class_map: ClassMap, classes: tuple[str, ...]) -> "Evaluator":
        return self.recent(8, _with_classes, class_map, classes)

    def _ignoring(self, ignore: Conditions) -> "Evaluator":
        return self.recent(4, _with_ignored, ignore)

    def _suppressing(self, nms: Suppression) -> "Evaluator":
        return self.recent(4, _with_nms, nms)

    def _followed_by(self, data: Dataset, step: Callable[["Evaluator"], "Evaluator"]) -> "Evaluator":
        """That of `data`, which a transform has made of this one's. `step` takes the uncorrected data as far."""
        return Evaluator(data, uncorrected=None if self.uncorrected is self else step(self.uncorrected))

    def within(self, where: Conditions) -> "Evaluator":
        """That of the same boxes, row for row, with those outside a slice marked. It shares overlaps and matches."""
        if where == self.data.slice.where:
            return self
        return self.whole if where == self.whole.data.slice.where else self.whole.recent(8, _within, where)

    @property
    def whole(self) -> "Evaluator":
        """The one that keeps what no slice changes."""
        return self._whole() or self

    @property
    def uncorrected(self) -> "Evaluator":
        """The one that keeps what no correction changes: photos, and the matches on other images."""
        return self._uncorrected() or self

    @property
    def fields(self) -> Fields:
        return self.whole.cached(_fields)

    def score_range(self) -> tuple[float, float]:
        """From 0 to 1, or wider in steps of 0.01 if the scores need it."""
        return self.whole.cached(_score_range)

    def pairs(self, same_class: bool, plus_one: bool = False) -> Pairs:
        """The predictions and objects that overlap, either of one class or of different ones. Kept only once sorted."""
        return find_pairs(self.data.pred, self.data.gt, same_class, plus_one)

    def matcher(self, protocol: Protocol) -> Matcher:
        return self.cached(_matcher, protocol)

    def overlap_index(self, protocol: Protocol) -> OverlapIndex:
        return self.whole.cached(_overlap_index, protocol)

    def confidence(self, settings: Settings) -> ConfidenceFilter:
        return self.recent(48, _confidence, settings.of_stages(Stage.COUNT))

    def rematched(self, protocol: Protocol, settings: Settings) -> Matches:
        """A match of the counted predictions alone, which a rule that is not ordered by score needs."""
        return self.recent(128, _rematched, protocol, settings.of_stages(Stage.MATCH, Stage.COUNT))

    def on_image(self, image: int) -> "Evaluator":
        return self.recent(64, _on_image, image)

    def cached(self, build: Callable[..., T], *key: Hashable) -> T:
        """`build(self, *key)`, computed once and kept as long as the evaluator. For keys with few values."""
        entry = (build, *key)
        if entry not in self._values:
            # Thirty visitors who arrive together would otherwise each compute it.
            with self._locks.setdefault(entry, threading.RLock()):
                if entry not in self._values:
                    self._values[entry] = build(self, *key)
            self._locks.pop(entry, None)
        return cast("T", self._values[entry])

    def recent(self, keep: int, build: Callable[..., T], *key: Hashable, **unkeyed: Any) -> T:
        """As `cached`, but only the last `keep` results stay. `unkeyed`, such as a progress bar, changes no result."""
        return cast("T", self.cached(_lru, build, keep)(self, *key, **unkeyed))


def _as_share(conf: float) -> float:
    return round(conf / 100, 12) if conf > 1 else conf


def _lru(evaluator: Evaluator, build: Callable[..., Any], keep: int) -> Callable[..., Any]:
    # It holds no reference to the evaluator, whose memory is therefore freed as soon as it is dropped.
    return cached(LRUCache(keep), lambda _, *key, **unkeyed: key, threading.Lock())(build)


def _with_iou_type(evaluator: Evaluator, iou_type: IouType) -> Evaluator:
    return evaluator._followed_by(apply_iou_type(evaluator.data, iou_type), lambda each: each._shaped(iou_type))


def _with_classes(evaluator: Evaluator, class_map: ClassMap, classes: tuple[str, ...]) -> Evaluator:
    data = apply_class_settings(evaluator.data, class_map, classes)
    return evaluator._followed_by(data, lambda each: each._named(class_map, classes))


def _with_ignored(evaluator: Evaluator, ignore: Conditions) -> Evaluator:
    data = with_ignored(evaluator.data, evaluator.fields, ignore)
    return evaluator._followed_by(data, lambda each: each._ignoring(ignore))


def _within(evaluator: Evaluator, where: Conditions) -> Evaluator:
    return Evaluator(with_slice(evaluator.data, evaluator.fields, where), evaluator)


def _fields(evaluator: Evaluator) -> Fields:
    return Fields(evaluator.data)


def _with_nms(evaluator: Evaluator, nms: Suppression) -> Evaluator:
    data, before = evaluator.data, evaluator.uncorrected
    # Suppression reads no label. A mask, though, is drawn on a canvas that its image's labels may enlarge.
    if (
        before is not evaluator
        and before.data.classes == data.classes[: len(before.data.classes)]
        and data.iou_type != "segm"
        and evaluator.cached(_relabelling)
    ):
        done = before._suppressing(nms)
        return Evaluator(replace(data, pred=done.data.pred, suppressed=done.data.suppressed), uncorrected=done)
    return evaluator._followed_by(suppress(data, nms), lambda each: each._suppressing(nms))


def _relabelling(evaluator: Evaluator) -> Relabelling | None:
    before = evaluator.uncorrected
    return None if before is evaluator else Relabelling.between(before.data, evaluator.data)


def _turns(evaluator: Evaluator) -> Ints:
    """Each prediction's place by descending score."""
    turns = np.empty(len(evaluator.data.pred), np.intp)
    turns[argsort_desc(evaluator.data.pred.score)] = np.arange(len(turns))
    return turns


def _same_class_pairs(evaluator: Evaluator, plus_one: bool, last_on_ties: bool) -> Pairs:
    """Sorted for a matcher, so that all the rules with this order share one list."""

    def find(pred: Boxes, gt: Boxes) -> Pairs:
        return by_score(best_first(find_pairs(pred, gt, True, plus_one), last_on_ties), pred.score)

    if (before := evaluator.uncorrected) is not evaluator and (relabelling := evaluator.cached(_relabelling)):
        return relabelling.pairs(before.cached(_same_class_pairs, plus_one, last_on_ties), find, before.cached(_turns))
    if not last_on_ties:
        return best_first(evaluator.cached(_same_class_pairs, plus_one, True))
    return find(evaluator.data.pred, evaluator.data.gt)


def _other_class_pairs(evaluator: Evaluator, plus_one: bool) -> Pairs:
    def find(pred: Boxes, gt: Boxes) -> Pairs:
        pairs = find_pairs(pred, gt, False, plus_one)
        pairs = pairs[~gt.crowd[pairs.gt]]
        return best_first(pairs)

    if (before := evaluator.uncorrected) is not evaluator and (relabelling := evaluator.cached(_relabelling)):
        return relabelling.pairs(before.cached(_other_class_pairs, plus_one), find, None)
    return find(evaluator.data.pred, evaluator.data.gt)


def _score_range(evaluator: Evaluator) -> tuple[float, float]:
    lowest, highest = evaluator.data.pred.score.min(initial=0), evaluator.data.pred.score.max(initial=1)
    # The product is rounded, so the floor may land just above the lowest score.
    floor = math.floor(lowest * 100)
    return (floor if floor / 100 <= lowest else floor - 1) / 100, math.ceil(highest * 100) / 100


def _matcher(evaluator: Evaluator, protocol: Protocol) -> Matcher:
    if (whole := evaluator.whole) is not evaluator:
        return whole.matcher(protocol).for_slice(evaluator.data)
    pairs = evaluator.cached(_same_class_pairs, protocol.plus_one, protocol.rule.last_on_ties)
    if (before := evaluator.uncorrected) is not evaluator and (relabelling := evaluator.cached(_relabelling)):
        return RelabelledMatcher(evaluator.data, pairs, before.matcher(protocol), relabelling, before.cached(_turns))
    return Matcher(evaluator.data, protocol, pairs)


def _overlap_index(evaluator: Evaluator, protocol: Protocol) -> OverlapIndex:
    return OverlapIndex(evaluator.matcher(protocol), evaluator.cached(_other_class_pairs, protocol.plus_one))


def _confidence(evaluator: Evaluator, settings: Settings) -> ConfidenceFilter:
    return ConfidenceFilter(evaluator.data, settings)


def _rematched(evaluator: Evaluator, protocol: Protocol, settings: Settings) -> Matches:
    matcher, counted = evaluator.matcher(protocol), evaluator.confidence(settings).counted
    if isinstance(matcher, RelabelledMatcher) and evaluator.uncorrected is not evaluator:
        return matcher.updated(evaluator.uncorrected.rematched(protocol, settings), settings.iou, counted)
    return matcher.match(settings.iou, counted)


def _on_image(evaluator: Evaluator, image: int) -> Evaluator:
    return Evaluator(evaluator.data.on_image(image))
