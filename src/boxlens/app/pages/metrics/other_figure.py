"""A figure that another tool printed: which tool gives it, and the way from it to ours."""

from typing import Any

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import explore_boxes, in_address
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.core.wording import ap_name, number_of, score_text, threshold_text
from boxlens.engine.metrics.methods import figure
from boxlens.features.other_tools.figures import ToolFigure, matching, nearest, tool_figures, under_other_settings
from boxlens.features.other_tools.typed import TypedFigure, parse_figure
from boxlens.features.other_tools.walk import Step, boxes_of_step, our_method, size_of_step, steps

TAB = "Why do my numbers differ?"
_FEWEST_SURE_DECIMALS = 3
_HIGH_CUT = 0.01


def explain(view: View, value: float, address: str) -> None:
    """Opens the tab on a known figure. `address` is that of its `ToolFigure`."""
    view.navigation.tabs[view.navigation.page] = TAB
    view.place.set(printed=f"{value:.6f}", tool=address)


def show_other_figure(view: View) -> None:
    text = view.place.get("printed") or ""
    st.text_input(
        "The figure that another tool printed" + (f" for {literal(view.class_name)}" if view.class_name else ""),
        placeholder="Such as 0.485 or 48.5, then Enter",
        help="An AP, a precision or a recall, with all its digits. For one class, choose that class at the top.",
        width=360,
        **in_address(view, "printed", text, ""),
    )
    if not text.strip():
        return
    try:
        typed = parse_figure(text)
    except InputError as error:
        st.warning(str(error))
        return
    with st.spinner("Computing each tool's figures"):
        figures = tool_figures(view.evaluation, view.class_index)
    if found := matching(figures, typed):
        chosen = _choose(view, found, typed)
        _show_walk(view, chosen)
        if chosen.method.protocol != view.evaluation.protocol:
            st.button("Use that protocol on every page", on_click=view.set_protocol, args=(chosen.protocol,))
    else:
        _show_no_match(view, figures, typed)
    st.divider()


def _choose(view: View, found: list[ToolFigure], typed: TypedFigure) -> ToolFigure:
    by_address = {each.address: each for each in found}
    chosen = by_address[view.place.choice("tool", by_address, found[0].address)]
    is_clear = view.place.get("tool") == chosen.address or (len(found) == 1 and typed.decimals >= _FEWEST_SURE_DECIMALS)
    st.success(f"{typed} {'is' if is_clear else 'can be'} the **{chosen.title}**.")
    if len(found) > 1:
        st.selectbox(
            f"{len(found)} figures round to {typed}. Which one did you type?",
            list(by_address),
            format_func=lambda address: f"{by_address[address].title}: {by_address[address].value:.6f}",
            width=480,
            **in_address(view, "tool", chosen.address, found[0].address),
        )
    return chosen


def _show_no_match(view: View, figures: list[ToolFigure], typed: TypedFigure) -> None:
    with st.spinner("Trying other settings"):
        elsewhere = under_other_settings(view.as_read, view.evaluation, typed, view.class_name)
    if elsewhere:
        change, found = elsewhere
        st.info(f"No protocol gives {typed} with these settings. It is the **{found.title}** {literal(change)}.")
        return
    closest, scores = nearest(figures, typed), view.loaded.pred.score
    st.info(
        f"No protocol gives {typed} on these boxes."
        + (f" The nearest is the **{closest.title}**, {closest.value:.6f}." if closest else "")
    )
    causes = [
        "The tool may have seen other boxes: another split or checkpoint, another image size, or other NMS settings.",
        "Ultralytics judges its boxes before it rounds and saves them, which can move the last digit that it prints.",
    ]
    if view.loaded.has_scores and len(scores) and scores.min() > _HIGH_CUT:
        cut = f"No prediction here scores below {score_text(scores.min())}, so the file was probably cut there."
        causes.insert(0, f"{cut} Validation usually keeps scores down to 0.001, which gives a higher AP.")
    st.markdown("\n".join(f"- {cause}" for cause in causes))
    if closest:
        _show_walk(view, closest)


def _show_walk(view: View, start: ToolFigure) -> None:
    ours, class_index, idle = view.evaluation, view.class_index, list[str]()
    end = our_method(ours, start.method)
    name = f"{ap_name(class_index)} at IoU {threshold_text(ours.iou)}" if end.metric == "ap" else end.metric
    with st.container(border=True, gap="xsmall", key="walk"):
        _row(f"**{start.title}**", start.value)
        for step in steps(ours, start.method):
            value, size = size_of_step(ours, step, class_index)
            boxes = sum(map(len, boxes_of_step(ours, step, class_index)))
            if size == 0 and not boxes:
                idle.append(step.topic)
                continue
            with _row(_text_of(step), value, size):
                label = number_of(boxes, "box", "boxes")
                if boxes and st.button(label, key=f"step-{step.key}", help="Those that this rule is about."):
                    explore_boxes(view, "", "step", start.address, step.key, view.class_name)
        _row(f"**The {name} shown here, under {ours.protocol.title}**", figure(ours, end, class_index))
        if idle:
            st.caption(f"These differ too, but change nothing on this data: {', '.join(idle)}.")


def _text_of(step: Step) -> str:
    return f"{step.topic[0].upper()}{step.topic[1:]}  \n:gray[There: {step.theirs}  \nHere: {step.ours}]"


def _row(text: str, value: float | None, size: float | None = None) -> Any:
    """Returns the place for a button."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text, width=600)
        st.markdown("" if size is None else f"{size:+.6f}".replace("-", "−"), width=80, text_alignment="right")
        st.markdown("–" if value is None else f"**{value:.6f}**", width=80, text_alignment="right")
        return st.container(width=130)
