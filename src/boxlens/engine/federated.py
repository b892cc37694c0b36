"""LVIS labels each image for only some classes, so an unmatched prediction of another class may well be right."""

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.dataset import Dataset


def unchecked(data: Dataset) -> Flags:
    """The predictions of a class that their image has no label of, and is not known to lack."""
    pred = data.pred
    if pred.unlisted is None:
        return np.zeros(len(pred), bool)
    own, labelled = (boxes.image * len(data.classes) + boxes.class_index for boxes in (pred, data.gt))
    return pred.unlisted & ~np.isin(own, labelled)


def never_wrong(data: Dataset) -> Flags:
    """The predictions that are ignored unless they take an object."""
    return unchecked(data) | (False if data.pred.not_exhaustive is None else data.pred.not_exhaustive)
