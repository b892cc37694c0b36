"""The model, or its post-processing?"""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.fault.verdict import find_fault


def show_fault(view: View) -> None:
    runs = view.workspace.runs
    st.markdown(
        "Duplicates in a service's output come from the model or from its post-processing. "
        "To tell which, open two files of predictions: the model's raw candidates, and what the service returned."
    )
    left, right = st.columns(2, gap="medium")
    likeliest = (
        view.workspace.raw_example[0]
        if view.workspace.raw_example
        else max(runs, key=lambda name: len(runs[name].data.pred))
    )
    raw = left.selectbox("The raw candidates", list(runs), list(runs).index(likeliest))
    others = [name for name in runs if name != raw and len(runs[name].data.pred) <= len(runs[raw].data.pred)]
    example = f"An example: the same file after {view.duplicates.tried}"
    # Runs of other detectors, as in the samples, are on other images.
    same_images = [name for name in others if runs[name].paired_images <= runs[raw].paired_images]
    options = list(dict.fromkeys([*same_images, example, *(name for name in runs if name != raw)]))
    choice = right.selectbox("What the service returned", options)
    candidates = view.evaluator_of(raw).evaluate(view.before_nms.settings)
    if choice == example:
        served = suppress(candidates.data, view.duplicates.tried)
    else:
        served = view.evaluator_of(choice).with_classes(view.settings).data
    with st.spinner("Comparing the two"):
        fault = find_fault(candidates, served)
    {"neither": st.success, "unknown": st.info}.get(fault.culprit, st.warning)(f"**{literal(fault.verdict)}**")
    for heading, lines in fault.sections.items():
        st.markdown("\n".join([f"**{heading}**", "", *(f"- {literal(line)}" for line in lines)]))
    st.caption(literal(f"All judged classes · {candidates.settings}"))
    if len(runs) == 1:
        st.page_link(page_file("data"), label="Open a second file of predictions", icon=":material/folder_open:")
