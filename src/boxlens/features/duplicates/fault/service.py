"""Works out what a service did to the candidates: its NMS or the fault in it, its confidence cut and its cap.

Greedy NMS drops a box exactly when it overlaps a more confident returned box by more than the threshold. So under the
right way of measuring, one threshold separates the dropped candidates from the returned ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, expand_ranges
from boxlens.core.boxes import Boxes
from boxlens.core.geometry import CONVENTIONS, Convention
from boxlens.core.nms_settings import METHODS, Method
from boxlens.engine.iou_types import as_upright
from boxlens.engine.overlaps import overlap
from boxlens.features.duplicates.fault.tracing import Traced

Cause = Literal["nms", "no-nms", "by-tile", "wrong-notation", "unknown"]
# A fit may leave this share of the returned boxes unexplained, since a box can be traced to the wrong candidate.
_TOLERATED = 0.02
# With fewer dropped candidates, a fault that fits may be chance.
_ENOUGH_DROPPED = 3
_LOWEST_THRESHOLD = 0.1
HIGHEST_USUAL = 0.7
"""No common detector ships with a looser NMS threshold."""


@dataclass(frozen=True)
class NmsFit:
    """NMS with any threshold from `low` up to, but not including, `high` explains all but `misfits` boxes."""

    agnostic: bool
    low: float
    high: float
    misfits: int


@dataclass(frozen=True)
class Variant:
    """One way in which a service may measure the overlap of two candidates."""

    method: Method = METHODS["greedy"]
    notation: tuple[Convention, Convention] | None = None
    """The notation that NMS was given, and the one that it expects."""
    upright: bool = False
    """By the upright boxes round shapes."""
    fast: bool = False
    """Fast NMS, in which a dropped box still drops others."""


@dataclass(frozen=True)
class Service:
    cause: Cause
    variants: tuple[Variant, ...] = ()
    """Those that fit equally well; `fits` are of the first. With an unknown cause, both sound and faulty ones fit."""
    fits: tuple[NmsFit, ...] = ()
    """By class, across classes, or both where the boxes do not tell them apart."""
    conf: tuple[float, float] | None = None
    """The confidence cut is above the first and at most the second. None if nothing was dropped for its score."""
    cap: int | None = None
    """The most boxes for an image. If `conf_or_cap`, either this or `conf` would do."""
    conf_or_cap: bool = False


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Those of the images with a returned box, by image and then in the order in which NMS takes them."""

    boxes: Boxes
    returned: Flags
    decided_by_nms: Flags
    """Returned, or too confident for a confidence cut or a cap to have dropped it."""
    on_fullest: Flags
    """Its image has as many returned boxes as any, so a cap may have acted."""
    doubt: Floats
    """How far its overlaps could differ, if the service rounds coordinates before NMS."""

    @property
    def dropped(self) -> Flags:
        """By NMS."""
        return self.decided_by_nms & ~self.returned


def infer_service(pred: Boxes, traced: Traced) -> Service:
    """The simplest account that gives the returned boxes. At least one of `pred` must have been returned."""
    candidates = _candidates(pred, traced)
    if traced.rescored > _TOLERATED * candidates.returned.sum():
        return Service("unknown")
    plain, dropped = Variant(), int(candidates.dropped.sum())
    closest = {plain: _closest(candidates, plain)}
    fits = {plain: _best_fits(candidates, closest[plain])}
    # A wrong notation can look like NMS at an unusually high threshold.
    is_usual = not fits[plain][0].misfits and fits[plain][0].low <= HIGHEST_USUAL
    if not is_usual and dropped >= _ENOUGH_DROPPED:
        closest |= {variant: _closest(candidates, variant) for variant in _other_variants(pred)}
        fits = {variant: _best_fits(candidates, overlaps) for variant, overlaps in closest.items()}
    fewest = min(own[0].misfits for own in fits.values())
    best = tuple(variant for variant, own in fits.items() if own[0].misfits == fewest)

    if fewest and (by_tile := _tile_fits(candidates, closest[plain])):
        service = Service("by-tile", (plain,), by_tile)
    elif fewest > _TOLERATED * min(candidates.returned.sum(), dropped):
        return Service("unknown")
    elif len({variant.notation is None for variant in best}) > 1:
        return Service("unknown", best)
    else:
        cause: Cause = "wrong-notation" if best[0].notation else "nms" if dropped else "no-nms"
        service = Service(cause, best if best[0].notation else best[:1], fits[best[0]])
    return _with_conf_and_cap(service, candidates, closest[service.variants[0]])


def _candidates(pred: Boxes, traced: Traced) -> _Candidates:
    counts = np.bincount(pred.image[traced.returned], minlength=pred.image.max() + 1)
    rows = np.flatnonzero(counts[pred.image])
    # Of equal scores, the returned one was taken first.
    rows = rows[np.lexsort((~traced.returned[rows], -pred.score[rows], pred.image[rows]))]
    boxes, returned = pred[rows], traced.returned[rows]
    lowest = np.full(len(counts), np.inf)
    np.minimum.at(lowest, boxes.image[returned], boxes.score[returned])
    on_fullest = counts[boxes.image] == counts.max()
    decided = returned | (boxes.score > np.where(on_fullest, lowest[boxes.image], lowest.min()))
    doubt = geometry.ratio(2.0 if traced.box_decimals == 0 else 0.0, geometry.sides(boxes.xyxy).min(axis=1))
    return _Candidates(boxes, returned, decided, on_fullest, doubt)


