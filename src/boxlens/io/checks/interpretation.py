"""One way to read the labels and the predictions. The checks try others beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints, position_in_group
from boxlens.core.boxes import Boxes
from boxlens.core.class_settings import ANY_CLASS, NO_CLASS
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import Convention
from boxlens.core.notices import Fix
from boxlens.core.protocols import DEFAULT
from boxlens.engine.classes import apply_class_settings
from boxlens.engine.matcher import Matcher, best_first
from boxlens.engine.overlaps import Pairs, find_pairs
from boxlens.io.pairing.assembly import assemble
from boxlens.io.pairing.images import PairedImages, pair_images
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.reading import read_source
from boxlens.io.source import AnnotationSource

ROLES = ("gt", "pred")
MATCH_IOU = 0.5
# Other readings are tried on about this many boxes.
_SAMPLE_BOXES = 3000
# A crowded image keeps only some of its predictions in the sample: enough to make this many pairs with its labels.
_SAMPLE_PAIRS_AN_IMAGE = 200_000
_FEWEST_SAMPLED = 20


class Extents(NamedTuple):
    """How one source's boxes lie in their images."""

    inverted: Flags
    """For each box, whether its far corner comes first."""
    crossing: Ints
    """The rows of those that reach over an edge."""
    shares_inside: Floats
    """For each of those."""

    @classmethod
    def of(cls, boxes: Boxes, image_sizes: Floats) -> "Extents":
        left, top, right, bottom = boxes.xyxy.T
        width, height = (side[boxes.image] for side in np.nan_to_num(image_sizes, nan=np.inf).T)
        crossing = np.flatnonzero(((left < 0) | (top < 0) | (right > width) | (bottom > height)) & (boxes.area > 0))
        frames = np.pad(np.column_stack([width[crossing], height[crossing]]), ((0, 0), (2, 0)))
        return cls((right < left) | (bottom < top), crossing, geometry.ioa(boxes.xyxy[crossing], frames))


@dataclass(frozen=True, eq=False)
class Interpretation:
    """The mappings are by role."""

    sources: dict[str, AnnotationSource]
    raw: dict[str, RawAnnotations]
    photos: Sequence[File]
    paired: PairedImages

    @classmethod
    def of(
        cls, sources: dict[str, AnnotationSource], raw: dict[str, RawAnnotations], photos: Sequence[File]
    ) -> "Interpretation":
        return cls(sources, raw, photos, pair_images(raw["gt"], raw["pred"], photos, sources["gt"], sources["pred"]))

    @cached_property
    def data(self) -> Dataset:
        return assemble(self.paired, self.sources["gt"], self.sources["pred"])

    def boxes(self, role: str) -> Boxes:
        return self.data.gt if role == "gt" else self.data.pred

    @cached_property
    def extents(self) -> dict[str, Extents]:
        return {role: Extents.of(self.boxes(role), self.data.images.size) for role in ROLES}

    def notation(self, role: str) -> Convention:
        return self.sources[role].box or self.raw[role].convention

    @cached_property
    def hits(self) -> Pairs:
        """The true positives at `MATCH_IOU`; none if the files cannot be read this way."""
        try:
            data = self.data
            if data.class_facts.question:
                # Until the classes are paired, the boxes alone must show how they are written.
                data = apply_class_settings(data, ((ANY_CLASS, NO_CLASS),), ())
            pairs = find_pairs(data.pred, data.gt, True, least_iou=MATCH_IOU)
        except InputError:
            # Also where a wrong guess piles the boxes up beyond the limit, which is no reason to refuse the files.
            return Pairs.joined()
        return Matcher(data, DEFAULT, best_first(pairs, DEFAULT.rule.last_on_ties)).match(MATCH_IOU).hits

    def with_fix(self, fix: Fix) -> "Interpretation":
        sources = {
            role: source.with_options({fix.option: fix.value}) if role in fix.roles else source
            for role, source in self.sources.items()
        }
        if fix.option in ("columns", "format"):
            return self.of(sources, self.raw | {role: read_source(sources[role]) for role in fix.roles}, self.photos)
        if fix.value == "images-by-name":
            return self.of(sources, self.raw, self.photos)
        return replace(self, sources=sources)

    @cached_property
    def sample(self) -> "Interpretation":
        """The same on a few thousand boxes, from images that both sources cover."""
        paired = _fewer_predictions(_fewer_images(self.paired))
        return self if paired is self.paired else replace(self, paired=paired)


def _fewer_images(paired: PairedImages) -> PairedImages:
    every = max(len(paired.gt), len(paired.pred)) // _SAMPLE_BOXES
    if every < 2:
        return paired
    covered = paired.images.labelled & paired.images.predicted
    chosen = np.zeros(len(paired.images), dtype=bool)
    chosen[np.flatnonzero(covered if covered.any() else ~covered)[::every]] = True
    return replace(paired, gt=paired.gt[chosen[paired.gt.image]], pred=paired.pred[chosen[paired.pred.image]])


def _fewer_predictions(paired: PairedImages) -> PairedImages:
    labels, predictions = (np.bincount(raw.image, minlength=len(paired.images)) for raw in (paired.gt, paired.pred))
    every = np.minimum(labels * predictions // _SAMPLE_PAIRS_AN_IMAGE, predictions // _FEWEST_SAMPLED).clip(1)
    if every.max(initial=1) == 1:
        return paired
    order = np.argsort(paired.pred.image, kind="stable")
    image = paired.pred.image[order]
    return replace(paired, pred=paired.pred[np.sort(order[position_in_group(image) % every[image] == 0])])
