"""Widgets that show and change the view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.state.view import View
from boxlens.app.widgets.text import literal
from boxlens.io.loading import Progress

T = TypeVar("T")


def bound(key: str, value: T, apply: Callable[[T], object]) -> dict[str, Any]:
    """A widget's arguments for showing `value` and calling `apply` with a change. The view owns the state."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: apply(st.session_state[key])}


def lazy_tabs(view: View, parts: Mapping[str, Callable[[View], None]], first: int = 0) -> None:
    """Only the open tab is computed. `first` is open until another is chosen."""
    page, titles = view.navigation.page, list(parts)
    present = view.navigation.tabs[page] if view.navigation.tabs.get(page) in parts else titles[first]
    tabs = st.tabs(titles, **bound(f"{page}-tab", present, lambda title: view.navigation.tabs.update({page: title})))
    for tab, show in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                show(view)


def needing_both_errors(show: Callable[[View], None]) -> Callable[[View], None]:
    """For a tab that weighs false positives against misses. It says why not, where the slice has only one of them."""

    def show_if_possible(view: View) -> None:
        if note := view.data.slice.note:
            st.info(literal(f"{note} Remove the slice at the top to use this tab."))
        else:
            show(view)

    return show_if_possible


def progress_in(place: Any) -> Progress:
    """`place` is an `st.empty()`. Redraws only for a visible step."""
    shown = -1.0

    def progress(share: float, step: str) -> None:
        nonlocal shown
        if share - shown >= 0.02:
            place.progress(shown := share, step)

    return progress


def image_picker(
    images: list[int], titles: Sequence[str], shown: int, show: Callable[[int], None], order: str, width: int
) -> None:
    """`order` puts that of `images` in words. `titles` is by image."""
    st.selectbox(
        "Image",
        images,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        width=width,
        **bound("image", shown, show),
    )
    for label, key, step in (("Back", "Left", -1), ("Next", "Right", 1)):
        image = images[(images.index(shown) + step) % len(images)]
        st.button(label, shortcut=key, key=key, help=order, on_click=show, args=(image,))


def report_button(make: Callable[[], bytes], about: str) -> None:
    """`make` runs on a click, and on another thread."""
    text = f"One HTML file about {about}, for all classes at these thresholds. It opens offline and prints."
    st.download_button(
        "Report",
        DeferredDownload(make),
        "boxlens-report.html",
        "text/html",
        help=text,
        icon=":material/download:",
        on_click="ignore",
    )
