"""A still picture on a page."""

from html import escape

import streamlit as st

from boxlens.app.server.media import media_url


def show_picture(jpeg: bytes, slot: str, description: str, width: int | None = None) -> None:
    """Unlike `st.image`, this is served only to its browser, and freed when that has gone."""
    style = "display: block; max-width: 100%; border-radius: 0.5rem" + (f"; width: {width}px" if width else "")
    st.html(f'<img src="{escape(media_url(jpeg, slot))}" alt="{escape(description)}" style="{style}">')
