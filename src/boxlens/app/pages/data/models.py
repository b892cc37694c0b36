"""Models among the files that were brought, and the button that runs them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.server.visitors import current_visitor
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.model_job import OwnJob, show_inputs
from boxlens.app.widgets.open_data import Failure, Request, as_opened, forget_failure, keep_failure
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.features.models.finding import require_extra
from boxlens.features.models.job import MOST_MODELS, ModelJob, jobs_running, raw_options
from boxlens.features.models.process import ModelProcess
from boxlens.io.model_files import ModelFiles
from boxlens.io.photos import without_originals
from boxlens.io.source import NO_PREDICTIONS
from boxlens.io.uploads.upload_set import UploadSet

_PICTURE_WIDTH = 190


def may_run_models() -> bool:
    return is_owner() or launch.current.visitors_may_run_models


def offer_models(upload_set: UploadSet, brought: Request) -> None:
    """`brought` has the other files. Without photos among them, the models join the open data."""
    models = upload_set.models
    if not may_run_models():
        st.warning(
            "A model is a program, so only the person who started boxlens may run one. If that is you, open the "
            "address that boxlens printed when it started. To let everybody, start it with --allow-visitor-models.",
            icon=":material/lock:",
        )
        return
    if len(models) > 1:
        names = [model.name for model in models]
        chosen = st.multiselect("Models to run", names, names[:2], max_selections=MOST_MODELS)
        models = [model for model in models if model.name in chosen]
    try:
        for model in models:
            require_extra(model.is_onnx)
    except InputError as error:
        # The command shows where Python is installed.
        text, _, command = str(error).partition(": ")
        st.error(literal(f"{text}:") if is_owner() else "This server lacks the packages that run such a model.")
        if is_owner():
            st.code(command, language=None, wrap_lines=True)
        return
    beside = brought if brought.photos else _with_open_photos(current_view(), brought)
    photos = without_originals(beside.photos)
    if not photos:
        st.info("Add the photos to run it on.")
    elif models:
        which = "the samples' photos" if current_view().workspace.is_samples else "the open photos"
        where = number_of(len(photos), "photo") if brought.photos else f"{which} ({len(photos):,})"
        title = literal(f"Run {models[0].name if len(models) == 1 else number_of(len(models), 'model')} on {where}")
        have_run = {run.pred.shown for run in current_view().workspace.runs.values() if run.pred.origin}
        is_new = any(model.name not in have_run for model in models)
        if st.button(
            title,
            type="primary" if is_new else "secondary",
            icon=":material/play_arrow:",
            key="run-models",
            disabled=current_visitor().job is not None,
        ):
            _start(models, replace(beside, photos=photos), upload_set)
            st.rerun()


def _with_open_photos(view: View, brought: Request) -> Request:
    opened = as_opened(view)
    if view.workspace.is_samples:
        return replace(brought, photos=opened.photos)
    preds = [source for source in opened.preds if source.shown != NO_PREDICTIONS.shown]
    gt = brought.gt if brought.gt.files else opened.gt
    return replace(opened, gt=gt, preds=[*preds, *brought.preds], keep_view=bool(preds) and gt is opened.gt)


def _start(models: Sequence[ModelFiles], beside: Request, upload_set: UploadSet) -> None:
    forget_failure()
    visitor = current_visitor()
    try:
        if jobs_running() and not is_owner():
            raise InputError("Somebody else's model is running on this server. Try again when it has finished.")
        with ExitStack() as started:
            processes = [started.enter_context(ModelProcess(model, raw_options())) for model in models]
            job = ModelJob(processes, beside.photos, upload_set.class_lists)
            started.pop_all()
    except InputError as error:
        keep_failure(Failure(str(error)))
    else:
        visitor.job = OwnJob(job, beside)
        visitor.close_when_gone(job)


def show_model_inputs(view: View) -> None:
    if origin := view.workspace.runs[view.run].pred.origin:
        with st.expander("What the model saw"):
            show_inputs(origin.inputs, "model-input", _PICTURE_WIDTH)
