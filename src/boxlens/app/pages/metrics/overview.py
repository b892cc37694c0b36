"""The headline figures, and the tables by class and by size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.metrics.best_f1 import show_beside_best_f1
from boxlens.app.pages.metrics.official import show_official
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable, controls
from boxlens.app.widgets.gallery.cards import Gallery, addressed
from boxlens.app.widgets.gallery.selection import Selection, gallery_of
from boxlens.app.widgets.never_predicted import never_predicted_menu
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.tiles import show_tiles
from boxlens.app.widgets.toolbar.sliders import take_clicked_total
from boxlens.core.arrays import Flags
from boxlens.core.boxes import Boxes
from boxlens.core.wording import ap_name, ratio_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import class_aps
from boxlens.engine.metrics.breakdown import SIZE_TITLES, Group, by_class, by_size, mean_ap, size_of
from boxlens.engine.metrics.counts import count
from boxlens.features.report.document import run_report
from boxlens.render.sentences import slice_sentence

_VERDICTS = {"TP": "Correct (TP)", "FP": "Wrong (FP)", "FN": "Missed (FN)", "Ignored": "Ignored"}
_VERDICTS_OF_COLUMN = {
    **{verdict: (verdict,) for verdict in _VERDICTS},
    "Objects": ("TP", "FN"),
    "Precision": ("TP", "FP"),
    "Recall": ("TP", "FN"),
}
Members = Callable[[Boxes], Flags]


def of_class(class_index: int | None) -> Members:
    return lambda boxes: np.ones(len(boxes), dtype=bool) if class_index is None else boxes.class_index == class_index


def _report_button(view: View) -> None:
    run, evaluation = view.workspace.runs[view.run], view.evaluation
    controls.report_button(lambda: run_report(run, evaluation), "this run")


@addressed("figure")
def _open(view: View, column: str, class_name: str | None, size: str | None) -> Gallery:
    """The boxes behind a total or a tile, or behind a cell of the table by class or by size."""
    return behind_figure(view.evaluation, size or class_name or "All classes", column, class_name, size)


def behind_figure(
    evaluation: Evaluation, group: str, column: str, class_name: str | None, size: str | None = None
) -> Gallery:
    """`group` names the boxes in the title, and `column` is the figure's own title, such as Recall."""
    data, matches, verdicts = evaluation.data, evaluation.matches, _VERDICTS_OF_COLUMN.get(column, ("FP", "FN"))
    in_class = of_class(None if class_name is None else data.classes.index(class_name))

    def members(boxes: Boxes) -> Flags:
        return in_class(boxes) & (size_of(boxes) == SIZE_TITLES.index(size)) if size else in_class(boxes)

    wrong, missed = evaluation.errors()
    gt_in, pred_in = members(data.gt), members(data.pred)
    preds = {
        "TP": matches.hits.pred[gt_in[matches.hits.gt]],
        "FP": np.flatnonzero(wrong & pred_in),
        "Ignored": matches.on_ignored.pred[pred_in[matches.on_ignored.pred]],
    }
    pred = np.concatenate([rows[: len(rows) * (verdict in verdicts)] for verdict, rows in preds.items()])
    title = f"{group}, {' and '.join(_VERDICTS[verdict] for verdict in verdicts)}"
    return gallery_of(Selection(title, evaluation, pred, np.flatnonzero(missed & gt_in & ("FN" in verdicts))))


def headline(view: View) -> None:
    """What the toolbar's totals lack."""
    if clicked := take_clicked_total():
        _open(view, clicked, view.class_name, None)
    counts, group, chosen = count(view.evaluation, view.class_index), view.class_name or "All classes", view.data.slice
    ap = mean_ap(class_aps(view.evaluation), view.class_index)
    tiles = {"AP": (f"{ap_name(view.class_index)} at IoU {threshold_text(view.settings.iou)}", ratio_text(ap))}
    if counts.ignored:
        tiles["Ignored"] = ("Ignored", f"{counts.ignored:,}")
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(width=150 * len(tiles)):
                show_tiles(tiles, lambda name: _open(view, name, view.class_name, None))
            show_beside_best_f1(view)
            st.space("stretch")
            never_predicted_menu(view)
            _report_button(view)
        st.caption(literal(f"{group} · {view.settings}. Click any number, bar or cell to see its boxes."))
        if chosen.where:
            st.caption(literal(slice_sentence(view.data)))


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
    rows: list[dict[str, Any]] = [
        {
            title: group.name,
            "Objects": group.counts.tp + group.counts.fn,
            "TP": group.counts.tp,
            "FP": group.counts.fp,
            "FN": group.counts.fn,
            "Precision": group.counts.precision,
            "Recall": group.counts.recall,
            "F1": group.counts.f1,
            "AP": group.ap,
        }
        for group in groups
    ]

    def clicked(row: int, column: str) -> None:
        name = groups[row].name
        _open(view, column, *((name, None) if title == "Class" else (view.class_name, name)))

    clickable.table(rows, f"by-{title}", f"Metrics by {title.lower()}", clicked, columns)
