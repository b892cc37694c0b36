"""Widgets that show and change the view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from boxlens.charts.figure import Figure
from boxlens.data import Dataset
from boxlens.diagnosis.lookup import IOU_STEPS
from boxlens.loading import Progress
from boxlens.metrics.curves import simplest_conf
from boxlens.protocols import PROTOCOLS, RULES
from boxlens.ui.text import literal
from boxlens.ui.view import View, score_range
from boxlens.wording import counted, threshold_text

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
            _ALL_CLASSES if view.label is None else view.label,
            lambda label: view.set_label(None if label == _ALL_CLASSES else classes[label]),
        ),
    )


def settings(view: View, with_run: bool = True) -> None:
    """The run, the protocol and the rule: one setting for every page."""

    def set_preset(preset: str) -> None:
        view.preset, view.rule = preset, None

    def set_rule(rule: str) -> None:
        view.rule = None if rule == PROTOCOLS[view.preset].rule.name else rule

    title = "Custom rule" if view.protocol.name not in PROTOCOLS else view.protocol.title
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
            **bound("protocol", view.preset, set_preset),
        )
        st.selectbox(
            "Matching rule",
            list(RULES),
            format_func=lambda name: f"{name}: {RULES[name].summary}",
            help="Under another rule than the protocol's own, the numbers are no longer COCO's or VOC's.",
            width=480,
            **bound("rule", view.protocol.rule.name, set_rule),
        )


def threshold_sliders(view: View) -> None:
    iou_slider(view)
    confidence_slider("Confidence threshold", "conf", view.data, view.conf, view.set_conf)


def iou_slider(view: View, meaning: str | None = None) -> None:
    st.slider(
        "IoU threshold",
        IOU_STEPS[0] / 100,
        IOU_STEPS[-1] / 100,
        step=0.01,
        help=meaning or "The overlap that a prediction needs with a labelled object to be correct.",
        **bound("iou", view.iou, view.set_iou),
    )


def confidence_slider(name: str, key: str, data: Dataset, conf: float, apply: Callable[[float], None]) -> None:
    low, high = data.derived(score_range)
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
    page, titles = view.page, list(parts)
    present = view.tabs[page] if view.tabs.get(page) in parts else titles[0]
    tabs = st.tabs(titles, **bound(f"{page}-tab", present, lambda title: view.tabs.update({page: title})))
    for tab, show in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                show(view)


def progress_in(place: DeltaGenerator) -> Progress:
    """Redraws only for a visible step."""
    shown = -1.0

    def progress(share: float, step: str) -> None:
        nonlocal shown
        if share - shown >= 0.02:
            place.progress(shown := share, step)

    return progress


def warnings_link(view: View, runs: Sequence[Dataset] = ()) -> None:
    """Those of `runs`, or else of the shown one."""
    if notices := list(dict.fromkeys(notice for data in runs or [view.loaded] for notice in data.notices)):
        label = f":orange[{counted(len(notices), 'warning')}]"
        st.page_link("pages/data_page.py", label=label, icon=":material/warning:", help=literal(notices[0].text))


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


def _on_fresh_click(key: str, handle: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """A new key after each click clears the widget's own selection, so that the same spot can be clicked again."""
    current = f"{key}-{st.session_state.setdefault(f'{key}-clicks', 0)}"

    def clicked() -> None:
        st.session_state[f"{key}-clicks"] += 1
        handle(st.session_state[current]["selection"])

    return {"key": current, "on_select": clicked}


class _Finished(go.Figure):  # type: ignore[misc]
    """Hands a figure over as it is. Plotly would copy it twice and add a template, which costs ten times as much."""

    def __init__(self, figure: Figure) -> None:
        # Streamlit puts its theme into the template.
        self._figure = {"data": figure["data"], "layout": {"template": {"layout": {}}, **figure["layout"]}}

    def to_dict(self) -> Figure:
        return self._figure


def chart(figure: Figure, key: str, alt: str, on_click: Callable[[dict[str, Any]], object] | None = None) -> None:
    """`on_click` gets the clicked point."""

    def handle(selection: dict[str, Any]) -> None:
        if on_click and selection["points"]:
            on_click(selection["points"][0])

    options = {"selection_mode": "points", **_on_fresh_click(key, handle)} if on_click else {"key": key}
    st.plotly_chart(_Finished(figure), config={"displayModeBar": False}, alt=alt, **options)


def table(
    rows: list[dict[str, Any]],
    key: str,
    alt: str,
    on_click: Callable[[int, str], None],
    columns: Sequence[str] | None = None,
    config: Mapping[str, Any] | None = None,
    height: Literal["auto", "content"] = "auto",
) -> None:
    """A sortable table. `on_click` gets the clicked cell's row, as given here, and its column."""

    def handle(selection: dict[str, Any]) -> None:
        for row, column in selection["cells"][:1]:
            on_click(row, column)

    if not rows:
        return
    formats = {name: st.column_config.NumberColumn(format="%.3f") for name in ("Precision", "Recall", "F1", "AP")}
    st.dataframe(
        rows,
        hide_index=True,
        column_order=columns,
        column_config={**formats, **(config or {})},
        height=height,
        placeholder="–",
        selection_mode="single-cell",
        alt=alt,
        **_on_fresh_click(key, handle),
    )


def confidence_setter(view: View) -> Callable[[dict[str, Any]], None]:
    return lambda point: view.set_conf(simplest_conf(view.data, point["customdata"]))
