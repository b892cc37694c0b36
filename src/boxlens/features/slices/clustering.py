"""Which boxes tend to be right or wrong together: those of one stretch of a video, or of one sequence."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Ints, position_in_group
from boxlens.core.dataset import Dataset
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.slices.fields import Fields
from boxlens.engine.slices.grouping import grouping

# A few long videos are cut into about this many stretches. Taken whole, they would be too few to show anything.
_STRETCHES = 100
# From so many folders on, each is taken for a recording. Fewer are more likely kinds of image, such as day and night.
_LEAST_FOLDERS = 8
_SEQUENCE_FIELDS = ("sequence", "sequence_id", "video", "video_id", "clip", "clip_id")
IDS = frozenset({*_SEQUENCE_FIELDS, "track"})
"""Fields whose numbers are names, so that a range of them means nothing."""


@dataclass(frozen=True, eq=False)
class ImageClusters:
    """For each image, numbers from 0 up."""

    stretch: Ints
    """Neighbouring frames share one. An image of no sequence has its own."""
    sequence: Ints | None


def image_clusters(evaluator: Evaluator) -> ImageClusters:
    """Made once for a run, whatever the slice."""
    return evaluator.whole.cached(_image_clusters)


def _image_clusters(evaluator: Evaluator) -> ImageClusters:
    images, sequence = evaluator.data.images, _sequences(evaluator.data, evaluator.fields)
    if sequence is None:
        return ImageClusters(np.arange(len(images)), None)
    order, lengths = np.lexsort((images.frame, sequence)), np.bincount(sequence)[sequence]
    place = np.empty_like(order)
    place[order] = position_in_group(sequence[order])
    pieces = np.clip(np.round(lengths * _STRETCHES / len(images)).astype(np.intp), 1, lengths)
    stretch = np.unique(sequence * len(images) + place * pieces // lengths, return_inverse=True)[1]
    return ImageClusters(stretch, sequence)


def _sequences(data: Dataset, fields: Fields) -> Ints | None:
    for name in (*_SEQUENCE_FIELDS, "folder"):
        if name in fields and fields[name].of_images:
            groups = grouping(fields[name], each_number=True)
            of_image, missing = groups.of_rows("images"), len(groups.groups) - 1
            if missing >= (_LEAST_FOLDERS if name == "folder" else 1):
                return np.where(of_image == missing, missing + np.arange(len(data.images)), of_image)
    return None
