"""Exports of the YOLO family, and Ultralytics' RT-DETR: one table of boxes, and for masks their prototypes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Candidates
from boxlens.features.models.layouts.layout import (
    Graph,
    Layout,
    Outputs,
    UnexpectedValuesError,
    best_classes,
    listed_boxes,
)
from boxlens.features.models.preprocessing import Preprocessing, Size, Tensor

_TASKS = {"detect": "", "segment": " with masks", "obb": " with rotated boxes", "pose": ", without its keypoints"}
_STRIDES = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
_MOST_FINAL_BOXES = 1000


@dataclass(frozen=True)
class _Head:
    """A box is four numbers, then its scores or its score and class, then `extras` for a mask, an angle or a pose."""

    title: str
    scores: Literal["by class", "objectness", "objectness alone", "listed", "listed after batch"]
    nms_iou: float | None = None
    has_nms: bool = False
    is_transposed: bool = False
    """A box is a column of the table."""
    in_fractions: bool = False
    task: str = "detect"
    extras: int = 0

    def decode(self, outputs: Outputs, size: Size, conf: float) -> Candidates:
        table, prototypes = _table_and_prototypes(outputs)
        table = table.T if self.is_transposed else table
        if self.scores == "listed after batch":
            table = table[table[:, 0] == 0][:, [1, 2, 3, 4, 6, 5]]
        end = table.shape[1] - self.extras
        is_listed = self.scores.startswith("listed")
        has_corners = is_listed and self.task != "obb" and not self.in_fractions
        xyxy = geometry.to_xyxy(table[:, :4], "xyxy" if has_corners else "cxcywh")
        if is_listed:
            rows, score, classes = listed_boxes(xyxy, table[:, 4], table[:, 5], conf)
        else:
            scores = table[:, 4 : 5 if self.scores == "objectness alone" else end]
            scores = scores[:, 1:] * scores[:, :1] if self.scores == "objectness" else scores
            rows, score, classes = best_classes(scores, conf)
        xyxy, extras = xyxy[rows] * (size * 2 if self.in_fractions else 1), table[rows, end:]
        if len(rows) and not self.in_fractions and np.abs(xyxy).max() <= 2:
            raise UnexpectedValuesError("boxes in fractions where pixels belong")
        return Candidates(
            xyxy,
            score,
            classes,
            extras[:, 0].astype(float) if self.task == "obb" else None,
            None if prototypes is None else lambda row: np.tensordot(extras[row], prototypes, 1),
        )


def _table_and_prototypes(outputs: Outputs) -> tuple[Tensor, Tensor | None]:
    """Old YOLOv5 exports also give each level's grid, which has five dimensions."""
    first, *others = outputs.values()
    return first if first.ndim == 2 else first[0], next((each[0] for each in others if each.ndim == 4), None)


def recognise(graph: Graph) -> Layout | None:
    task = graph.stated("task")
    if len(graph.inputs) > 1:
        return None
    if task and task not in _TASKS:
        raise InputError(f"its task is {task}; expected {', '.join(_TASKS)}.")
    stated_size = graph.stated("imgsz") or 640
    height, width = (stated_size, stated_size) if isinstance(stated_size, int) else stated_size
    preprocessing = Preprocessing(
        graph.size or (width, height),
        "letterbox",
        multiple=None if graph.size else graph.stated("stride") or 32,
        is_grey=graph.channels == 1,
    )
    outputs, names = graph.probe(preprocessing), graph.given_names or graph.own_names()
    ranks = [each.ndim for each in outputs.values() if each.ndim != 5]
    if ranks not in ([2], [3], [3, 4]):
        return None
    table, prototypes = _table_and_prototypes(outputs)
    if prototypes is not None:
        task, extras = "segment", len(prototypes)
    elif task == "segment":
        return None
    else:
        extras = 1 if task == "obb" else int(np.prod(graph.stated("kpt_shape"))) if task == "pose" else 0
    if ranks == [2]:
        # The place in the batch and the class are whole numbers, which a classifier's seven scores are not.
        is_yolov7 = table.shape[1] == 7 and not (table[:, [0, 5]] % 1).any()
        head = _Head("YOLOv7 with NMS built in", "listed after batch", has_nms=True) if is_yolov7 else None
    else:
        head = _head(graph, table, extras, len(graph.own_names() or names), preprocessing.placement((1, 1)).canvas)
    if not head:
        return None
    head = replace(head, task=task or "detect", extras=extras)
    if head.in_fractions:
        preprocessing = replace(preprocessing, fit="stretch", multiple=None)
    kind = head.title + _TASKS[head.task]
    unsure = f"it does not say what made it, and was taken for {kind} from the shape of its outputs."
    info = ModelInfo(
        kind,
        str(preprocessing),
        names,
        head.nms_iou,
        head.has_nms,
        is_rotated=task == "obb",
        has_masks=task == "segment",
        warnings=() if graph.own_names() else (unsure,),
    )
    return Layout(info, preprocessing, head.decode)


def _head(graph: Graph, table: Tensor, extras: int, classes: int, size: Size) -> _Head | None:
    """The number of classes, if it is known, and else that of the grid's cells, must fit the table's shape."""
    rows, columns = table.shape
    cells = {sum((size[0] // stride) * (size[1] // stride) for stride in strides) for strides in _STRIDES}
    is_ultralytics, arguments = "task" in graph.metadata, graph.stated("args")
    has_nms = isinstance(arguments, dict) and arguments.get("nms") is True
    is_listed = columns == 6 + extras and not (table[:, 5] % 1).any()
    # Exports from before the key "head" show it only by their boxes, which are fractions.
    is_in_fractions = columns > 4 and table[:, :4].any() and np.abs(table[:, :4]).max() <= 1
    if graph.stated("head") == "RTDETRDecoder" or (is_ultralytics and not graph.stated("head") and is_in_fractions):
        scores: Literal["listed", "by class"] = "listed" if is_listed else "by class"
        return _Head("RT-DETR", scores, in_fractions=True) if is_listed or columns == 4 + classes else None
    if is_listed and (has_nms or graph.stated("end2end") is True):
        is_built_in = has_nms and graph.stated("end2end") is not True
        return _Head("YOLO with NMS built in" if is_built_in else "NMS-free YOLO", "listed", has_nms=is_built_in)
    if rows == 4 + classes + extras if classes else columns in cells and 4 + extras < rows < columns:
        return _Head("YOLOv8 or a successor", "by class", 0.7, is_transposed=True)
    has_three_anchors = rows % 3 == 0 and rows // 3 in cells
    # With one anchor a cell it is YOLOX or YOLOv6, which look alike and differ in both their input and their boxes.
    if not is_ultralytics and (has_three_anchors or (classes and rows not in cells)):
        fits = columns == 5 + classes + extras if classes else columns > 5 + extras
        if fits and (has_three_anchors or "stride" in graph.metadata or not is_listed):
            if "stride" in graph.metadata:
                return _Head("YOLOv5", "objectness", 0.45)
            # With one class, YOLOv7 leaves the class's score untrained at 0.5, and YOLOv5 at 1.
            return _Head("YOLOv5 or YOLOv7", "objectness alone" if columns == 6 + extras else "objectness", 0.45)
    return _Head("NMS-free YOLO", "listed") if is_listed and rows <= _MOST_FINAL_BOXES else None
