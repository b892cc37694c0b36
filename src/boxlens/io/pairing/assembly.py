"""Two sheets with paired images become one data set."""

from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import ClassFacts, Dataset, names_of
from boxlens.core.errors import InputError
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.fixes import parse_fixes
from boxlens.io.limits import MAX_CLASSES, MAX_IMAGES, check_box_count, check_count
from boxlens.io.pairing.classes import pair_classes
from boxlens.io.pairing.coverage import judged_images
from boxlens.io.pairing.images import PairedImages
from boxlens.io.pairing.lvis import with_listed_classes
from boxlens.io.pairing.pixels import (
    in_fractions,
    needs_size,
    pixel_areas,
    pixel_boxes,
    pixel_corners,
    pixel_masks,
    with_score_moved,
)
from boxlens.io.pairing.repeats import appended_rows, repeats
from boxlens.io.pairing.rotated import with_sound_corners
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource

MAX_BOXES_AN_IMAGE = 100_000
MAX_COORDINATE = 1e9
NOMINAL_SIDE = 1000.0
_ULTRALYTICS_FORMATS = ("yolo", "yolov5", "ultralytics", "ultralytics-obb", "ultralytics-ndjson")


def assemble(paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource) -> Dataset:
    for raw, source in ((paired.gt, gt_source), (paired.pred, pred_source)):
        check_box_count(source.shown, len(raw), source.role)
        check_count(source.shown, len(raw.images), MAX_IMAGES, "images")
        check_count(source.shown, max(len(raw.classes), len(raw.names)), MAX_CLASSES, "classes")
    classes = pair_classes(paired.gt, paired.pred, gt_source, pred_source)
    notices = [*paired.gt.notices, *paired.pred.notices, *paired.notices, *classes.notices]
    paired = _with_sizes(paired, gt_source, pred_source, notices)
    gt = _boxes(paired.gt, gt_source, classes.gt_class_index, paired, notices)
    pred = _boxes(paired.pred, pred_source, classes.pred_class_index, paired, notices)
    predicted, dropped = names_of(pred, classes.classes), frozenset[str]()
    if "drop-unlabelled" in pred_source.fixes:
        pred, dropped = pred[np.isin(pred.class_index, gt.class_index)], predicted - names_of(gt, classes.classes)
    data = Dataset(
        gt,
        pred,
        paired.images,
        classes.classes,
        tuple(notices),
        labels_given=gt_source.is_given,
        has_scores=paired.pred.has_scores or not len(pred),
        scores_were_percent="percent" in pred_source.fixes,
        from_ultralytics=_is_ultralytics_run(paired.gt, paired.pred),
        class_facts=ClassFacts(
            predicted, classes.declared, classes.respelled, dropped, pred_source.as_labels, classes.question
        ),
    )
    data = with_listed_classes(data, paired.gt)
    shown = judged_images(paired, gt_source, pred_source)
    return data if shown.all() else data.on_images(np.flatnonzero(shown))


def _is_ultralytics_run(gt: RawAnnotations, pred: RawAnnotations) -> bool:
    """Its own formats; or its predictions.json, which is COCO's results with file names or against YOLO's labels."""
    if pred.format == "coco":
        return pred.has_scores and (gt.format in _ULTRALYTICS_FORMATS or all(ref.id is None for ref in pred.images))
    return pred.has_scores and pred.format in _ULTRALYTICS_FORMATS


