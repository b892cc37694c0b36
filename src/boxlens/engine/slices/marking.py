"""Applying `where` and `ignore` to a data set. No box is taken out, so every row means what it meant before."""

from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.conditions import Conditions, Slice, alternatives
from boxlens.core.dataset import Dataset
from boxlens.engine.slices.field import Field
from boxlens.engine.slices.fields import Fields


def _field(data: Dataset, fields: Fields, name: str) -> Field:
    """One that only another run has is missing from this run's predictions."""
    return fields[name] if name in fields else Field(name, "", {"pred": np.full(len(data.pred), np.nan)})


def slice_of(data: Dataset, fields: Fields, where: Conditions) -> Slice:
    named = [_field(data, fields, each.field) for each in where]
    lacking = (next((each.name for each in named if not each.describes(role)), None) for role in ("pred", "gt"))
    return Slice(where, next(lacking), next(lacking), names_boxes=not all(each.of_images for each in named))


def meeting(data: Dataset, fields: Fields, where: Conditions, table: str) -> Flags:
    """Which rows of "gt", "pred" or "images" meet the conditions.

    No box meets a condition on a field that it does not have. An image is asked only about the fields of images.
    """
    on_images, rows = np.ones(len(data.images), bool), np.ones(len(getattr(data, table)), bool)
    for group in alternatives(where):
        field = _field(data, fields, group[0].field)
        if field.of_images:
            on_images &= np.any([field.holds(each, "images") for each in group], axis=0)
        elif table != "images":
            rows &= field.describes(table) and np.any([field.holds(each, table) for each in group], axis=0)
    if table == "images":
        return on_images
    return rows if on_images.all() else rows & on_images[getattr(data, table).image]


def with_slice(data: Dataset, fields: Fields, where: Conditions) -> Dataset:
    """Marks what is outside the slice, in place of any earlier marks."""
    gt, pred, images = (
        replace(getattr(data, table), outside=~meeting(data, fields, where, table) if where else None)
        for table in ("gt", "pred", "images")
    )
    return replace(data, gt=gt, pred=pred, images=images, slice=slice_of(data, fields, where))


def with_ignored(data: Dataset, fields: Fields, ignore: Conditions) -> Dataset:
    """The labels that meet any of the conditions become crowd regions."""
    gt, chosen = data.gt, np.any([meeting(data, fields, (each,), "gt") for each in ignore], axis=0)
    return replace(data, gt=replace(gt, crowd=gt.crowd | chosen, ignored_by_setting=chosen), ignored_by=ignore)
