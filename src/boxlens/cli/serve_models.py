"""`boxlens app --model`: the models load before the server starts, and go through the photos while it serves."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from boxlens.app.server import launch
from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.cli.serve import ready_workspace
from boxlens.core.errors import InputError
from boxlens.core.settings import DEFAULTS
from boxlens.core.wording import number_of
from boxlens.features.models.finding import find_model
from boxlens.features.models.job import LOWEST_SCORE, MOST_MODELS, ModelJob, raw_options
from boxlens.features.models.prediction import class_names
from boxlens.features.models.process import ModelProcess
from boxlens.io.loading import open_run
from boxlens.io.photos import without_originals
from boxlens.io.sharing import shareable
from boxlens.io.source import NO_LABELS, NO_PREDICTIONS, AnnotationSource
from boxlens.io.workspace import Workspace, distinct_names, named_runs, settings_for_models


def start_models(given: Sequence[str], options: DataOptions) -> ModelJob:
    """Whatever can be refused before the first photo is refused here, in the terminal."""
    given, photos = list(dict.fromkeys(given)), without_originals(options.photos)
    if not photos:
        raise InputError("Name the photos to run the model on with --images PATH.")
    if len(given) > MOST_MODELS:
        raise InputError(f"At most {MOST_MODELS} models can run together.")
    if options.pred:
        options.read_runs(needs_labels=False)
    elif options.gt:
        open_run(options.gt_source, NO_PREDICTIONS, photos)
    models = [find_model(each, say) for each in given]
    if len({model.name for model in models}) < len(models):
        # Training calls every model best.onnx.
        names = distinct_names([os.path.abspath(each) for each in given])  # noqa: PTH100
        models = [replace(model, name=name) for model, name in zip(models, names, strict=True)]
    conf = options.settings.conf if "conf" in options.given_settings else LOWEST_SCORE
    run_options = raw_options(conf, () if options.pred else class_names(options.pred_names))
    with ExitStack() as started:
        processes = [started.enter_context(ModelProcess(model, run_options)) for model in models]
        for process in processes:
            say(f"{process.name}: {process.info}.")
        say(f"Running on {number_of(len(photos), 'photo')}. The app shows how far it is, and can stop it.")
        started.pop_all()
    return ModelJob(processes, photos, then=lambda job: _open(job, options))


def _open(job: ModelJob, options: DataOptions) -> None:
    problem = None if job.sources else job.problem or "The run was stopped before its first photo."
    if job.sources:
        try:
            preds = [*job.sources, *options.pred_sources]
            launch.current.workspace = _workspace(job, options.gt_source, preds, options.given_settings)
        except InputError as error:
            # The run may have taken an hour, and must not be lost.
            say(f"error: {error}")
            launch.current.workspace = _workspace(job, NO_LABELS, job.sources, {})
            problem = "Only the models' runs are open, since the other files or flags do not fit them. "
            problem += "The terminal says why. You can add files on the Data page."
    else:
        say(f"error: {problem}")
        problem = f"{problem} You see the samples instead."
    launch.current.job_problem = problem


def _workspace(
    job: ModelJob, gt: AnnotationSource, preds: Sequence[AnnotationSource], given_settings: Mapping[str, object]
) -> Workspace:
    runs = shareable([open_run(gt, pred, job.photos) for pred in preds])
    settings = replace(settings_for_models(runs, DEFAULTS).updated(**given_settings), labels=None)
    workspace = ready_workspace(Workspace(named_runs(runs)), settings)
    for warning in dict.fromkeys(warning for run in runs for warning in run.data.warnings):
        say(f"warning: {warning}")
    return workspace
