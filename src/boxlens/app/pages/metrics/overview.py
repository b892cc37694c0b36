"""The headline figures, and the tables by class and by size."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from boxlens.app.pages.metrics.best_f1 import show_beside_best_f1
from boxlens.app.pages.metrics.official import show_official, show_ultralytics
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable, controls
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.app.widgets.never_predicted import never_predicted_menu
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.tiles import show_tiles
from boxlens.core.wording import ap_name, ratio_text, threshold_text
from boxlens.engine.metrics.average_precision import class_aps
from boxlens.engine.metrics.breakdown import SIZE_TITLES, Group, by_class, by_size, mean_ap
from boxlens.engine.metrics.counts import count, defined_counts
from boxlens.features.report.document import run_report
from boxlens.render.sentences import slice_sentence


def _report_button(view: View) -> None:
    run, evaluation = view.workspace.runs[view.run], view.evaluation
    controls.report_button(lambda: run_report(run, evaluation), "this run")


def headline(view: View) -> None:
    """What the toolbar's totals lack."""
    counts, group, chosen = count(view.evaluation, view.class_index), view.class_name or "All classes", view.data.slice
    ap = mean_ap(class_aps(view.evaluation), view.class_index)
    tiles = {"AP": (f"{ap_name(view.class_index)} at IoU {threshold_text(view.settings.iou)}", ratio_text(ap))}
    if counts.ignored:
        tiles["Ignored"] = ("Ignored", f"{counts.ignored:,}")
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(width=150 * len(tiles)):
                show_tiles(tiles, lambda name: explore_boxes(view, name))
            show_beside_best_f1(view)
            st.space("stretch")
            never_predicted_menu(view)
            _report_button(view)
        st.caption(literal(f"{group} · {view.evaluation.caption}. Click any number, bar or cell to see its boxes."))
        if chosen.where:
            st.caption(literal(slice_sentence(view.data)))
        show_ultralytics(view)


def tables(view: View) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        groups = by_class(view.evaluation)
        _table(view, "Class", sorted(groups, key=lambda group: -group.counts.tp - group.counts.fn))
    with right:
        sizes = by_size(view.evaluation, view.class_index)
        _table(view, "Size", sizes, ("Size", "TP", "FP", "FN", "Precision", "Recall", "AP"))
        show_official(view)


def _table(view: View, title: str, groups: list[Group], columns: Sequence[str] | None = None) -> None:
    chosen = view.data.slice
    rows: list[dict[str, Any]] = [
        {
            title: group.name,
            "Objects": group.counts.tp + group.counts.fn if chosen.has_recall else None,
            **defined_counts(group.counts),
            "Precision": group.counts.precision,
            "Recall": group.counts.recall,
            "F1": group.counts.f1,
            "AP": group.ap,
        }
        for group in groups
    ]

    def clicked(row: int, column: str) -> None:
        name = groups[row].name
        if title == "Class":
            # The table lists every class, whichever the filter has.
            view.set_class(None)
        explore_boxes(view, column, title.lower(), name if title == "Class" else SIZE_TITLES.index(name))

    clickable.table(rows, f"by-{title}", f"Metrics by {title.lower()}", clicked, columns)