def _with_sizes(
    paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource, notices: list[Notice]
) -> PairedImages:
    """IoU does not change with scale, so an image that has only fractions can do without its true size."""
    unknown = np.isnan(paired.images.size[:, 0]) & judged_images(paired, gt_source, pred_source)
    sources = [(paired.gt, gt_source), (paired.pred, pred_source)]
    all_fractions = all(in_fractions(raw, parse_fixes(source.fixes)) or not len(raw) for raw, source in sources)
    lacking = np.zeros_like(unknown)
    for raw, source in sources:
        if not needs_size(raw, parse_fixes(source.fixes)):
            continue
        lacking[raw.image[unknown[raw.image]]] = True
        if lacking.any() and not all_fractions:
            names = [paired.images.name[index] for index in np.flatnonzero(lacking)]
            causes = "".join(f" {notice.text}" for notice in paired.notices)
            raise InputError(
                f"{source.shown}: its boxes are relative to the image, but no file gives the size of {listed(names)}. "
                f"Add the photos (--images).{causes}"
            )
    if not lacking.any():
        return paired
    notices.append(
        Notice(
            f"No size is known for {number_of(int(lacking.sum()), 'image')}. Matching is unaffected, but there are no "
            f"figures by size, and pixels assume {NOMINAL_SIDE:g}×{NOMINAL_SIDE:g}. Add the photos."
        )
    )
    sizes = np.where(lacking[:, None], NOMINAL_SIDE, paired.images.size)
    return replace(paired, images=replace(paired.images, size=sizes, size_is_assumed=lacking))


def _boxes(
    raw: RawAnnotations, source: AnnotationSource, class_index_of: Ints, paired: PairedImages, notices: list[Notice]
) -> Boxes:
    fixes = parse_fixes(source.fixes)
    if "drop-appended" in fixes:
        raw = raw[~appended_rows(raw)]
    raw = _usable(with_score_moved(raw, fixes), source, notices)
    crowd = raw.crowd & ("crowds-as-objects" not in fixes)
    ignore = None if raw.ignore is None or not raw.ignore.any() or source.is_as_written else raw.ignore & ~crowd
    per_image = np.bincount(raw.image, minlength=1)
    if per_image.max() > MAX_BOXES_AN_IMAGE:
        name = paired.images.name[per_image.argmax()]
        raise InputError(f"{source.shown}: {name} has more than the limit of {MAX_BOXES_AN_IMAGE:,} boxes an image.")
    # A box that was measured on its mask has no notation to get wrong.
    convention = raw.convention if raw.masks_only else source.box or raw.convention
    xyxy, area = pixel_boxes(raw, convention, paired.images, fixes)
    score: Floats = raw.score if raw.has_scores and source.role == "pred" else np.ones(len(raw))
    size_area = pixel_areas(raw, paired.images, fixes)
    boxes = Boxes(
        xyxy,
        raw.image,
        class_index_of[raw.class_index],
        np.round(score / 100, 12) if "percent" in fixes else score,
        crowd if ignore is None else crowd | ignore,
        raw.difficult,
        area,
        np.where(size_area >= 0, size_area, area),
        raw.row,
        corners=pixel_corners(raw, paired.images, fixes),
        mask=pixel_masks(raw, paired.images, fixes),
        masks_only=raw.masks_only,
        sizes_stated=raw.sizes_stated,
        track=raw.track,
        ignore=ignore,
        ignored_crowd=None if ignore is None or raw.ignore is None else raw.ignore & crowd,
        fields=raw.fields,
    )
    if boxes.corners is not None:
        boxes = with_sound_corners(boxes, raw, source, paired.images, notices)
    if (np.diff(boxes.image) < 0).any():
        boxes = boxes[np.argsort(boxes.image, kind="stable")]
    if "drop-empty" in fixes:
        boxes = boxes[boxes.area > 0]
    return boxes[~repeats(boxes)] if "drop-repeats" in fixes else boxes


def _usable(raw: RawAnnotations, source: AnnotationSource, notices: list[Notice]) -> RawAnnotations:
    broken = ~np.logical_and.reduce([np.abs(column) < MAX_COORDINATE for column in raw.numbers.T])
    if source.role == "pred" and raw.has_scores:
        broken |= ~(np.abs(raw.score) < MAX_COORDINATE)
    elif source.role == "pred" and len(raw) and not source.as_labels:
        text = f"{source.shown}: the predictions have no scores. Each counts as 1, and there is no AP."
        notices.append(Notice(f"{text} If they are a second set of labels, the app's Review page compares the two."))
    if not broken.any():
        return raw
    notices.append(
        Notice(
            f"Left out {number_of(int(broken.sum()), 'box', 'boxes')} of the {source.noun} with a missing, NaN or "
            f"infinite coordinate or score, the first at {raw.place(int(raw.row[broken][0]))}.",
            unreadable=True,
        )
    )
    return raw[~broken]
