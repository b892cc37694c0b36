"""Addresses for pictures and other bulky content, so that a rerun does not send them again."""

import streamlit as st
from streamlit import runtime

from boxlens.app.server.workers import run_in_worker
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.render.drawing.pictures import for_browsers

SCREEN_SIDE = 2048
IMAGES_KEPT = 200
"""A class of thirty holds ninety, with those on either side, and what others have left must not push them out."""


def media_url(content: bytes, slot: str, media_type: str = "image/jpeg") -> str:
    """Served while this browser shows it. Later content in the same `slot` replaces it."""
    # Streamlit does not document its media file manager, so this is the one place that touches it.
    return under_prefix(runtime.get_instance().media_file_mgr.add(content, media_type, f"boxlens.{slot}"))


def under_prefix(path: str) -> str:
    prefix = st.get_option("server.baseUrlPath").strip("/")
    return f"/{prefix}{path}" if prefix else path


def photo_url(data: Dataset, image: int, longest: int = SCREEN_SIDE, slot: str = "photo") -> str | None:
    content = data.recent(IMAGES_KEPT, _encoded, image, longest)
    return media_url(content, slot) if content else None


def _encoded(data: Dataset, image: int, longest: int) -> bytes | None:
    file = data.images[image].photo
    try:
        return run_in_worker(for_browsers, file.name, file.read(), longest) if file else None
    except InputError:
        return None
