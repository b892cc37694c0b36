"""What each threshold removes and loses over the whole data set, and which to choose."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.duplicates.controls import keep_controls, method_controls
from boxlens.app.pages.duplicates.losses import lost_gallery, neighbours_gallery
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable, controls
from boxlens.app.widgets.gallery.dialog import addressed
from boxlens.app.widgets.gallery.grid import Gallery
from boxlens.app.widgets.text import literal
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.core.wording import ap_name, number_of, threshold_text
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.suppression.neighbours import NeighbourPairs
from boxlens.features.duplicates.advice import advice_for, best_free, recommended, setting_by_class
from boxlens.features.duplicates.charts import boxes_removed, f1_and_ap, removed_against_lost
from boxlens.features.duplicates.sweep import THRESHOLDS, Sweep, SweepPoint, true_neighbours
from boxlens.io.loading import Progress

_SWEEPS_KEPT = 12
_AT_RISK, _FREE = "Pairs at risk", "Loses none"
_HELP = {
    _AT_RISK: st.column_config.Column(help="Pairs of labels so close that perfect boxes would suppress each other."),
    _FREE: st.column_config.Column(help="The threshold that removes most false positives and loses no object."),
}


def _swept(evaluator: Evaluator, settings: Settings, setting: Suppression, progress: Progress) -> Sweep:
    return Sweep(evaluator.evaluate(settings), setting, lambda share: progress(share, "Trying"))


def _sweep(view: View) -> Sweep:
    setting = (
        replace(view.duplicates.tried, threshold=THRESHOLDS[0])
        if view.duplicates.tried.threshold in THRESHOLDS
        else view.duplicates.tried
    )
    bar = st.empty()
    sweep = view.evaluator.recent(
        _SWEEPS_KEPT, _swept, view.before_nms.settings, setting, progress=controls.progress_in(bar)
    )
    bar.empty()
    return sweep


def _close_pairs(view: View) -> NeighbourPairs:
    tried, data = view.duplicates.tried, view.before_nms.data
    return true_neighbours(data, replace(tried, threshold=min(THRESHOLDS[0], tried.threshold)), view.class_index)


@addressed("lost")
def _open_lost(view: View) -> Gallery:
    lost = {cost.setting: cost.lost for cost in _sweep(view).costs(view.class_index)}
    return lost_gallery(view, lost[view.duplicates.tried])


@addressed("neighbours")
def _open_neighbours(view: View) -> Gallery:
    close = _close_pairs(view)
    return neighbours_gallery(view, close[view.duplicates.tried.acts_on(close.overlap)])


def show_costs(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        method_controls(view)
        st.markdown(f"Trying **{view.duplicates.tried}**", text_alignment="right", width="stretch")
        keep_controls(view)
    sweep = _sweep(view)
    costs = sweep.costs(view.class_index)

    def choose(cost: SweepPoint) -> None:
        view.duplicates.tried = cost.setting or view.duplicates.tried

    def open_cost(position: int) -> None:
        choose(costs[position])
        if costs[position].setting and len(view.loaded.gt):
            _open_lost(view)

    if not len(view.loaded.gt):
        if not view.loaded.has_labels:
            st.info("Without labels, a lost object cannot be told from a removed duplicate. Add them on the Data page.")
        clickable.chart(
            boxes_removed(costs, view.duplicates.tried),
            "removed",
            "Boxes removed",
            lambda p: open_cost(p["customdata"]),
        )
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.info(literal(advice_for(sweep, view.class_index, view.class_name)), icon=":material/lightbulb:")
        if (best := recommended(costs)).setting:
            st.button("Try this setting", disabled=best.setting == view.duplicates.tried, on_click=choose, args=(best,))
    for column, plot, title in zip(
        st.columns(2, gap="medium"),
        (removed_against_lost, f1_and_ap),
        ("Duplicates removed against objects lost", f"F1 and {ap_name(view.class_index)}"),
        strict=True,
    ):
        with column:
            clickable.chart(
                plot(costs, view.duplicates.tried), plot.__name__, title, lambda point: open_cost(point["customdata"])
            )
    scope = f"{view.class_name or 'All classes'} · {view.before_nms.settings}"
    st.caption(literal(f"{scope}. Click a point or a row to see each object that it loses."))
    close = _close_pairs(view)
    if view.duplicates.tried.reach:
        _neighbours(view, close[view.duplicates.tried.acts_on(close.overlap)])
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**By threshold**")
        rows = [
            {"Threshold": _value(cost), **_figures(cost)}
            | (
                {_AT_RISK: int(cost.setting.acts_on(close.overlap).sum())}
                if cost.setting and view.duplicates.tried.reach
                else {}
            )
            for cost in costs
        ]
        clickable.table(rows, "by-threshold", "Costs by threshold", lambda row, column: open_cost(row), config=_HELP)
    with right:
        _by_class(view, sweep)


def _value(cost: SweepPoint | None) -> str | None:
    if cost is None:
        return None
    return threshold_text(cost.setting.threshold) if cost.setting else "off"


def _figures(cost: SweepPoint) -> dict[str, Any]:
    removed = {"FP removed": cost.fp_removed, "Duplicates": cost.duplicates_removed, "Objects lost": len(cost.lost)}
    return {**removed, "F1": cost.counts.f1, cost.ap_name: cost.ap}


def _neighbours(view: View, close_pairs: NeighbourPairs) -> None:
    pairs = number_of(len(close_pairs), "pair of objects overlaps", "pairs of objects overlap")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**From the labels alone:** {pairs} by more than {threshold_text(view.duplicates.tried.threshold)}, so "
            + (
                "even perfect boxes would suppress each other."
                if len(close_pairs)
                else "perfect boxes would all be kept."
            ),
            width="content",
        )
        if len(close_pairs):
            st.button("See them", on_click=_open_neighbours, args=(view,))


def _by_class(view: View, sweep: Sweep) -> None:
    st.markdown("**The best threshold for each class**, and the best that loses nothing")
    data, labels = view.loaded, np.unique(view.loaded.gt.class_index).tolist()
    found = [
        (class_index, recommended(costs), best_free(costs))
        for class_index in labels
        if (costs := sweep.costs(class_index))
    ]
    found.sort(key=lambda entry: -entry[1].fp_removed)
    rows = [
        {"Class": data.classes[class_index], "Threshold": _value(best), **_figures(best), _FREE: _value(free)}
        for class_index, best, free in found
    ]

    def choose(row: int, column: str) -> None:
        class_index, best, free = found[row]
        view.set_class(data.classes[class_index])
        view.duplicates.tried = (free if free and column == _FREE else best).setting or view.duplicates.tried

    _apply_by_class(view, {data.classes[class_index]: best for class_index, best, _ in found})
    columns = ("Class", "Threshold", "FP removed", "Objects lost", "F1", "AP", _FREE)
    clickable.table(rows, "nms-by-class", "Thresholds by class", choose, columns, _HELP)


def _apply_by_class(view: View, best: dict[str, SweepPoint]) -> None:
    if view.duplicates.tried.agnostic:
        st.caption("To apply a threshold for each class, turn off Across classes.")
    elif setting := setting_by_class(best):
        removed, lost = sum(each.fp_removed for each in best.values()), sum(len(each.lost) for each in best.values())
        applied = view.settings.nms == setting
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"Together they remove **{number_of(removed, 'false positive')}** "
                f"and lose **{number_of(lost, 'object')}**."
            )
            st.button(
                "In use by class" if applied else "Use by class",
                key="apply-by-class",
                disabled=applied,
                help="On every page, suppress each class at its threshold in this table, and leave the others alone.",
                on_click=view.apply_nms,
                args=(setting,),
            )
