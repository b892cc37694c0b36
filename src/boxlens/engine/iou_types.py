"""The transform that chooses which shape is judged: the upright box, the rotated box or the mask."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from boxlens.core import geometry, masks
from boxlens.core.arrays import Flags, Floats
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import IouType
from boxlens.engine.mask_fitting import with_rles


def iou_types_of(data: Dataset) -> list[IouType]:
    """The overlaps that suit both sides, the default first. A side that is empty suits any."""
    facts = data.class_facts
    sides = [
        boxes
        for boxes, has_any in (
            (data.gt, facts.declared or len(data.gt)),
            (data.pred, facts.predicted or len(data.pred)),
        )
        if has_any
    ]
    types: list[IouType] = ["bbox"]
    if sides and all(boxes.mask is not None for boxes in sides):
        types.insert(0 if any(boxes.masks_only for boxes in sides) else 1, "segm")
    if sides and all(boxes.corners is not None for boxes in sides):
        types.insert(0, "obb")
    return types


def chosen_iou_type(data: Dataset, asked: IouType | None) -> IouType:
    """What was asked for, or else what the data is already judged by, or else its default."""
    return asked or (iou_types_of(data)[0] if data.iou_type == "bbox" else data.iou_type)


def require_masks(runs: Sequence[Dataset]) -> None:
    """Raises `InputError` unless a run has shapes on both sides. Masks against mere boxes would measure nothing."""
    for noun, tables in (("labels", [data.gt for data in runs]), ("predictions", [data.pred for data in runs])):
        if any(map(len, tables)) and not any(boxes.has_shapes for boxes in tables):
            raise InputError(
                f"The {noun} have no masks, so they can only be judged as boxes. Leave out --iou-type segm."
            )


def reduced_to_boxes(data: Dataset) -> dict[str, int]:
    """For each role that has any: how many rotated boxes and masks are judged by the upright box round them."""
    if data.iou_type != "bbox":
        return {}
    counts = {role: int(_has_shape(boxes).sum()) for role, boxes in (("gt", data.gt), ("pred", data.pred))}
    return {role: count for role, count in counts.items() if count}


def apply_iou_type(data: Dataset, iou_type: IouType) -> Dataset:
    """The data with the columns that `overlaps.overlap` measures for this type."""
    data = replace(data, gt=as_upright(data.gt), pred=as_upright(data.pred))
    if iou_type == "obb":
        data = replace(data, gt=with_quads(data.gt), pred=with_quads(data.pred))
    elif iou_type == "segm":
        data = with_rles(data)
    gt, pred = (
        boxes if boxes.sizes_stated else replace(boxes, size_area=boxes.judged_area) for boxes in (data.gt, data.pred)
    )
    return replace(data, gt=gt, pred=pred)


def as_upright(boxes: Boxes) -> Boxes:
    return replace(boxes, quad=None, rle=None, shape_area=None, shape_bounds=None)


def _has_shape(boxes: Boxes) -> Flags:
    return boxes.is_rotated if boxes.mask is None else boxes.is_rotated | np.not_equal(boxes.mask, np.array(None))


def with_quads(boxes: Boxes) -> Boxes:
    quad = geometry.corners_of(boxes.xyxy)
    if boxes.corners is not None:
        quad[boxes.is_rotated] = boxes.corners[boxes.is_rotated]
    if boxes.mask is not None:
        for row in np.flatnonzero(~boxes.is_rotated).tolist():
            if (around := _quad_round(boxes.mask[row])) is not None:
                quad[row] = around
    bounds = geometry.bounds_of(quad)
    return replace(boxes, quad=quad, shape_area=geometry.quad_area(quad), shape_bounds=bounds)


def _quad_round(entry: object) -> Floats | None:
    """A mask's convex hull if that has four corners, or else the smallest rotated rectangle round it."""
    points = masks.edge_points(masks.segmentation(entry))
    hull = shapely.convex_hull(shapely.multipoints(points))
    if not shapely.area(hull) > 0:
        return None
    corners = shapely.get_coordinates(hull)
    return (corners if len(corners) == 5 else shapely.get_coordinates(shapely.oriented_envelope(hull)))[:4]
