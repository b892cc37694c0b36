"""Downloads that are made from source files: the format, what it loses, and what a visitor may take away."""

from collections.abc import Callable
from typing import Literal

import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.io.private_paths import renamed_in, short_image_names
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.labels import Export, Labels
from boxlens.io.writers.redaction import without_paths
from boxlens.io.writers.registry import WRITERS, formats_for


def download_filter(source: AnnotationSource) -> Callable[[str, bytes], bytes]:
    """A function of a file's name and content, for a download that is made from `source`.

    It takes out the server's absolute paths for a visitor. The owner's downloads, and uploads, keep theirs.
    Get it while the script runs, since a download is made later, on a thread that does not know the browser.
    """
    runs = launch.current.workspace.runs.values() if launch.current.workspace else ()
    is_the_servers = any(source.files[:1] == each.files[:1] for run in runs for each in (run.gt, run.pred))
    return without_paths if is_the_servers and not is_owner() else lambda name, content: content


def choose_format(labels: Labels, title: str, edited_in_place: str | None) -> tuple[str, bool]:
    """Also whether to write only boxes, which is asked only where there are shapes and the format can hold them."""

    def shown(name: str) -> str:
        return WRITERS[name].title + " (as opened)" * (name == edited_in_place)

    choices = formats_for(labels)
    name = st.pills(title, choices, default=choices[0], format_func=shown, required=True, wrap=True) or choices[0]
    holds_shapes = labels.has_shapes and (WRITERS[name].rotated or WRITERS[name].masks)
    return name, holds_shapes and st.checkbox(
        "Only upright boxes, without masks or rotation", key=f"boxes-only-{title}"
    )


def repair_notes(labels: Labels) -> list[str]:
    repairs = [fix for fix in dict.fromkeys(labels.source.fixes) if not fix.endswith(("-unpaired", "-unreached"))]
    return [f"The labels are written as they were read, with {', '.join(repairs)}."] if repairs else []


def checked_export(write: Callable[[], Export], labels: Labels, further_notes: list[str]) -> Export | None:
    """Says what the format cannot hold, or why it cannot be written."""
    short = short_image_names(image.name for image in labels.raw.images)
    try:
        written = write()
    except InputError as error:
        st.error(literal(renamed_in(str(error), short).replace("(--images)", "on the Data page")))
        return None
    if notes := [*(renamed_in(note, short) for note in written.notes), *further_notes]:
        st.warning("\n".join(f"- {literal(note)}" for note in notes), title="Before you download")
    else:
        st.success("This format holds everything.", icon=":material/check:")
    return written


def export_button(
    text: str,
    prefix: str,
    written: Export,
    latest: Callable[[], Export],
    format_name: str,
    source: AnnotationSource,
    kind: Literal["primary", "secondary"],
) -> None:
    is_zip, filtered = len(written.files) != 1 or WRITERS[format_name].file_per_image, download_filter(source)

    def content() -> bytes:
        files = {path: filtered(path, each) for path, each in latest().files.items()}
        return Export(files, []).zipped() if is_zip else next(iter(files.values()))

    name = f"{format_name}.zip" if is_zip else next(iter(written.files)).rpartition("/")[2]
    st.download_button(text, DeferredDownload(content), f"{prefix}-{name}", type=kind, icon=":material/download:")
