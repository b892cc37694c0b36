"""The report's sections about one run."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from boxlens.core.arrays import argsort_desc
from boxlens.core.wording import number_of, ratio_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import (
    class_aps,
)
from boxlens.engine.metrics.breakdown import GROUP_COLUMNS, by_class, by_image, by_size, mean_ap
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.official import official_figures
from boxlens.engine.reasons import ERRORS, Findings
from boxlens.features.duplicates.clusters import KIND_NOUNS, ExtraBoxKind, find_clusters
from boxlens.features.duplicates.pictures import cluster_view
from boxlens.features.figures import run_figures
from boxlens.features.predictions import COLUMNS, all_scores, busiest_images, predicted_classes
from boxlens.features.report.parts import ReportPicture, ReportPlot, ReportTable, class_table
from boxlens.features.slices.weak import weak_slices
from boxlens.render.charts.scores import unjudged_scores
from boxlens.render.drawing.marks import image_marks, marks, marks_on
from boxlens.render.drawing.pictures import Pictures, visible
from boxlens.render.sentences import SentenceWriter

_WORST_IMAGES = 8
_SENTENCES = 6
_CLUSTERS = 6
_EXTRAS = 4
_IMAGE_SIDE = 720
_CROP_SIZE = (400, 260)
_CURVES = {
    "precision_recall": "Precision against recall",
    "confidence": "Precision, recall and F1 against confidence",
    "ap_by_iou": "AP against the IoU threshold",
    "scores": "Scores of correct and wrong predictions",
}


def run_sections(evaluation: Evaluation) -> dict[str, Any]:
    """The template's context for one run. Without labels there are no verdicts, only counts and scores."""
    return {
        "settings": evaluation.caption,
        **_duplicates(evaluation),
        **(_judged(evaluation) if evaluation.data.has_labels else _unjudged(evaluation)),
    }


