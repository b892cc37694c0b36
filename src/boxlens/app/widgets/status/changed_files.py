"""Saying that the open files have changed on disk, and reading them again."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.status import changed_nouns
from boxlens.app.state.links import open_workspace
from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import Failure, as_opened, keep_failure, load, open_own
from boxlens.app.widgets.text import literal
from boxlens.core.wording import listed, number_of
from boxlens.io.file_changes import Change, Stamps
from boxlens.io.workspace import Workspace

_QUIET_SECONDS = 1.0
_QUIET_ATTEMPTS = 3
_STILL_WRITTEN = "The files are still being written. Reload once that has finished."
# Another run may find nothing on a few images. Beyond this share, its file has more likely been cut short.
_USUAL_LOSS = 0.1
_shared_reload = threading.Lock()
"""When a whole class clicks, the data named at launch is still read once and held once."""


def show_changed_files(view: View) -> None:
    files = view.workspace.files
    text = f"**The {' and the '.join(changed_nouns(files))} have changed on disk,** so this page is out of date"
    st.markdown(f"{text}: {literal(_details(files.changes))}.")
    if not st.button("Reload", type="primary", icon=":material/refresh:", key="reload-files"):
        return
    if not (failure := _reload(view)):
        st.rerun()
    if failure.choices:
        keep_failure(failure)
        st.switch_page(page_file("data"))
    view.refusal = f"Not reloaded; the earlier data is still open. {failure.message}"


def _details(changes: Sequence[Change]) -> str:
    names = {kind: [each.shown for each in changes if each.kind == kind] for kind in ("changed", "added", "removed")}
    return "; ".join(f"{listed(shown, 1)} {kind}" for kind, shown in names.items() if shown)


def _reload(view: View) -> Failure | None:
    before = view.workspace
    if before.is_own:
        after = _read_again(view)
    else:
        with _shared_reload:
            latest = launch.current.workspace or before
            if latest is not before:
                latest.files.stamps()
            after = latest if latest is not before and not latest.files.changes else _read_again(view)
            if isinstance(after, Workspace):
                launch.current.workspace = after
    if isinstance(after, Failure):
        return after
    reloaded = (open_own if before.is_own else open_workspace)(after, keep_view=True)
    reloaded.remark = " ".join(_losses(before, after)) or None
    return None


def _read_again(view: View) -> Workspace | Failure:
    before = view.workspace
    with st.spinner("Checking that the files are complete"):
        stamps = _stamps_once_quiet(before)
    if stamps is None:
        return Failure(_STILL_WRITTEN)
    after = load(as_opened(view))
    if before.files.stamps() != stamps:
        return Failure(_STILL_WRITTEN)
    return after if isinstance(after, Failure) else replace(after, settings=before.settings, is_own=before.is_own)


def _stamps_once_quiet(workspace: Workspace) -> Stamps | None:
    stamps = workspace.files.stamps()
    for _ in range(_QUIET_ATTEMPTS):
        time.sleep(_QUIET_SECONDS)
        if stamps == (stamps := workspace.files.stamps()):
            return stamps
    return None


def _losses(before: Workspace, after: Workspace) -> Iterator[str]:
    """A table or a folder whose writer has paused or crashed can be read without an error."""
    pairs = list(zip(before.runs.values(), after.runs.values(), strict=True))
    for role, (old, new) in (("gt", pairs[0]), *(("pred", pair) for pair in pairs)):
        was, now = (len(np.unique(getattr(run.data, role).image)) for run in (old, new))
        if now < was * (1 - _USUAL_LOSS):
            yield (
                f"{new.given[role].shown} now has boxes on {number_of(now, 'image')}, and had them on {was:,}. "
                "It may be only partly written."
            )
