"""LVIS's lists, applied to the predictions of a paired data set."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from boxlens.core.dataset import Dataset
from boxlens.io.raw_annotations import RawAnnotations


def with_listed_classes(data: Dataset, gt: RawAnnotations) -> Dataset:
    """Marks each prediction with what its image's lists say of its class. An image without lists is fully labelled."""
    if gt.frequencies is None:
        return data
    loaded_name, pred, size = _renaming(data, gt), data.pred, len(data.classes)
    position = {name: index for index, name in enumerate(data.classes)}
    lists = [None if origin < 0 else gt.images[origin].class_lists for origin in data.images.origin.tolist()]
    negative, not_exhaustive = (
        np.isin(
            pred.image * size + pred.class_index,
            [
                image * size + position[name]
                for image, own in enumerate(lists)
                for name in map(loaded_name, own[kind] if own else ())
                if name in position
            ],
        )
        for kind in range(2)
    )
    has_lists = np.array([own is not None for own in lists], bool)
    frequencies = {loaded_name(name): frequency for name, frequency in gt.frequencies.items()}
    return replace(
        data,
        pred=replace(pred, unlisted=has_lists[pred.image] & ~negative, not_exhaustive=not_exhaustive),
        class_facts=replace(data.class_facts, frequencies=frequencies),
    )


def _renaming(data: Dataset, gt: RawAnnotations) -> Callable[[str], str]:
    """From a name in the file to that in the data set. Another class list, or another spelling, may have changed it."""
    given, respelled = {old: gt.names.get(key, old) for key, old in gt.listed_names.items()}, data.class_facts.respelled
    return lambda name: respelled.get(new := given.get(name, name), new)
