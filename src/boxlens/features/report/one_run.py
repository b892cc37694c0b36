"""The report's sections about one run."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from boxlens.core.arrays import argsort_desc
from boxlens.core.wording import number_of, ratio_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import COCO_NAMES, IOU_SWEEP, aps_by_threshold, class_aps, coco_summary
from boxlens.engine.metrics.breakdown import GROUP_COLUMNS, by_class, by_image, by_size, mean_ap
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.engine.metrics.error_costs import error_costs
from boxlens.engine.reasons import ERRORS, Findings
from boxlens.features.duplicates.clusters import KIND_NOUNS, ExtraBoxKind, find_clusters
from boxlens.features.duplicates.pictures import cluster_view
from boxlens.features.report.parts import Picture, Plot, Table, class_table
from boxlens.render.charts.errors import cost_bars, reason_bars
from boxlens.render.charts.scores import ap_against_iou, score_histogram
from boxlens.render.charts.thresholds import against_confidence, precision_recall
from boxlens.render.drawing.marks import marks, marks_on
from boxlens.render.drawing.pictures import Pictures, visible
from boxlens.render.sentences import SentenceWriter

_WORST_IMAGES = 8
_SENTENCES = 6
_CLUSTERS = 6
_EXTRAS = 4
_IMAGE_SIDE = 720
_CROP_SIZE = (400, 260)


def run_sections(run: Evaluation) -> dict[str, Any]:
    """Without labels nothing is right or wrong, and only the duplicates are left."""
    return {"settings": str(run.settings), **_duplicates(run), **(_judged(run) if len(run.data.gt) else {})}


def _judged(run: Evaluation) -> dict[str, Any]:
    counts, ap, coco = count(run), mean_ap(class_aps(run)), coco_summary(run)
    numbers = {"Correct (TP)": counts.tp, "Wrong (FP)": counts.fp, "Missed (FN)": counts.fn, "Ignored": counts.ignored}
    ratios = {"Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1, "mAP": ap}
    classes = sorted(by_class(run), key=lambda group: -group.counts.tp - group.counts.fn)
    reasons = np.concatenate([run.pred.reason, run.gt.reason])
    points, bins = curve(run), score_bins(run)
    aps = [mean_ap(row, None) for row in aps_by_threshold(run)]
    return {
        "headline": {name: f"{number:,}" for name, number in numbers.items()}
        | {name: ratio_text(value) for name, value in ratios.items()},
        "coco": {COCO_NAMES[key]: ratio_text(value) for key, value in coco.items()},
        "curves": [
            Plot("Precision against recall", precision_recall({"All classes": points}, counts)),
            Plot("Precision, recall and F1 against confidence", against_confidence(points, run.conf, counts)),
            Plot("AP against the IoU threshold", ap_against_iou(IOU_SWEEP, aps, run.iou, ap)),
            Plot("Scores of correct and wrong predictions", score_histogram(bins, run.conf)),
        ],
        "errors": [
            Plot("Errors by reason, at this confidence", reason_bars([int((reasons == r).sum()) for r in ERRORS])),
            Plot("What fixing each kind alone would gain", cost_bars(error_costs(run))),
        ],
        "sizes": Table(("Size", *GROUP_COLUMNS), [group.cells for group in by_size(run)]),
        "classes": class_table(("Class", *GROUP_COLUMNS), [group.cells for group in classes]),
        "worst": list(_worst_images(run)),
    }


def _duplicates(run: Evaluation) -> dict[str, Any]:
    clusters, noun = find_clusters(run), "object" if len(run.data.gt) else "cluster"
    if not len(clusters):
        return {"duplicates": f"No {noun} has more than one box at these thresholds.", "piles": []}
    bounds, pictures = clusters.bounds, []
    for start, stop in pairwise(bounds[: _CLUSTERS + 1]):
        view = cluster_view(run, clusters[start:stop], _CROP_SIZE, _EXTRAS)
        header, *rows = ([cell.replace("IoU: ", "vs ") for cell in row[1:]] for row in view.rows)
        pictures.append(Picture(view.picture, view.title, table=Table(header, rows)))
    kinds = (
        number_of(amount, *KIND_NOUNS[kind]) for kind in ExtraBoxKind if (amount := int((clusters.kind == kind).sum()))
    )
    total = f"{number_of(len(clusters), 'extra box', 'extra boxes')} on {number_of(len(bounds) - 1, noun)}"
    return {"duplicates": f"{total}: {', '.join(kinds)}.", "piles": pictures}


def _worst_images(run: Evaluation) -> Iterator[Picture]:
    pictures, (order, counts) = run.evaluator.cached(Pictures), by_image(run)
    for image in order[:_WORST_IMAGES].tolist():
        tp, fp, fn, _ = counts[image].tolist()
        if fp + fn:
            drawn = pictures.whole(image, visible(marks_on(run, image)), _IMAGE_SIDE)
            damage = pictures.damage(image, _IMAGE_SIDE)
            title = f"{run.data.images.name[image]} · TP {tp:,} · FP {fp:,} · FN {fn:,}"
            yield Picture(drawn, title, [*([damage] if damage else []), *_sentences(run, image)])


def _sentences(run: Evaluation, image: int) -> Iterator[str]:
    """The most confident false positives and the largest misses, half of each where there are enough."""
    data = run.data
    wrong, missed = (
        found[np.isin(found.reason, ERRORS)] for found in (run.pred[data.pred.span(image)], run.gt[data.gt.span(image)])
    )
    fp = wrong[argsort_desc(data.pred.score[wrong.box])[: max(_SENTENCES // 2, _SENTENCES - len(missed))]]
    told = Findings.joined(fp, missed[argsort_desc(data.gt.area[missed.box])[: _SENTENCES - len(fp)]])
    for mark, sentence in zip(marks(data, told), SentenceWriter(run).sentences(told), strict=True):
        yield f"{mark.id}. {sentence}"
    if untold := len(wrong) + len(missed) - len(told):
        yield f"And {number_of(untold, 'more error')}."
