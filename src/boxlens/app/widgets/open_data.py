"""Trying to open files. What is already open stays open until the new data has loaded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.server.visitors import current_visitor
from boxlens.app.state.links import open_workspace
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import progress_in
from boxlens.app.widgets.picture import show_picture
from boxlens.app.widgets.text import literal
from boxlens.core.errors import OUT_OF_MEMORY, AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.core.settings import Settings, Stage
from boxlens.core.wording import number_of
from boxlens.engine.evaluator import Evaluator
from boxlens.io.loading import Run, open_run
from boxlens.io.source import AnnotationSource
from boxlens.io.workspace import Workspace, named_runs, samples
from boxlens.render.drawing.marks import STYLES, marks_on
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_PREVIEW_SIDE = 480
_PREVIEWS_A_ROW = 3


@dataclass(frozen=True, eq=False)
class Request:
    gt: AnnotationSource
    preds: Sequence[AnnotationSource]
    photos: Sequence[File]
    keep_view: bool = False

    def changed(self, source: AnnotationSource, options: Mapping[str, Any]) -> "Request":
        gt, *preds = (each.with_options(options) if each is source else each for each in (self.gt, *self.preds))
        return replace(self, gt=gt, preds=preds)


@dataclass(frozen=True, eq=False)
class _Failure:
    message: str
    choices: Sequence[tuple[str, Request, bytes | None, str]] = ()
    """A title, what it would open, a preview and a remark."""


def open_samples() -> None:
    forget_failure()
    open_workspace(samples())
    current_visitor().workspace = samples()


def ask_to_open(request: Request) -> None:
    st.session_state["request"] = request


def forget_failure() -> None:
    st.session_state.pop("failure", None)


def open_requested() -> None:
    """Does what was asked for, then shows why it did not work, if it did not."""
    if request := st.session_state.get("request"):
        forget_failure()
        if failure := _open(request):
            st.session_state["failure"] = failure
        # Only now, so that a load which a click interrupts starts again.
        del st.session_state["request"]
    if failure := st.session_state.get("failure"):
        _show(failure)


def _open(request: Request) -> _Failure | None:
    bar, runs = st.empty(), list[Run]()
    show = progress_in(bar)

    def progress(share: float, step: str) -> None:
        show((len(runs) + share) / len(request.preds), step)

    try:
        for pred in request.preds:
            runs.append(open_run(request.gt, pred, request.photos, progress))
            # Data with too many overlaps is refused now, while what is open can still stay open.
            runs[-1].evaluator.overlap_index(current_view().settings.effective_protocol)
    except AmbiguousInputError as error:
        pred = request.preds[len(runs)]
        source = request.gt if error.role == "gt" else pred
        choices = [
            (title, request.changed(source, options), *_preview(request, pred, source.with_options(options)))
            for title, options in error.choices
        ]
        return _Failure(error.question, choices)
    except InputError as error:
        return _Failure(str(error))
    except MemoryError:
        return _Failure(OUT_OF_MEMORY)
    finally:
        bar.empty()
    before = current_view()
    workspace = Workspace(named_runs(runs), settings=before.settings.of_stages(Stage.OVERLAP))
    open_workspace(workspace, request.keep_view)
    current_visitor().workspace = workspace
    for run in runs:
        current_visitor().empty_when_gone(run.data)
        current_visitor().empty_when_gone(run.evaluator)
    return None


def _preview(request: Request, pred: AnnotationSource, chosen: AnnotationSource) -> tuple[bytes | None, str]:
    """One side's boxes under one reading; against the other side, if that can be read."""
    is_gt = chosen.role == "gt"
    nothing = AnnotationSource("pred" if is_gt else "gt", "nothing", arrays=[])
    problem = ""
    for other in (pred if is_gt else request.gt, nothing):
        try:
            data = open_run(*((chosen, other) if is_gt else (other, chosen)), request.photos).data
        except InputError as error:
            problem = str(error)
            continue
        evaluation, boxes = Evaluator(data).evaluate(Settings(conf=-np.inf)), data.gt if is_gt else data.pred
        with suppress(ValueError):
            image = int(np.bincount(boxes.image).argmax())
            marks = [
                replace(
                    mark, style=replace(STYLES["found"], width=3, prefix=""), caption=data.classes[mark.class_index]
                )
                for mark in marks_on(evaluation, image)
                if mark.id.startswith("G") == is_gt
            ]
            remark = "" if other is nothing else number_of(len(evaluation.matches.hits), "match", "matches")
            return as_jpeg(Pictures(evaluation.evaluator).whole(image, marks, _PREVIEW_SIDE)), remark
    return None, problem


def _show(failure: _Failure) -> None:
    if not failure.choices:
        st.error(literal(failure.message) + "\n\nThe data that was open is still open.", icon=":material/error:")
        return
    st.warning(literal(failure.message) + " Pick the picture whose boxes are right.", icon=":material/help:")
    for start in range(0, len(failure.choices), _PREVIEWS_A_ROW):
        row = failure.choices[start : start + _PREVIEWS_A_ROW]
        for column, (title, request, picture, remark) in zip(st.columns(_PREVIEWS_A_ROW), row, strict=False):
            with column.container(border=True):
                st.button(literal(f"Read as {title}"), width="stretch", on_click=ask_to_open, args=(request,))
                if picture:
                    show_picture(picture, f"reading-{title}", f"The boxes read as {title}")
                st.caption(literal(remark))
