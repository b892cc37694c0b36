"""The ways to bring data in: upload it, pick it on this machine, or type it."""

from functools import partial

import pandas as pd
import streamlit as st

from boxlens.app.pages.data import disk
from boxlens.app.pages.data.drop_zone import drop_zone
from boxlens.app.pages.data.models import may_run_models
from boxlens.app.pages.data.roles import sort_and_open
from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.widgets.open_data import Request, ask_to_open, forget_failure, open_samples
from boxlens.app.widgets.text import literal
from boxlens.core.wording import legible
from boxlens.io.readers.registry import READERS, sorted_readers
from boxlens.io.source import AnnotationSource
from boxlens.io.workspace import SAMPLES

_CORNERS = ["left", "top", "right", "bottom"]
_TYPED_COLUMNS = ["kind", "class", "score", *_CORNERS]
_TYPED_EXAMPLE = [
    ("label", "cat", None, 20, 30, 120, 130),
    ("label", "cat", None, 180, 40, 280, 140),
    ("prediction", "cat", 0.9, 24, 26, 124, 128),
    ("prediction", "cat", 0.8, 34, 38, 134, 138),
]


def show_sources() -> None:
    ways = {"Upload": _upload, **({"On this computer": _pick} if is_owner() else {}), "Type boxes": _type}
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
        st.button("Open the samples", type="tertiary", icon=":material/photo_library:", on_click=open_samples)
    ways[way]()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Samples of other shapes:", width="content")
        for name in ("rotated", "masks"):
            st.button(SAMPLES[name].title, on_click=open_samples, args=(name,))


def _upload() -> None:
    entries = drop_zone("uploads", "Drop photos, labels and predictions here", "Loose, zipped or in folders")
    sort_and_open(tuple(entries), lambda: [file for files in entries.values() for file in files])
    if not entries:
        st.caption("One photo and two small files are enough. Only this browser sees what you upload.")
        if may_run_models():
            st.caption("No predictions yet? Drop your model, as an .onnx file, with the photos.")
        st.caption(
            f"COCO, YOLO, Pascal VOC, CSV or any other of {len(READERS)} formats, in any mix. "
            "Add classes.txt or data.yaml if you have one.",
            help=", ".join(reader.title for reader in sorted_readers()),
        )


def _pick() -> None:
    root = launch.current.folder
    picks = st.multiselect(
        literal(f"Folders and files under {root}"),
        disk.entries(root),
        format_func=legible,
        placeholder="Choose one folder, or several parts",
        wrap=True,
    )
    sort_and_open(tuple(picks), partial(disk.picked_files, root, picks), are_on_disk=True)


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
    entries = drop_zone("typed-photo", "Drop a photo to draw them on", "Optional", one_photo=True)
    photos = [file for files in entries.values() for file in files][-1:]
    if st.button("Open these boxes", type="primary"):
        name = photos[0].name if photos else "typed boxes"
        gt, pred = (
            AnnotationSource(source, f"the typed {kind}s", arrays={name: _typed_entry(table[table["kind"] == kind])})
            for source, kind in (("gt", "label"), ("pred", "prediction"))
        )
        ask_to_open(Request(gt, [pred], photos))


def _typed_entry(rows: pd.DataFrame) -> dict[str, object]:
    return {"boxes": rows[_CORNERS], "labels": rows["class"].fillna(""), "scores": rows["score"]}
