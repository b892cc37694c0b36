"""Which of the files that were brought are labels and which predictions, and opening them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import ref

import streamlit as st

from boxlens.app.pages.data.models import offer_models
from boxlens.app.state.view import current_view
from boxlens.app.widgets.open_data import Request, as_opened, ask_to_open, forget_failure
from boxlens.app.widgets.text import literal
from boxlens.core.errors import OUT_OF_MEMORY, InputError
from boxlens.core.file import File
from boxlens.core.wording import number_of
from boxlens.io.loading import Run
from boxlens.io.source import NO_LABELS, NO_PREDICTIONS, AnnotationSource
from boxlens.io.uploads.upload_set import (
    BOTH,
    LABELS,
    METADATA,
    NEITHER,
    PREDICTIONS,
    ROLES,
    SECOND,
    FileGroup,
    UploadSet,
)

_MOST_PARTS = 40


def sort_and_open(choice: tuple[Hashable, ...], files: Callable[[], Sequence[File]], are_on_disk: bool = False) -> None:
    """Opens the files as soon as there are both labels and predictions, and again when a role is changed."""
    state = st.session_state
    if (before := state.get("upload-choice")) != choice:
        forget_failure()
        try:
            with st.spinner("Looking at the files"):
                state["upload-set"] = UploadSet(files(), files if are_on_disk else None)
        except InputError as error:
            state["upload-set"] = str(error)
        except MemoryError:
            state["upload-set"] = OUT_OF_MEMORY
        # While files are only added, what the person has said about the earlier ones still holds.
        if not before or not set(before) <= set(choice):
            state["chosen-roles"], state["opened-sources"] = {}, set()
        state["upload-choice"], state["upload-roles"] = choice, None
    upload_set = state["upload-set"]
    if isinstance(upload_set, str):
        st.error(literal(upload_set), icon=":material/error:")
    elif len(upload_set.parts) > _MOST_PARTS:
        st.error(f"These are {len(upload_set.parts)} separate sets of boxes; the limit is {_MOST_PARTS}. Choose fewer.")
    elif choice:
        _open_upload_set(upload_set, _roles(upload_set, hash(choice)))


def _roles(upload_set: UploadSet, key: int) -> list[str]:
    roles, options, chosen = [], ROLES, st.session_state["chosen-roles"]
    for index, part in enumerate(upload_set.parts):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            amount = f" ({number_of(len(part.files), 'file')})" if part.name == part.folder else ""
            st.text(part.name + amount, width="stretch")
            label, start = literal(f"Use {part.name} as"), chosen.get(part.name, part.role)
            role = st.selectbox(
                label,
                options,
                options.index(start),
                key=f"role-{key}-{index}-{start}",
                label_visibility="collapsed",
                width=150,
            )
        if role != start:
            chosen[part.name] = role
        if part.problem and role == NEITHER:
            st.warning(literal(part.problem))
        roles.append(role)
    st.caption(number_of(len(upload_set.photos), "photo"))
    return roles


def _open_runs() -> list[Run]:
    """The person's own, which leaves out the samples."""
    workspace = current_view().workspace
    return [] if workspace.is_samples else list(workspace.runs.values())


def _as_read_before(source: AnnotationSource) -> AnnotationSource:
    for old in (each for run in _open_runs() for each in run.given.values()):
        if (old.role, old.shown) == (source.role, source.shown) and source.shown in st.session_state["opened-sources"]:
            return replace(old, files=source.files, lister=source.lister)
    return source


