"""Why do my numbers differ?"""

import streamlit as st

from boxlens.app.pages.metrics.other_figure import show_other_figure
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.core.wording import ap_name
from boxlens.engine.metrics.alternatives import alternatives
from boxlens.engine.metrics.counts import defined_counts


def show_protocols(view: View) -> None:
    show_other_figure(view)
    st.markdown("Evaluators match and average differently. Click a row to see the boxes whose verdict would change.")
    with st.spinner("Matching under every protocol and rule"):
        found = alternatives(view.evaluation, view.class_index)
    rows = [
        {
            "Protocol": (other.evaluation.protocol.title if other.evaluation.protocol.is_named else "custom")
            + (" (in use)" if other.evaluation.protocol == view.settings.effective_protocol else ""),
            "Rule": other.evaluation.protocol.rule.name,
            "Matching": other.evaluation.protocol.rule.summary,
            "Averaging": other.evaluation.protocol.averaging,
            **defined_counts(other.counts),
            ap_name(view.class_index): other.map,
            "Boxes that change": len(other.changed_pred) + len(other.changed_gt),
        }
        for other in found
    ]

    clickable.table(
        rows,
        "protocols",
        "This data under each protocol and rule",
        lambda row, _: explore_boxes(view, "", "protocol", row),
    )
