"""The corrected labels and the change list."""

from collections import Counter

import streamlit as st

from boxlens.app.pages.review.effect import show_effect
from boxlens.app.pages.review.session import CONFLICTS, ReviewSession
from boxlens.app.pages.review.unplaced import explain_unplaced
from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.state.view import View
from boxlens.app.widgets.downloads import download_filter
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.features.review.changes import change_list, change_of
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.download import Download
from boxlens.features.review.store import Store
from boxlens.io.private_paths import renamed_in, short_image_names
from boxlens.io.writers.labels import Export
from boxlens.io.writers.registry import TITLES

_CHANGES = {
    "added": "added",
    "deleted": "deleted",
    "class": "with a new class",
    "box": "with a new box",
    "class and box": "with a new class and box",
}


def show_download(session: ReviewSession, view: View) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Corrected labels", anchor=False)
        st.text(session.task.name)
        download = session.source.download(session.log)
        _summary(session, view, download)
        _files(session, download)
        where = f" in {Store(launch.current.data_dir).path}" if is_owner() else " on the server"
        whose = "Only this browser sees them." if session.is_private else "Open the same labels again to go on."
        st.caption(literal(f"boxlens never changes the source files. The decisions are kept{where}. {whose}"))
    with right:
        show_effect(session, view)


def _summary(session: ReviewSession, view: View, download: Download) -> None:
    log = download.log
    if download.has_changed:
        st.info("The source has changed since it was opened. The download holds both those edits and the fixes.")
    if download.unreadable:
        st.warning(literal(f"{download.unreadable} The download holds the labels as they were opened, with the fixes."))
    changes = Counter(change_of(log.task.label(fix.suspect.label), fix) for fix in fixes_of(log))
    parts = [f"{changes[key]:,} {words}" for key, words in _CHANGES.items() if changes[key]]
    fixes = number_of(changes.total(), "fix", "fixes")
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


def _files(session: ReviewSession, download: Download) -> None:
    own = session.task.labels.raw.format
    default = own if own in TITLES else "coco"
    chosen = st.segmented_control(
        "Format", list(TITLES), default=default, format_func=TITLES.__getitem__, required=True
    )
    chosen = chosen or default
    written, filtered = _export(download, chosen), download_filter(session.task.labels.source)

    def at_click() -> Download:
        """The source may change again while this tab is open."""
        return session.source.download(session.log)

    with st.container(horizontal=True):
        if written:
            name, *others = written.files
            is_zip = bool(others) or chosen in ("yolo", "voc")

            def content() -> bytes:
                latest = at_click()
                files = written if latest.log.task is download.log.task else latest.export(chosen)
                files = Export({path: filtered(path, each) for path, each in files.files.items()}, files.notes)
                return files.zipped() if is_zip else next(iter(files.files.values()))

            st.download_button(
                "Download the labels",
                content,
                f"corrected-{chosen}.zip" if is_zip else f"corrected-{name.rpartition('/')[2]}",
                type="primary",
                icon=":material/download:",
            )
        st.download_button(
            "Change list (CSV)", lambda: change_list(at_click().log), "changes.csv", "text/csv", on_click="ignore"
        )


def _export(download: Download, format_name: str) -> Export | None:
    """Also says what the format cannot hold."""
    short = short_image_names(image.name for image in download.log.task.labels.raw.images)
    try:
        written = download.export(format_name)
    except InputError as error:
        st.error(literal(renamed_in(str(error), short).replace("(--images)", "on the Data page")))
        return None
    notes = [renamed_in(note, short) for note in written.notes]
    if repairs := [fix for fix in dict.fromkeys(download.log.task.labels.source.fixes) if fix != "drop-unpaired"]:
        notes.append(f"The labels are written as they were read, with {', '.join(repairs)}.")
    if notes:
        st.warning("\n".join(f"- {literal(note)}" for note in notes), title="Before you download")
    else:
        st.success("This format holds everything.", icon=":material/check:")
    return written
