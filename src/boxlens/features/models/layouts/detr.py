"""Exports of the DETR family, whose every query gives one box and which need no NMS."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Candidates
from boxlens.features.models.detector import names_in_order
from boxlens.features.models.layouts.layout import Graph, Layout, Outputs, best_classes, checked_scores, listed_boxes
from boxlens.features.models.preprocessing import IMAGENET, Preprocessing, Size

SIZE_INPUT, MASK_INPUT = "orig_target_sizes", "pixel_mask"
_COCO_SLOTS = 91
_BY_DEFAULT = Preprocessing((800, 1333), "edges", resample=Image.Resampling.BILINEAR, normalisation=IMAGENET)
_CONFIGS = "Put its config.json and preprocessor_config.json beside it."


@dataclass(frozen=True)
class _Queries:
    """Logits by class, and centres and sizes as fractions of the input."""

    logits: str
    boxes: str
    is_softmax: bool
    skips_last: bool
    """The last class stands for no object."""
    masks: str | None = None

    def decode(self, outputs: Outputs, size: Size, conf: float) -> Candidates:
        logits, end = outputs[self.logits][0], -1 if self.skips_last else None
        if self.is_softmax:
            powers = np.exp(logits - logits.max(axis=1, keepdims=True))
            rows, score, classes = best_classes((powers / powers.sum(axis=1, keepdims=True))[:, :end], conf)
        else:
            # Each class is judged alone, so one query can give a box under several. As many are kept as queries.
            scores = checked_scores(0.5 + 0.5 * np.tanh(logits[:, :end] / 2))
            best = np.flatnonzero((scores >= conf) & (scores > 0))
            best = best[np.argsort(-scores.flat[best], kind="stable")[: len(logits)]]
            (rows, classes), score = np.divmod(best, scores.shape[1]), scores.flat[best]
        xyxy = geometry.to_xyxy(outputs[self.boxes][0][rows], "cxcywh") * (size * 2)
        if not self.masks:
            return Candidates(xyxy, score, classes)
        masks = outputs[self.masks][0]
        return Candidates(xyxy, score, classes, mask_logits=lambda row: masks[rows[row]], crops_masks=False)

    def fits(self, outputs: Outputs) -> bool:
        logits, boxes = outputs[self.logits], outputs[self.boxes]
        return logits.ndim == 3 and boxes.shape == (*logits.shape[:2], 4) and bool((np.abs(boxes) <= 2).all())


def recognise(graph: Graph) -> Layout | None:
    if graph.channels != 3:
        return None
    if {"logits", "pred_boxes"} <= {*graph.outputs}:
        return _of_transformers(graph)
    if SIZE_INPUT in graph.inputs and {*graph.outputs} == {"labels", "boxes", "scores"}:
        preprocessing = Preprocessing(graph.size or (640, 640), "stretch", resample=Image.Resampling.BILINEAR)
        info = ModelInfo("RT-DETR or D-FINE", str(preprocessing), graph.given_names or graph.own_names())
        return Layout(info, preprocessing, _decode_listed)
    return _of_rf_detr(graph) if graph.size and {"dets", "labels"} <= {*graph.outputs} else None


def _decode_listed(outputs: Outputs, size: Size, conf: float) -> Candidates:
    xyxy = outputs["boxes"][0].astype(float)
    rows, score, classes = listed_boxes(xyxy, outputs["scores"][0], outputs["labels"][0], conf)
    return Candidates(xyxy[rows], score, classes)


def _of_rf_detr(graph: Graph) -> Layout | None:
    """MMDeploy's outputs have the same names, and other shapes."""
    assert graph.size
    preprocessing = Preprocessing(graph.size, "stretch", normalisation=IMAGENET)
    outputs = graph.probe(preprocessing)
    masks = "masks" if "masks" in outputs else None
    own_names, slots = graph.own_names() or _rf_detr_names(graph.metadata), outputs["labels"].shape[-1]
    # Fine-tuning leaves the last slot for no object, unless the metadata names it.
    queries = _Queries("labels", "dets", False, slots != _COCO_SLOTS and len(own_names) < slots, masks)
    names = graph.given_names or own_names
    info = ModelInfo("RF-DETR" + " with masks" * bool(masks), str(preprocessing), names, has_masks=bool(masks))
    return Layout(info, preprocessing, queries.decode) if queries.fits(outputs) else None


def _rf_detr_names(metadata: Mapping[str, str]) -> tuple[str, ...]:
    return names_in_order(json.loads(metadata.get("rfdetr_inference", "{}")).get("class_id_to_name"))


def _of_transformers(graph: Graph) -> Layout | None:
    config, settings = graph.config("config.json"), graph.config("preprocessor_config.json")
    preprocessing = _preprocessing(settings, graph.size)
    outputs, names = graph.probe(preprocessing), names_in_order(config.get("id2label")) or graph.own_names()
    queries = _Queries("logits", "pred_boxes", is_softmax=True, skips_last=True)
    if not queries.fits(outputs):
        return None
    logits, warnings = outputs["logits"][0], []
    width = logits.shape[1]
    if names and len(names) not in (width, width - 1):
        raise InputError(f"it scores {width} classes, but has names for {len(names)}. Is the config.json its own?")
    # On a blank picture, a class that stands for no object wins most queries.
    is_softmax = len(names) == width - 1 if names else np.mean(logits.argmax(axis=1) == width - 1) >= 0.5
    if not is_softmax and not (settings and names):
        raise InputError(
            "its outputs are logits and pred_boxes, without DETR's class for no object. Such models differ in how "
            f"they take a photo. {_CONFIGS}"
        )
    if not settings:
        warnings.append(f"it was taken for DETR, and is given photos as DETR is. To be sure: {_CONFIGS}")
    queries = replace(queries, is_softmax=bool(is_softmax), skips_last=bool(is_softmax))
    kind = f"Transformers' {config.get('model_type', 'detr')}, exported to ONNX"
    info = ModelInfo(kind, str(preprocessing), graph.given_names or names, warnings=tuple(warnings))
    return Layout(info, preprocessing, queries.decode)


def _preprocessing(settings: dict[str, Any], fixed_size: Size | None) -> Preprocessing:
    """From a preprocessor_config.json."""
    processor = str(settings.get("image_processor_type") or settings.get("feature_extractor_type"))
    is_rt_detr = processor.startswith("RTDetr")
    normalisation = (tuple(settings.get("image_mean", IMAGENET[0])), tuple(settings.get("image_std", IMAGENET[1])))
    preprocessing = replace(
        _BY_DEFAULT,
        resample=Image.Resampling(settings.get("resample", Image.Resampling.BILINEAR)),
        scale=settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1,
        normalisation=normalisation if settings.get("do_normalize", not is_rt_detr) else None,
    )
    size = settings.get("size") or ({"width": 640, "height": 640} if is_rt_detr else 800)
    if isinstance(size, int):
        size = {"shortest_edge": size, "longest_edge": settings.get("max_size") or 1333}
    if settings.get("pad_size") or not (size.get("width") or size.get("shortest_edge")):
        raise InputError("its preprocessor_config.json pads photos or sizes them in a way that boxlens does not.")
    if fixed_size or size.get("width"):
        return replace(preprocessing, fit="stretch", size=fixed_size or (size["width"], size["height"]))
    edges = size["shortest_edge"], size.get("longest_edge") or 1333
    return replace(preprocessing, size=edges, multiple=16 if processor.startswith("Yolos") else None)
