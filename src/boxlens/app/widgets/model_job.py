"""What every page shows while models run, and what they saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.server.visitors import current_visitor
from boxlens.app.state.view import current_view
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import Failure, Request, ask_to_open, keep_failure
from boxlens.app.widgets.picture import show_picture
from boxlens.app.widgets.text import literal
from boxlens.core.model_info import USUAL_CONF
from boxlens.core.wording import listed, number_of
from boxlens.features.models.job import ModelJob

_REFRESH_SECONDS = 0.7
_PICTURE_WIDTH = 300


@dataclass(frozen=True, eq=False)
class OwnJob:
    """One that a visitor started, with what is to be opened beside its runs."""

    job: ModelJob
    beside: Request


def wait_for_models(page: str) -> bool:
    """Takes the page's place while models run, and says whether it did. Opens their runs once they have finished."""
    visitor, shared = current_visitor(), launch.current.job
    if page == "learn":
        return False
    if isinstance(own := visitor.job, OwnJob):
        if not own.job.is_finished:
            # The Data page shows it beside the drop zone, which would otherwise forget its files.
            return page != "data" and show_own_progress()
        visitor.job = None
        _open(own)
        if page != "data":
            st.switch_page(page_file("data"))
    if shared and not visitor.workspace and not st.session_state.get("launch-job-seen"):
        if not shared.is_finished:
            _show_progress(shared, may_stop=is_owner())
            return True
        # Learn may have opened the samples meanwhile.
        st.session_state.pop("view", None)
        st.session_state["launch-job-seen"] = True
        current_view().refusal = launch.current.job_problem
    return False


def show_own_progress() -> bool:
    """Says whether this visitor has models running."""
    if isinstance(own := current_visitor().job, OwnJob):
        _show_progress(own.job, may_stop=True)
    return own is not None


def _open(own: OwnJob) -> None:
    job, beside = own.job, own.beside
    if not job.sources:
        keep_failure(Failure(job.problem or "The run was stopped before its first photo."))
        return
    names = {source.shown for source in job.sources}
    kept = [source for source in beside.preds if source.shown not in names]
    ask_to_open(replace(beside, preds=[*kept, *job.sources], shown_run=len(kept)))


@st.fragment(run_every=_REFRESH_SECONDS)
def _show_progress(job: ModelJob, may_stop: bool) -> None:
    if job.is_finished:
        st.rerun()
    st.subheader(literal(f"Running {listed(process.name for process in job.processes)}"), anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.done / len(job.photos), _status(job))
        if may_stop:
            title = "Stop, and open what is done" if job.done else "Stop"
            st.button(title, key="stop-models", icon=":material/stop_circle:", on_click=job.close)
    if job.skipped:
        st.warning(literal(f"Skipped {number_of(len(job.skipped), 'photo')}. {job.skipped[-1]}"))
    for process, pictures in job.pictures:
        st.markdown(f"**{literal(process.name)}:** {literal(str(process.info))}.")
        show_inputs(pictures, f"running-{process.name}", _PICTURE_WIDTH)


def _status(job: ModelJob) -> str:
    if job.is_loading:
        return "Loading the model"
    text, seconds = f"{job.done:,} of {number_of(len(job.photos), 'photo')}", job.seconds_left
    if not seconds:
        return text
    left = number_of(round(seconds / 60), "minute") if seconds > 90 else number_of(round(seconds) or 1, "second")
    return f"{text}, about {left} left"


def show_inputs(pictures: Sequence[tuple[str, bytes]], slot: str, width: int) -> None:
    if pictures:
        st.caption(f"The first photos as the model was given them, with its boxes that score {USUAL_CONF} or more.")
    with st.container(horizontal=True):
        for number, (name, jpeg) in enumerate(pictures):
            with st.container(width=width, gap=None):
                show_picture(jpeg, f"{slot}-{number}", f"What the model saw of {name}", width)
                st.caption(literal(name))
