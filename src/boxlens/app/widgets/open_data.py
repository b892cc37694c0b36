"""Trying to open files. What is already open stays open until the new data has loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.server.visitors import current_visitor
from boxlens.app.state.links import open_workspace
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.controls import progress_in
from boxlens.app.widgets.picture import show_picture
from boxlens.app.widgets.text import literal
from boxlens.core.class_settings import ClassMap, parse_class_map
from boxlens.core.errors import OUT_OF_MEMORY, AmbiguousInputError, InputError, QuestionError
from boxlens.core.file import File
from boxlens.core.notices import Fix
from boxlens.core.settings import Settings, Stage
from boxlens.core.wording import number_of
from boxlens.engine.classes import require_comparable_classes
from boxlens.engine.metrics.counts import count
from boxlens.io.loading import Run, open_run
from boxlens.io.relisting import relisted, relisted_photos
from boxlens.io.source import NO_LABELS, NO_PREDICTIONS, AnnotationSource, Lister
from boxlens.io.workspace import SAMPLES, Workspace, named_runs, settings_for_models
from boxlens.render.drawing.marks import STYLES, marks_on
from boxlens.render.drawing.pictures import Pictures, as_jpeg, visible
from boxlens.render.sentences import tally

_PREVIEW_SIDE = 480
_PREVIEWS_A_ROW = 3


@dataclass(frozen=True, eq=False)
class Request:
    gt: AnnotationSource
    preds: Sequence[AnnotationSource]
    photos: Sequence[File]
    keep_view: bool = False
    class_map: ClassMap = ()
    photo_listers: tuple[Lister, ...] = ()
    is_listed: bool = True
    """If not, files may have come or gone since the folders were listed."""
    shown_run: int | None = None
    """The index of the run to show, if not that of the one shown now."""

    def listed(self) -> "Request":
        if self.is_listed:
            return self
        gt, *preds = map(relisted, (self.gt, *self.preds))
        photos = relisted_photos(self.photos, self.photo_listers, gt)
        return replace(self, gt=gt, preds=preds, photos=photos, is_listed=True)

    def changed(self, source: AnnotationSource, options: Mapping[str, Any]) -> "Request":
        gt, *preds = (each.with_options(options) if each is source else each for each in (self.gt, *self.preds))
        return replace(self, gt=gt, preds=preds)

    def with_fix(self, fix: Fix, run: int) -> "Request":
        """The labels are every run's. Of the predictions, only those of one run change."""
        request = self if fix.roles else replace(self, class_map=parse_class_map(fix.value))
        for role in fix.roles:
            request = request.changed(self.gt if role == "gt" else self.preds[run], {fix.option: fix.value})
        return request


@dataclass(frozen=True, eq=False)
class Failure:
    message: str
    choices: Sequence[tuple[str, Request, bytes | None, str]] = ()
    """A button's title, what it would open, a preview and a remark."""


def as_opened(view: View) -> Request:
    """Without the repairs that the checks made, which they will make again if they still hold."""
    workspace, shown = view.workspace, view.workspace.runs[view.run]
    return Request(
        shown.given["gt"],
        [run.given["pred"] for run in workspace.runs.values()],
        shown.photos,
        keep_view=True,
        class_map=workspace.settings.class_map,
        photo_listers=workspace.photo_listers,
        is_listed=False,
    )


def open_samples(name: str = "photos") -> None:
    forget_failure()
    current_visitor().workspace = open_workspace(SAMPLES[name].workspace()).workspace


def ask_to_open(request: Request) -> None:
    st.session_state["request"] = request


def keep_failure(failure: Failure) -> None:
    """For the Data page to show."""
    st.session_state["failure"] = failure


def forget_failure() -> None:
    st.session_state.pop("failure", None)


def open_requested() -> None:
    """Does what was asked for, then shows why it did not work, if it did not."""
    if request := st.session_state.get("request"):
        forget_failure()
        if isinstance(loaded := load(request), Failure):
            keep_failure(loaded)
        else:
            open_own(loaded, request.keep_view, request.shown_run)
        # Only now, so that a load which a click interrupts starts again.
        del st.session_state["request"]
        if not isinstance(loaded, Failure):
            # What is already on the page is about the data that was open before.
            st.rerun()
    if failure := st.session_state.get("failure"):
        _show(failure)