def _judged(evaluation: Evaluation) -> dict[str, Any]:
    counts, ap = count(evaluation), mean_ap(class_aps(evaluation))
    numbers = {"Correct (TP)": counts.tp, "Wrong (FP)": counts.fp, "Missed (FN)": counts.fn, "Ignored": counts.ignored}
    ratios = {"Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1, "mAP": ap}
    classes = sorted(by_class(evaluation), key=lambda group: -group.counts.tp - group.counts.fn)
    figures = run_figures(evaluation)
    chosen, weak = evaluation.data.slice, weak_slices(evaluation)
    lacking = ["Wrong (FP)", "Ignored"] * (not chosen.has_precision) + ["Missed (FN)"] * (not chosen.has_recall)
    return {
        "slice_note": chosen.note,
        "weak": [weak.summary, *(each.sentence for each in weak.slices)] if weak.tried else [],
        "headline": {name: f"{number:,}" for name, number in numbers.items() if name not in lacking}
        | {name: ratio_text(value) for name, value in ratios.items()},
        **_official(evaluation),
        "curves": [ReportPlot(title, figures[name]()) for name, title in _CURVES.items()],
        "errors": [
            ReportPlot("Errors by reason, at this confidence", figures["errors"]()),
            *(
                [ReportPlot("What fixing each kind alone would gain", figures["error_costs"]())]
                if ap is not None
                else []
            ),
        ],
        "sizes": ReportTable(("Size", *GROUP_COLUMNS), [group.cells for group in by_size(evaluation)]),
        "classes": class_table(("Class", *GROUP_COLUMNS), [group.cells for group in classes]),
        "worst": list(_worst_images(evaluation)),
    }


def _official(evaluation: Evaluation) -> dict[str, Any]:
    if not (official := official_figures(evaluation)):
        return {"official": {}, "official_notes": [], "official_classes": None}
    rows = [(name, *map(ratio_text, figures.values())) for name, figures in official.by_class.items()]
    return {
        "official": {official.titles[key]: ratio_text(value) for key, value in official.values.items()},
        "official_notes": [f"The second row holds {official.tool.heading}. {official.tool.about}", *official.notes],
        "official_classes": class_table((official.tool.title, *official.titles.values()), rows) if rows else None,
    }


def _unjudged(evaluation: Evaluation) -> dict[str, Any]:
    data, classes, (order, amounts) = evaluation.data, predicted_classes(evaluation), busiest_images(evaluation)
    totals = {"Predictions": int(amounts.sum()), "Classes": len(classes), "Images with any": int((amounts > 0).sum())}
    histogram = unjudged_scores(all_scores(evaluation), evaluation.evaluator.score_range(), evaluation.conf)
    pictures = evaluation.evaluator.cached(Pictures)
    return {
        "totals": {name: f"{number:,}" for name, number in totals.items()},
        "classes": class_table(COLUMNS, [each.cells for each in classes]),
        "scores": [ReportPlot("Scores, and the confidence threshold", histogram)] * data.has_scores,
        "busiest": [
            ReportPicture(
                pictures.whole(image, visible(image_marks(evaluation, image)), _IMAGE_SIDE),
                f"{data.images.name[image]} · {number_of(amounts.item(image), 'prediction')}",
                [damage] if (damage := pictures.damage(image, _IMAGE_SIDE)) else [],
            )
            for image in order[:_WORST_IMAGES].tolist()
            if amounts[image]
        ],
    }


def _duplicates(evaluation: Evaluation) -> dict[str, Any]:
    clusters, noun = find_clusters(evaluation), "object" if len(evaluation.data.gt) else "cluster"
    if not len(clusters):
        return {"duplicates": f"No {noun} has more than one box at these thresholds.", "piles": []}
    bounds, pictures = clusters.bounds, []
    for start, stop in pairwise(bounds[: _CLUSTERS + 1]):
        view = cluster_view(evaluation, clusters[start:stop], _CROP_SIZE, _EXTRAS)
        header, *rows = ([cell.replace("IoU: ", "vs ") for cell in row[1:]] for row in view.rows)
        pictures.append(ReportPicture(view.picture, view.title, table=ReportTable(header, rows)))
    kinds = (
        number_of(amount, *KIND_NOUNS[kind]) for kind in ExtraBoxKind if (amount := int((clusters.kind == kind).sum()))
    )
    total = f"{number_of(len(clusters), 'extra box', 'extra boxes')} on {number_of(len(bounds) - 1, noun)}"
    return {"duplicates": f"{total}: {', '.join(kinds)}.", "piles": pictures}


def _worst_images(evaluation: Evaluation) -> Iterator[ReportPicture]:
    pictures, (order, counts) = evaluation.evaluator.cached(Pictures), by_image(evaluation)
    for image in order[:_WORST_IMAGES].tolist():
        tp, fp, fn, _ = counts[image].tolist()
        if fp + fn:
            explained, remaining = _explained(evaluation, image)
            subjects = list(marks(evaluation.data, explained))
            named = [*(mark.id for mark in subjects), *(box_id for mark in subjects for box_id in mark.related)]
            drawn = pictures.whole(image, visible(marks_on(evaluation, image)), _IMAGE_SIDE, named=named)
            sentences = zip(subjects, SentenceWriter(evaluation).sentences(explained), strict=True)
            lines = [f"{mark.id}. {sentence}" for mark, sentence in sentences]
            lines += [f"And {number_of(remaining, 'more error')}."] * bool(remaining)
            damage = pictures.damage(image, _IMAGE_SIDE)
            title = f"{evaluation.data.images.name[image]} · TP {tp:,} · FP {fp:,} · FN {fn:,}"
            yield ReportPicture(drawn, title, [*([damage] if damage else []), *lines])


def _explained(evaluation: Evaluation, image: int) -> tuple[Findings, int]:
    """The most confident false positives and the largest misses, about half of each, and how many errors remain."""
    data = evaluation.data
    wrong, missed = (
        findings[np.isin(findings.reason, ERRORS)]
        for findings in (evaluation.pred[data.pred.span(image)], evaluation.gt[data.gt.span(image)])
    )
    fp = wrong[argsort_desc(data.pred.score[wrong.box])[: max(_SENTENCES // 2, _SENTENCES - len(missed))]]
    explained = Findings.joined(fp, missed[argsort_desc(data.gt.area[missed.box])[: _SENTENCES - len(fp)]])
    return explained, len(wrong) + len(missed) - len(explained)
