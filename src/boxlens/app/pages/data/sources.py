"""The ways to bring data in: upload it, pick it on this machine, or type it."""

import pandas as pd
import streamlit as st

from boxlens.app.pages.data import disk
from boxlens.app.pages.data.roles import sort_and_open
from boxlens.app.server import launch
from boxlens.app.server.startup import is_local_visitor
from boxlens.app.widgets.open_data import Request, ask_to_open, forget_failure, open_samples
from boxlens.app.widgets.text import literal
from boxlens.core.file import File
from boxlens.io.source import FORMATS, AnnotationSource

_CORNERS = ["left", "top", "right", "bottom"]
_TYPED_COLUMNS = ["kind", "class", "score", *_CORNERS]
_TYPED_EXAMPLE = [
    ("label", "cat", None, 20, 30, 120, 130),
    ("label", "cat", None, 180, 40, 280, 140),
    ("prediction", "cat", 0.9, 24, 26, 124, 128),
    ("prediction", "cat", 0.8, 34, 38, 134, 138),
]


def show_sources() -> None:
    ways = {"Upload": _upload, **({"On this computer": _pick} if is_local_visitor() else {}), "Type boxes": _type}
    with st.container(horizontal=True, vertical_alignment="center"):
        way = st.segmented_control(
            "Source",
            list(ways),
            default="Upload",
            required=True,
            label_visibility="collapsed",
            on_change=forget_failure,
        )
        st.space("stretch")
        if st.button("Open the samples", type="tertiary", icon=":material/photo_library:"):
            open_samples()
    ways[way]()


def _upload() -> None:
    help_text = f"In any mix: {', '.join(FORMATS.values())}. Add classes.txt or data.yaml if you have one."
    files = st.file_uploader(
        "Photos, labels and predictions, loose or zipped", accept_multiple_files=True, help=help_text
    )
    folders = st.file_uploader("Or whole folders", accept_multiple_files="directory")
    uploads = [*files, *folders]
    sort_and_open(
        tuple(upload.file_id for upload in uploads),
        lambda: [File.in_memory(upload.name, upload.getvalue()) for upload in uploads],
    )
    if not uploads:
        st.caption("One photo and two small files are enough. Only this browser sees what you upload.")


def _pick() -> None:
    root = launch.current.folder
    picks = st.multiselect(
        literal(f"Folders and files under {root}"),
        disk.entries(root),
        placeholder="Choose one folder, or several parts",
        wrap=True,
    )
    sort_and_open(tuple(picks), lambda: disk.picked_files(root, picks))


def _type() -> None:
    number = st.column_config.NumberColumn
    table = st.data_editor(
        pd.DataFrame(_TYPED_EXAMPLE, columns=_TYPED_COLUMNS).astype(dict.fromkeys(_TYPED_COLUMNS[2:], float)),
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        column_config={
            "kind": st.column_config.SelectboxColumn(
                options=["label", "prediction"], default="prediction", required=True
            ),
            **{corner: number(help="In pixels, from the top left of the image") for corner in _CORNERS},
        },
    ).dropna(subset=_TYPED_COLUMNS[1:], how="all")
    upload = st.file_uploader("A photo to draw them on (optional)")
    if st.button("Open these boxes", type="primary"):
        name = upload.name if upload else "typed boxes"
        gt, pred = (
            AnnotationSource(source, f"the typed {kind}s", arrays={name: _typed_entry(table[table["kind"] == kind])})
            for source, kind in (("gt", "label"), ("pred", "prediction"))
        )
        ask_to_open(Request(gt, [pred], [File.in_memory(name, upload.getvalue())] if upload else []))


def _typed_entry(rows: pd.DataFrame) -> dict[str, object]:
    return {"boxes": rows[_CORNERS], "labels": rows["class"].fillna(""), "scores": rows["score"]}