def load(request: Request) -> Workspace | Failure:
    bar, runs = st.empty(), list[Run]()
    show = progress_in(bar)

    def progress(share: float, step: str) -> None:
        show((len(runs) + share) / len(request.preds), step)

    try:
        request = request.listed()
        for pred in request.preds:
            run = open_run(request.gt, pred, request.photos, progress)
            require_comparable_classes(request.class_map, [run.data])
            # Data with too many overlaps is refused now, while what is open can still stay open.
            run.evaluator.overlap_index(current_view().settings.effective_protocol)
            runs.append(run)
    except AmbiguousInputError as error:
        source = request.gt if error.role == "gt" else request.preds[len(runs)]
        answers = {f"Read as {title}": request.changed(source, options) for title, options in error.choices}
        return _asking(f"{error.question} Pick the picture whose boxes are right.", answers, len(runs), error.role)
    except QuestionError as error:
        answers = {fix.title: request.with_fix(fix, len(runs)) for fix in error.question.answers}
        return _asking(f"{error.question.evidence} Choose how to go on.", answers, len(runs), None)
    except InputError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure(OUT_OF_MEMORY)
    finally:
        bar.empty()
    before = current_view()
    settings = replace(before.settings.of_stages(Stage.OVERLAP), class_map=request.class_map)
    settings = settings_for_models(runs, settings)
    return Workspace(named_runs(runs), settings=settings, photo_listers=request.photo_listers, is_own=True)


def open_own(workspace: Workspace, keep_view: bool = False, shown_run: int | None = None) -> View:
    """As `open_workspace`, for data that is this visitor's alone."""
    view, visitor = open_workspace(workspace, keep_view, shown_run), current_visitor()
    visitor.workspace = workspace
    for run in workspace.runs.values():
        visitor.empty_when_gone(run.data)
        visitor.empty_when_gone(run.evaluator)
    return view


def _asking(question: str, answers: Mapping[str, Request], run: int, role: str | None) -> Failure:
    return Failure(question, [(title, each, *_preview(each, run, role)) for title, each in answers.items()])


def _preview(request: Request, run: int, role: str | None) -> tuple[bytes | None, str]:
    """A picture of one answer, and its figures. With a `role`, only that source's boxes are drawn."""
    sources = {"gt": request.gt, "pred": request.preds[run]}
    # A further question about the other source can wait until this one is answered.
    alone = {"gt": NO_LABELS, "pred": NO_PREDICTIONS} | ({role: sources[role]} if role else {})
    problem = ""
    for attempt in (sources, alone)[: 2 if role else 1]:
        try:
            evaluator = open_run(attempt["gt"], attempt["pred"], request.photos).evaluator
            evaluation = evaluator.evaluate(Settings(class_map=request.class_map))
        except InputError as error:
            problem = error.question.evidence if isinstance(error, QuestionError) else str(error)
            continue
        data, counts = evaluation.data, count(evaluation)
        image = int(np.bincount((data.gt if role == "gt" else data.pred).image, minlength=1).argmax())
        marks = visible(marks_on(evaluation, image))
        remark = f"{number_of(len(data.images), 'image')}: {tally(evaluation)}"
        if role:
            plain = replace(STYLES["found"], width=3, prefix="")
            marks = [
                replace(mark, style=plain, caption=data.classes[mark.class_index])
                for mark in marks
                if mark.id.startswith("G") == (role == "gt")
            ]
            remark = number_of(counts.tp, "match", "matches") if attempt is sources and data.has_labels else ""
        return as_jpeg(Pictures(evaluation.evaluator).whole(image, marks, _PREVIEW_SIDE)), remark
    return None, problem


def _show(failure: Failure) -> None:
    if not failure.choices:
        st.error(literal(failure.message) + "\n\nThe data that was open is still open.", icon=":material/error:")
        return
    st.warning(literal(failure.message), icon=":material/help:")
    for start in range(0, len(failure.choices), _PREVIEWS_A_ROW):
        row = failure.choices[start : start + _PREVIEWS_A_ROW]
        for column, (title, request, picture, remark) in zip(st.columns(_PREVIEWS_A_ROW), row, strict=False):
            with column.container(border=True):
                st.button(literal(title), width="stretch", on_click=ask_to_open, args=(request,))
                if picture:
                    show_picture(picture, f"reading-{title}", f"Preview: {title}")
                st.caption(literal(remark))
