"""Widgets that show and change the view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import PROTOCOLS, RULES
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.lookup import IOU_STEPS
from boxlens.io.loading import Progress

T = TypeVar("T")
_ALL_CLASSES = -1


def bound(key: str, value: T, apply: Callable[[T], object]) -> dict[str, Any]:
    """A widget's arguments for showing `value` and calling `apply` with a change. The view owns the state."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: apply(st.session_state[key])}


def class_filter(view: View) -> None:
    classes = view.loaded.classes
    st.selectbox(
        "Class",
        range(_ALL_CLASSES, len(classes)),
        format_func=lambda label: "All classes" if label == _ALL_CLASSES else classes[label],
        label_visibility="collapsed",
        width=170,
        **bound(
            "class",
            _ALL_CLASSES if view.class_index is None else view.class_index,
            lambda label: view.set_class(None if label == _ALL_CLASSES else classes[label]),
        ),
    )


def settings(view: View, with_run: bool = True) -> None:
    """The run, the protocol and the rule: one setting for every page."""

    def set_protocol(name: str) -> None:
        view.change(protocol=name, rule=None)

    def set_rule(rule: str) -> None:
        view.change(rule=None if rule == PROTOCOLS[view.settings.protocol].rule.name else rule)

    title = (
        "Custom rule"
        if view.settings.effective_protocol.name not in PROTOCOLS
        else view.settings.effective_protocol.title
    )
    with st.popover(
        literal(f"{view.run[-22:]} · {title}" if with_run else title), icon=":material/tune:", key="settings"
    ):
        if with_run:
            st.selectbox("Predictions", list(view.workspace.runs), **bound("run", view.run, view.choose_run))
        st.selectbox(
            "Protocol",
            list(PROTOCOLS),
            format_func=lambda name: PROTOCOLS[name].title,
            help="Whose way of matching and averaging to follow. VOC counts one more pixel on each side.",
            **bound("protocol", view.settings.protocol, set_protocol),
        )
        st.selectbox(
            "Matching rule",
            list(RULES),
            format_func=lambda name: f"{name}: {RULES[name].summary}",
            help="Under another rule than the protocol's own, the numbers are no longer COCO's or VOC's.",
            width=480,
            **bound("rule", view.settings.effective_protocol.rule.name, set_rule),
        )


def threshold_sliders(view: View) -> None:
    iou_slider(view)
    confidence_slider("Confidence threshold", "conf", view.evaluation, view.set_conf)


def iou_slider(view: View, meaning: str | None = None) -> None:
    st.slider(
        "IoU threshold",
        IOU_STEPS[0] / 100,
        IOU_STEPS[-1] / 100,
        step=0.01,
        help=meaning or "The overlap that a prediction needs with a labelled object to be correct.",
        **bound("iou", view.settings.iou, view.set_iou),
    )


def confidence_slider(name: str, key: str, evaluation: Evaluation, apply: Callable[[float], None]) -> None:
    (low, high), conf = evaluation.evaluator.score_range(), evaluation.conf
    decimals = len(threshold_text(conf).partition(".")[2])
    st.slider(
        name,
        min(low, conf),
        max(high, conf),
        step=0.01,
        format=f"%.{min(decimals, 6)}f",
        help="Predictions that score less are left out before matching. AP always uses all scores.",
        **bound(key, conf, lambda moved: apply(round(moved, 6))),
    )


def lazy_tabs(view: View, parts: Mapping[str, Callable[[View], None]]) -> None:
    """Only the open tab is computed."""
    page, titles = view.navigation.page, list(parts)
    present = view.navigation.tabs[page] if view.navigation.tabs.get(page) in parts else titles[0]
    tabs = st.tabs(titles, **bound(f"{page}-tab", present, lambda title: view.navigation.tabs.update({page: title})))
    for tab, show in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                show(view)


def progress_in(place: Any) -> Progress:
    """`place` is an `st.empty()`. Redraws only for a visible step."""
    shown = -1.0

    def progress(share: float, step: str) -> None:
        nonlocal shown
        if share - shown >= 0.02:
            place.progress(shown := share, step)

    return progress


def warnings_link(view: View, runs: Sequence[Dataset] = ()) -> None:
    """Those of `runs`, or else of the shown one."""
    if notices := list(dict.fromkeys(notice for data in runs or [view.loaded] for notice in data.notices)):
        label = f":orange[{number_of(len(notices), 'warning')}]"
        st.page_link(page_file("data"), label=label, icon=":material/warning:", help=literal(notices[0].text))


def image_picker(titles: Mapping[int, str], shown: int, show: Callable[[int], None], order: str, width: int) -> None:
    """The images come in the order of `titles`, which `order` puts in words."""
    images = list(titles)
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
        "Report", make, "boxlens-report.html", "text/html", help=text, icon=":material/download:", on_click="ignore"
    )
