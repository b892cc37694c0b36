"""A row of large figures, each of which is a button."""

from collections.abc import Callable, Mapping

import streamlit as st


def show_tiles(tiles: Mapping[str, tuple[str, str]], on_click: Callable[[str], None]) -> None:
    """Each tile's title and figure, by the name that `on_click` gets."""
    with st.container(horizontal=True, gap="xsmall", key="tiles"):
        for name, (title, figure) in tiles.items():
            st.button(f"{title} **{figure}**", key=f"tile-{name}", width="stretch", on_click=on_click, args=(name,))
