"""A model's predictions, as labels for annotators to start from."""

from dataclasses import replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.notices import AS_WRITTEN
from boxlens.core.settings import Settings
from boxlens.io.loading import Run, open_run
from boxlens.io.writers.labels import Labels


def pre_annotations(run: Run, settings: Settings, model: str) -> Labels:
    """The predictions that `settings` count. The run's labels, if any, give the names of images and classes."""
    if len(run.data.images) < len(run.image_names):
        # Images that nobody has labelled are not judged, yet they need pre-annotations most.
        gt = replace(run.gt, fixes=(AS_WRITTEN,), all_images=True)
        pred = replace(run.pred, fixes=tuple(fix for fix in run.pred.fixes if fix != "drop-unpaired"))
        run = open_run(gt, pred, run.photos)
    evaluation = run.evaluator.evaluate(settings)
    data = evaluation.data
    if field := data.slice.of_labels_alone:
        raise InputError(f"Only labels have {field}, so this slice holds no prediction to write.")
    whole = Labels(
        data.pred, tuple(data.images), data.classes, run.class_list, run.gt, run.gt_raw, model, data.has_scores
    )
    images = np.ones(len(data.images), bool) if data.images.outside is None else ~data.images.outside
    return whole.part(evaluation.counted & data.pred.inside, images)
