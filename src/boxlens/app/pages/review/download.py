"""The corrected labels and the change list."""

from collections import Counter

import streamlit as st

from boxlens.app.pages.review.effect import show_effect
from boxlens.app.pages.review.session import CONFLICTS, ReviewSession
from boxlens.app.pages.review.unplaced import explain_unplaced
from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.state.view import View
from boxlens.app.widgets.downloads import checked_export, choose_format, export_button, repair_notes
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.features.review.changes import change_list, change_of
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.download import Download
from boxlens.features.review.store import Store
from boxlens.io.writers.labels import Export
from boxlens.io.writers.pre_annotations import pre_annotations
from boxlens.io.writers.registry import export

_CHANGES = {
    "added": "added",
    "deleted": "deleted",
    "class": "with a new class",
    "box": "with a new box",
    "crowd": "with the crowd mark changed",
}


def show_download(session: ReviewSession, view: View) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Corrected labels", anchor=False)
        if session.task.first_run.gt.is_given:
            st.text(session.task.name)
        download = session.source.download(session.log)
        _summary(session, view, download)
        _labels(session, download)
        where = f" in {Store(launch.current.data_dir).path}" if is_owner() else " on the server"
        whose = "Only this browser sees them." if session.is_private else "Open the same labels again to go on."
        st.caption(literal(f"boxlens never changes the source files. The decisions are kept{where}. {whose}"))
        if session.task.runs and not (session.task.is_alone or session.task.second_set):
            _predictions(view)
    with right:
        show_effect(session, view)


def _summary(session: ReviewSession, view: View, download: Download) -> None:
    log = download.log
    if download.has_changed:
        st.info("The source has changed since it was opened. The download holds both those edits and the fixes.")
    if download.unreadable:
        st.warning(literal(f"{download.unreadable} The download holds the labels as they were opened, with the fixes."))
    made = [change_of(log.task.label(fix.suspect.label), fix) for fix in fixes_of(log)]
    changes = Counter(kind for change in made for kind in change.split(" and "))
    parts = [f"{changes[key]:,} {words}" for key, words in _CHANGES.items() if changes[key]]
    fixes = number_of(len(made), "fix", "fixes")
    st.markdown(
        f"**{fixes}:** {', '.join(parts)}." if parts else "**No fixes yet,** so these are the labels as opened."
    )
    if conflicts := sum(entry.in_conflict for entry in log.decided.values()):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.error(
                f"Reviewers disagree on {number_of(conflicts, 'suspect')}. Nothing changes there until it is settled."
            )
            st.button("Settle", on_click=session.filter, args=(view, CONFLICTS))
    explain_unplaced(log)


def _labels(session: ReviewSession, download: Download) -> None:
    labels = session.task.labels
    format_name, boxes_only = choose_format(labels, "Format", labels.raw.format)
    written = checked_export(lambda: download.export(format_name, boxes_only), labels, repair_notes(labels))

    def at_click() -> Download:
        """The source may change again while this tab is open."""
        return session.source.download(session.log)

    with st.container(horizontal=True):
        if written:

            def latest() -> Export:
                now = at_click()
                return written if now.log.task is download.log.task else now.export(format_name, boxes_only)

            export_button("Download the labels", "corrected", written, latest, format_name, labels.source, "primary")
        st.download_button(
            "Change list (CSV)",
            DeferredDownload(lambda: change_list(at_click().log)),
            "changes.csv",
            "text/csv",
            on_click="ignore",
        )


def _predictions(view: View) -> None:
    if not st.toggle("Also download the predictions, as pre-annotations"):
        return
    run = view.workspace.runs[view.run]
    try:
        boxes = pre_annotations(run, view.settings, view.run)
    except InputError as error:
        st.error(literal(str(error)))
        return
    st.caption(literal(f"{number_of(len(boxes.boxes), 'prediction')} of {view.run}. {view.settings}"))
    format_name, boxes_only = choose_format(boxes, "Tool", None)
    if written := checked_export(lambda: export(boxes, format_name, boxes_only), boxes, []):
        export_button(
            "Download the predictions", "predicted", written, lambda: written, format_name, run.gt, "secondary"
        )