def _other_variants(pred: Boxes) -> Iterator[Variant]:
    """The commonest first."""
    yield Variant(fast=True)
    yield from (Variant(METHODS[name]) for name in ("diou", "containment"))
    if pred.iou_type != "bbox":
        yield Variant(upright=True)
    yield from (Variant(notation=notation, upright=True) for notation in permutations(CONVENTIONS, 2))


def _closest(candidates: _Candidates, variant: Variant) -> dict[bool, Floats]:
    """Each candidate's highest overlap with a box that could drop it: by class, and with True across classes."""
    boxes = as_upright(candidates.boxes) if variant.upright else candidates.boxes
    if variant.notation:
        given, expected = variant.notation
        boxes = replace(boxes, xyxy=geometry.to_xyxy(geometry.from_xyxy(boxes.xyxy, given), expected))
    acting = np.flatnonzero(candidates.decided_by_nms if variant.fast else candidates.returned)
    first = np.searchsorted(boxes.image[acting], boxes.image)
    closest = {False: np.zeros(len(boxes)), True: np.zeros(len(boxes))}
    for rows, places in expand_ranges(first, np.searchsorted(acting, np.arange(len(boxes))) - first):
        measured = overlap(boxes, rows, boxes, acting[places], variant.method.measure)
        np.maximum.at(closest[True], rows, measured)
        np.maximum.at(closest[False], rows, measured * (boxes.class_index[rows] == boxes.class_index[acting[places]]))
    return closest


def _best_fits(candidates: _Candidates, closest: dict[bool, Floats]) -> tuple[NmsFit, ...]:
    """The class modes that fit best. The most that rounding can do is allowed for only if less does not fit."""
    kept, dropped = candidates.returned, candidates.dropped
    for doubt in (candidates.doubt / 4, candidates.doubt):
        fits = [
            _separating(agnostic, np.maximum(own - doubt, 0)[kept], (own + doubt * (own > 0))[dropped])
            for agnostic, own in closest.items()
        ]
        if not (fewest := min(fit.misfits for fit in fits)):
            break
    return tuple(fit for fit in fits if fit.misfits == fewest)


def _separating(agnostic: bool, kept: Floats, dropped: Floats) -> NmsFit:
    kept, dropped = np.sort(kept), np.sort(dropped)
    misfits = len(kept) - np.searchsorted(kept, kept, "right") + np.searchsorted(dropped, kept, "right")
    low = kept[misfits.argmin()]
    return NmsFit(agnostic, float(low), float(dropped[dropped > low].min(initial=1)), int(misfits.min()))


def _tile_fits(candidates: _Candidates, closest: dict[bool, Floats]) -> tuple[NmsFit, ...]:
    """NMS on each tile explains every dropped box, yet returns boxes at the seams that overlap more than some of those.

    They are compared within a class, since a threshold for each class would otherwise look the same.
    """
    kept, dropped, class_index = candidates.returned, candidates.dropped, candidates.boxes.class_index
    for agnostic, own in closest.items() if dropped.sum() >= _ENOUGH_DROPPED else ():
        least = np.full(class_index.max() + 1, np.inf)
        np.minimum.at(least, class_index[dropped], (own + candidates.doubt)[dropped])
        high, left = float(own[dropped].min()), int((own - candidates.doubt > least[class_index] + 0.05)[kept].sum())
        if high > _LOWEST_THRESHOLD and 0 < left < dropped.sum():
            # Boxes at the seams may overlap by any amount, so the returned ones set no lower bound.
            return (NmsFit(agnostic, 0.0, high, int((own[kept] >= high).sum())),)
    return ()


def _with_conf_and_cap(service: Service, candidates: _Candidates, closest: dict[bool, Floats]) -> Service:
    """From the candidates that are missing although the service's NMS would have let them through."""
    score, returned = candidates.boxes.score, candidates.returned
    missing = ~candidates.decided_by_nms
    for fit in service.fits if service.cause != "no-nms" else ():
        missing &= closest[fit.agnostic] + candidates.doubt * (closest[fit.agnostic] > 0) <= fit.low
    lowest, most = float(score[returned].min()), int(np.bincount(candidates.boxes.image[returned]).max())
    is_capped = bool((score[missing] > lowest).any())
    cut = missing & (score < lowest) & ~candidates.on_fullest
    if either := bool(missing.any() and not is_capped and not cut.any()):
        cut = missing & (score < lowest)
    conf = (float(score[cut].max()), lowest) if cut.any() else None
    return replace(service, conf=conf, cap=most if is_capped or either else None, conf_or_cap=either and bool(conf))
