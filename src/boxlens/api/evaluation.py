"""Loading data, and evaluating it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from boxlens.api.opened import Loaded, Opened, require_same_labels
from boxlens.api.result import Result, result_of
from boxlens.core.class_settings import NO_CLASS
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import Convention
from boxlens.core.settings import CLASS_SETTINGS, CORRECTED, DEFAULTS
from boxlens.engine.classes import checked_settings, require_comparable_classes
from boxlens.engine.evaluator import Evaluator
from boxlens.io.loading import Names, PathLike, open_run, photos_for, source_from, with_metadata_at
from boxlens.io.source import NO_LABELS

_evaluators: WeakKeyDictionary[Dataset, Evaluator] = WeakKeyDictionary()
_loaded: WeakKeyDictionary[Dataset, Loaded] = WeakKeyDictionary()


def load(
    gt: object,
    pred: object,
    images: PathLike | None = None,
    *,
    metadata: PathLike | None = None,
    gt_format: str | None = None,
    gt_box: Convention | None = None,
    gt_names: Names | None = None,
    gt_columns: str | None = None,
    gt_fix: str | Iterable[str] = (),
    pred_format: str | None = None,
    pred_box: Convention | None = None,
    pred_names: Names | None = None,
    pred_columns: str | None = None,
    pred_fix: str | Iterable[str] = (),
    class_map: Mapping[Any, Any] | Iterable[str] | str = (),
    classes: Iterable[str | int] | str = (),
    data_dir: PathLike | None = None,
    strict: bool = False,
) -> Dataset:
    """Reads labels and predictions, and pairs their images and classes.

    Args:
        gt, pred: A file, a folder or a zip; or boxes in memory, as `(N, 4)` corners with their classes and scores.
            With `gt=None` there are no labels, and no box is right or wrong.
        images: A folder or a zip of photos.
        metadata: A CSV file with further fields of the images, as for `--metadata`.
        gt_format, gt_box, gt_names, gt_columns, gt_fix: As the `--gt-` flags; and likewise for `pred`.
        class_map, classes: As for `evaluate`, which then applies each unless it is given its own.
        data_dir: Where the app keeps its corrections, for `evaluate(labels="corrected")`.
        strict: Raise `InputError` in place of any warning about the data.

    Returns:
        The data set. What looks wrong but can be read is in its `warnings`.

    Raises:
        InputError: A file or an option cannot be used.
    """
    settings = DEFAULTS.updated(class_map=class_map, classes=classes)
    labels = NO_LABELS if gt is None else source_from("gt", gt, gt_format, gt_box, gt_names, gt_columns, gt_fix)
    gt_source = with_metadata_at(labels, metadata)
    pred_source = source_from("pred", pred, pred_format, pred_box, pred_names, pred_columns, pred_fix)
    run = open_run(gt_source, pred_source, photos_for(gt, gt_source, images))
    if settings == DEFAULTS:
        # Boxes without a class are whole as they are, and may still get their class map in `evaluate`.
        if NO_CLASS not in run.data.classes:
            require_comparable_classes((), [run.data])
    else:
        settings = checked_settings(settings, [run.data])
    # A copy that shares the arrays. If the entry held its own key, it would never be freed.
    data = copy(run.data if settings == DEFAULTS else run.evaluator.with_classes(settings).data)
    if strict and data.warnings:
        raise InputError(f"strict allows no warning about the data. {' '.join(data.warnings)}")
    named = {gt_source: _path(gt) or _path(metadata), pred_source: _path(pred)}
    paths = {source: path for source, path in named.items() if path}
    _evaluators[data], _loaded[data] = run.evaluator, Loaded(run, settings, _path(data_dir), paths, _path(images))
    return data


def _path(given: object) -> Path | None:
    return Path(given).absolute() if isinstance(given, str | os.PathLike) else None


def evaluate(
    data: Dataset,
    iou: float = DEFAULTS.iou,
    conf: float | None = None,
    *,
    protocol: str | None = None,
    rule: str | None = None,
    **settings: object,
) -> Result:
    """Matches predictions to objects. Overlaps are kept while `data` lives, so other thresholds are cheap.

    Args:
        data: What `load` returned.
        iou: A prediction may take an object if their IoU is `>= iou`.
        conf: A prediction counts if its score is `>= conf`. By default, all do.
        protocol, rule: How to match and average, as the flags of those names. By default "lvis" for labels with
            LVIS's lists of classes, and else "coco".
        settings: Any other flag that shapes a result, such as `labels="corrected"`, `nms="greedy_0.5"`,
            `class_map={"tv": "monitor"}`, `classes=["person", "car"]` or `where=["light=night", "area<1000"]`.

    Returns:
        The counts, the metrics and each box's verdict.

    Raises:
        InputError: A setting cannot be used.
    """
    opened = open_together([data], {"iou": iou, "conf": conf, "protocol": protocol, "rule": rule, **settings})
    return result_of(opened.evaluators[0].evaluate(opened.settings), opened)


def open_together(datasets: Sequence[Dataset], given: Mapping[str, object]) -> Opened:
    """Checks the keywords that a person gave against the data sets, and applies corrections if those are asked for."""
    for data in datasets:
        if not isinstance(data, Dataset):
            raise InputError(f"Expected what boxlens.load returns; found {type(data).__name__}.")
        if data not in _evaluators:
            # It gets a copy that shares the arrays. Holding `data` itself would keep this entry alive for ever.
            _evaluators[data] = Evaluator(copy(data))
    loaded, evaluators = [_loaded.get(data) for data in datasets], [_evaluators[data] for data in datasets]
    for other in evaluators[1:]:
        require_same_labels(evaluators[0].data, other.data)
    first, *others = ((each.settings if each else DEFAULTS).updated(**given) for each in loaded)
    for name in CLASS_SETTINGS:
        if any(getattr(each, name) != getattr(first, name) for each in others):
            raise InputError(f"The data sets were loaded with different {name}. Name here the one for all of them.")
    opened = Opened(evaluators, first, loaded)
    if first.labels == CORRECTED and all(loaded):
        from boxlens.features.review.corrections import stored_corrections  # Slow to load.

        evaluators = stored_corrections(opened.runs, first, opened.loaded[0].data_dir)
    return Opened(evaluators, checked_settings(first, [each.data for each in evaluators]), loaded)
