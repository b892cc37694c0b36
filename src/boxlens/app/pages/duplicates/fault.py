"""The model, or its post-processing?"""

import streamlit as st

from boxlens.app.pages.duplicates import TABS
from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import in_address, page_file
from boxlens.app.widgets.text import literal
from boxlens.core.nms_settings import Suppression
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.fault.verdict import REMEDY_HEADING, Fault, find_fault

_EXAMPLE = "(example)"


def show_fault(view: View) -> None:
    st.markdown(
        "Duplicates in a service's output come from the model or from its post-processing. "
        "To tell which, open two files of predictions: the model's raw candidates, and what the service returned."
    )
    raw, returned = _choose_runs(view)
    candidates = view.evaluator_of(raw).evaluate(view.before_nms.settings)
    if returned == _EXAMPLE:
        served = suppress(candidates.data, view.duplicates.tried)
    else:
        served = view.evaluator_of(returned).with_classes(view.settings).data
    with st.spinner("Comparing the two"):
        fault = find_fault(candidates, served)
    caveat = " This is an example, and says nothing about your service." * (returned == _EXAMPLE)
    {"neither": st.success, "unknown": st.info}.get(fault.culprit, st.warning)(f"**{literal(fault.verdict)}**{caveat}")
    _show_evidence(view, fault, raw)
    st.caption(literal(f"All judged classes · {candidates.caption}"))
    if returned == _EXAMPLE:
        st.page_link(page_file("data"), label="Open your service's output", icon=":material/folder_open:")


def _choose_runs(view: View) -> tuple[str, str]:
    """The raw candidates, and what the service returned."""
    runs, sample = view.workspace.runs, view.workspace.raw_example
    left, right = st.columns(2)
    likeliest = sample[0] if sample else max(runs, key=lambda name: len(runs[name].data.pred))
    raw = view.place.choice("raw", runs, likeliest)
    left.selectbox("The raw candidates", list(runs), **in_address(view, "raw", raw, likeliest))

    others = [name for name in runs if name != raw]
    # Runs of other detectors, as in the samples, are on other images.
    fitting = [
        name
        for name in others
        if len(runs[name].data.pred) <= len(runs[raw].data.pred) and runs[name].paired_images <= runs[raw].paired_images
    ]
    options = list(dict.fromkeys([*fitting, _EXAMPLE, *others]))
    returned = view.place.choice("served", options, options[0])
    right.selectbox(
        "What the service returned",
        options,
        format_func=lambda name: (
            f"An example: the same file after {view.duplicates.tried}" if name == _EXAMPLE else name
        ),
        **in_address(view, "served", returned, options[0]),
    )
    return raw, returned


def _show_evidence(view: View, fault: Fault, raw: str) -> None:
    widths = [3, 2, 2][: len(fault.sections)]
    for column, (heading, lines) in zip(st.columns(widths, border=True), fault.sections.items(), strict=True):
        column.markdown("\n\n".join([f"**{heading}**", *map(literal, lines)]))
        if heading == REMEDY_HEADING and fault.remedy:
            column.button("Try this setting", on_click=_try, args=(view, raw, fault.remedy.setting))


def _try(view: View, raw: str, setting: Suppression) -> None:
    view.duplicates.keep_run()
    view.set_run(raw)
    view.duplicates.tried = setting
    view.navigation.tabs["duplicates"] = TABS[1]
