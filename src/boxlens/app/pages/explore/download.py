"""The menu that downloads a selection."""

import streamlit as st

from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.state.view import View
from boxlens.app.widgets.downloads import checked_export, choose_format, export_button, repair_notes
from boxlens.core.settings import CORRECTED
from boxlens.core.wording import number_of
from boxlens.features.explore.downloads import image_list, selected_labels
from boxlens.features.explore.selection import Selection
from boxlens.features.review.corrections import corrected_labels
from boxlens.io.writers.labels import Labels
from boxlens.io.writers.registry import as_new_files

_SCOPES = {False: "All labels on these images", True: "Only the labels of the chosen boxes"}


def show_download(view: View, selection: Selection) -> None:
    images = int(selection.chosen_images.sum())
    menu = st.popover(
        "Download", icon=":material/download:", disabled=not images, key="selection-menu", on_change="rerun"
    )
    if not (menu.open and images):
        return
    with menu, st.container(width=440):
        title = f"The list of {number_of(images, 'image')}"
        about = "A text file with one name a line"
        st.download_button(
            title,
            DeferredDownload(lambda: image_list(selection)),
            "images.txt",
            "text/plain",
            help=about,
            on_click="ignore",
        )
        if len(view.as_read.data.gt):
            _labels(view, selection)


def _labels(view: View, selection: Selection) -> None:
    about = "To train on, take all: an object without its label would be learnt as background."
    only_chosen = st.radio("Labels", list(_SCOPES), format_func=_SCOPES.__getitem__, help=about)
    labels = selected_labels(selection, _all_labels(view), only_chosen)
    format_name, boxes_only = choose_format(labels, "Format", None)
    with st.spinner("Writing the labels"):
        written = checked_export(lambda: as_new_files(labels, format_name, boxes_only), labels, repair_notes(labels))
    if written:
        title = f"Download {number_of(len(labels.boxes), 'label')}"
        export_button(title, "selection", written, lambda: written, format_name, labels.source, "primary")


def _all_labels(view: View) -> Labels:
    """The corrected ones where the page judges by those."""
    if view.settings.labels == CORRECTED:
        return corrected_labels(view.decisions().shown)
    return view.workspace.runs[view.run].labels
