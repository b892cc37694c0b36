"""Addresses for pictures, so that a rerun does not send them again."""

import streamlit as st
from streamlit import runtime


def jpeg_url(content: bytes, slot: str) -> str:
    """Served while this browser shows it. A later picture in the same `slot` replaces it."""
    # Streamlit does not document its media file manager, so this is the one place that touches it.
    path = runtime.get_instance().media_file_mgr.add(content, "image/jpeg", f"boxlens.{slot}")
    prefix = st.get_option("server.baseUrlPath").strip("/")
    return f"/{prefix}{path}" if prefix else path