def _open_upload_set(upload_set: UploadSet, roles: list[str]) -> None:
    labels, runs, others, tables = (
        [part for part, role in zip(upload_set.parts, roles, strict=True) if role in wanted]
        for wanted in ((LABELS, BOTH), (PREDICTIONS, BOTH), (SECOND,), (METADATA,))
    )
    if sum(len(part.files) for part in tables) > 1:
        st.error(f"Only one file can be used as “{METADATA}”. Join the tables, or leave the others out.")
        return
    gt = _as_read_before(upload_set.source("gt", labels)) if labels else NO_LABELS
    gt = replace(gt, metadata=tables[0].files[0] if tables else None)
    preds = [
        replace(_as_read_before(upload_set.source("pred", [part])), as_labels=part in others)
        for part in (*runs, *others)
    ]
    request = Request(gt, preds, upload_set.photos_beside(runs), photo_listers=upload_set.photo_listers(runs))
    if upload_set.models:
        offer_models(upload_set, request)
    if not labels or not preds:
        if labels or preds or not upload_set.models:
            _offer_the_rest(request, upload_set, labels)
    elif st.session_state["upload-roles"] != roles:
        ask_to_open(request)
    if preds:
        st.session_state["opened-sources"] |= {source.shown for source in (gt, *preds)}
    st.session_state["upload-roles"] = roles


def _joined(request: Request, has_labels: bool) -> Request:
    """The open data with the files of `request`. A run that it adds is shown, on the same image."""
    opened = as_opened(current_view())
    preds = {source.shown: source for source in (*opened.preds, *request.preds)}
    keep_view = not has_labels and NO_PREDICTIONS.shown not in preds
    if request.preds:
        preds.pop(NO_PREDICTIONS.shown, None)
    return replace(
        opened if keep_view else replace(opened, keep_view=False, class_map=()),
        gt=request.gt if has_labels else replace(opened.gt, metadata=request.gt.metadata or opened.gt.metadata),
        preds=[*preds.values()],
        photos=[*{photo.name: photo for photo in (*opened.photos, *request.photos)}.values()],
        photo_listers=(*opened.photo_listers, *request.photo_listers),
        shown_run=list(preds).index(request.preds[0].shown) if request.preds else None,
    )


def _offer_the_rest(request: Request, upload_set: UploadSet, labels: Sequence[FileGroup]) -> None:
    lacking = "predictions" if labels else "labels" if request.preds else "labels and predictions"
    opened = {(source.role, source.shown) for run in _open_runs() for source in (run.gt, run.pred) if source.files}
    given = {(source.role, source.shown) for source in (request.gt, *request.preds) if source.files}
    taken = st.session_state.get("offer-taken")
    # By its name alone, a new version of a file would pass for the one that is open.
    has_loaded = taken and taken[0]() is upload_set and taken[1]() is not current_view().workspace
    if has_loaded and opened and given <= opened:
        text = f"These are open. You can still add the {lacking}." if opened == given else "Added to the open data."
        st.success(text, icon=":material/check:")
        return
    if not upload_set.models and (given or not (request.gt.metadata and opened)):
        st.info(
            f"Not open yet. Add the {lacking}" + (", or say above which files they are." if upload_set.parts else ".")
        )

    def take(wanted: Request) -> None:
        st.session_state["offer-taken"] = ref(upload_set), ref(current_view().workspace)
        ask_to_open(wanted)

    def offer(title: str, wanted: Request, **more: Any) -> None:
        st.button(title, on_click=take, args=(wanted,), **more)

    with st.container(horizontal=True):
        if len(labels) == 2:
            later = max(labels, key=lambda part: upload_set.files.index(part.files[0]))
            choose_second = partial(st.session_state["chosen-roles"].update, {later.name: SECOND})
            st.button("Compare these two sets of labels", type="primary", on_click=choose_second)
        if (runs := _open_runs()) and (labels or request.preds or request.photos or request.gt.metadata):
            joined = _joined(request, has_labels=bool(labels))
            offer("Use as the labels of the open data" if labels else "Add to the open data", joined, type="primary")
            if labels and runs[0].gt.files:
                second = replace(request.gt, role="pred", as_labels=True)
                offer(
                    "Compare with the open labels",
                    replace(joined, gt=runs[0].given["gt"], preds=[second], shown_run=None),
                )
        if request.preds:
            about = "Enough to look at the boxes, find duplicates and compare runs. Labels can be added later."
            offer("Open without labels", request, help=about, type="secondary" if runs else "primary")
        elif labels:
            alone = replace(request, preds=[NO_PREDICTIONS])
            offer("Open without predictions", alone, help="Enough to mend labels by eye, and to convert them.")
