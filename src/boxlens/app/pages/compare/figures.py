"""Metrics side by side, overall and by class, and the curves overlaid."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from boxlens.app.pages.compare.choice import class_index_of, comparison_of, use_confidence
from boxlens.app.pages.compare.galleries import open_behind, open_changes, show_tiles
from boxlens.app.pages.compare.worse import show_worse_slices
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable, controls
from boxlens.app.widgets.text import literal
from boxlens.core.wording import listed
from boxlens.engine.metrics.curves import simplest_conf
from boxlens.features.comparison.charts import intervals, overlaid_aps, overlaid_curves
from boxlens.features.comparison.difference import CLASS_COLUMNS, COLUMNS, Difference
from boxlens.features.comparison.differences import METHOD, Differences
from boxlens.features.comparison.verdict import SecondLook

_PLOTTED_CLASSES = 12
_LISTED_CLASSES = 30
_RUN_INDEX = {"A": 0, "B": 1}
_NO_BARS = "Too few images have objects to give these differences an interval."


def _differences(view: View) -> Differences:
    """Kept while the comparison stands. The slow part shows its progress."""
    comparison, bar, kept = comparison_of(view), st.empty(), view.compare.differences
    if kept is None or kept.comparison is not comparison or (view.compare.thorough and not kept.resamples_official):
        show = controls.progress_in(bar)
        kept = Differences(comparison, lambda share: show(share, "Resampling the images"), view.compare.thorough)
        view.compare.differences = kept
    bar.empty()
    return kept


def _table(view: View, title: str, rows: Mapping[str, Difference], class_index: int | None) -> None:
    def clicked(row: int, column: str) -> None:
        open_behind(view, list(rows)[row], _RUN_INDEX.get(column), class_index)

    cells = [dict(zip((title, *COLUMNS), (each.title, *each.cells), strict=True)) for each in rows.values()]
    clickable.table(cells, f"compare-{title}", f"{title} of A and B", clicked, height="content")


def show_summary(view: View) -> None:
    comparison, class_index, differences = comparison_of(view), class_index_of(view), _differences(view)
    scope = "" if class_index is None else f"For {literal(comparison.data.classes[class_index])} alone: "
    lead, stop, grounds = differences.verdict(class_index).partition(". ")
    objects, stop_again, figures = grounds.partition(". ")
    st.markdown(f"{scope}**{lead}{stop.strip()}** {objects}{stop_again}")
    if figures:
        st.caption(figures)
    show_tiles(view)
    chosen = comparison.data.slice
    lacking = ("fp", "duplicates") * (not chosen.has_precision) + ("fn",) * (not chosen.has_recall)
    overall = {key: each for key, each in differences.overall(class_index).items() if key not in lacking}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _table(view, "Metric", overall, class_index)
    with right:
        rates = [key for key, each in overall.items() if not each.is_count]
        clickable.chart(
            intervals([(overall[key].title, overall[key]) for key in rates], "B − A"),
            "intervals",
            "Differences with their intervals",
            lambda point: open_behind(view, rates[int(point["customdata"])], None, class_index),
        )
        has_bars = any(each.interval for each in overall.values())
        st.caption(f"A bar that reaches the dotted line is within noise. {METHOD}" if has_bars else _NO_BARS)
    st.caption(literal(f"{comparison.caption}. AP is over all scores. Click any number to see its boxes."))
    show_worse_slices(view, differences.worse_slices)
    for look in differences.second_looks(class_index):
        _second_look(view, look)
    if (tool := differences.tool) and class_index is None:
        left, right = st.columns([3, 2], gap="medium")
        with left:
            _table(view, tool.title, differences.official, None)
        right.caption(f"{tool.about} They do not follow the sliders.")
        if not differences.resamples_official:
            label = f"Find the interval of {differences.official[tool.headline].title}"
            right.button(label, on_click=setattr, args=(view.compare, "thorough", True))


def _second_look(view: View, look: SecondLook) -> None:
    def adopt() -> None:
        if look.classes:
            view.judge_only(look.classes)
        for run_index, conf in enumerate(look.confs):
            use_confidence(view, run_index, conf)

    left, right = st.columns([3, 2], gap="medium")
    rows = [dict(zip((look.title, *COLUMNS), (each.title, *each.cells), strict=True)) for each in look.metrics.values()]
    left.dataframe(rows, hide_index=True, alt=look.caption)
    right.caption(literal(look.caption + (f" · {listed(look.classes, _LISTED_CLASSES)}" if look.classes else "")))
    right.button("Judge only the shared classes" if look.classes else "Use these confidences", on_click=adopt)


def show_classes(view: View) -> None:
    differences = _differences(view)
    classes, moved = differences.classes, differences.largest_moves(_PLOTTED_CLASSES)

    def clicked(row: int, column: str) -> None:
        class_index = classes[row].class_index
        if column in ("Fixed", "Broken"):
            open_changes(view, [column.lower()], class_index)
        elif column == "Objects":
            open_behind(view, "recall", 1, class_index)
        else:
            open_behind(view, "f1", _RUN_INDEX.get(column.rpartition(" ")[2]), class_index)

    rows = []
    for row in classes:
        numbers = (value for each in (row.f1, row.ap) for value in (each.a, each.b, each.change))
        cells = (row.name, row.objects, row.fixed, row.broken, *numbers, *row.ap.cells[3:])
        rows.append(dict(zip(CLASS_COLUMNS, cells, strict=True)))
    formats = {
        name: st.column_config.NumberColumn(format="%+.3f" if name.startswith("Δ") else "%.3f")
        for name in CLASS_COLUMNS[4:-2]
    }
    left, right = st.columns([5, 2], gap="medium")
    with left:
        clickable.table(rows, "compare-classes", "Metrics of A and B by class", clicked, config=formats)
        st.caption(
            "Losses of AP come first, and the interval is that of Δ AP. By chance alone, about one class in twenty "
            "falls beyond noise. Click any number to see its boxes."
        )
    with right:
        st.markdown("**The classes whose AP moves most.**" if moved else "No class's AP moves.")
        if moved:
            clickable.chart(
                intervals([(row.name, row.ap) for row in moved], "AP"),
                "class-intervals",
                "Differences of AP by class",
                lambda point: open_behind(view, "f1", None, moved[int(point["customdata"])].class_index),
            )


def _take_confidence(view: View, point: dict[str, Any]) -> None:
    run_index = point["curve_number"]
    use_confidence(view, run_index, simplest_conf(comparison_of(view).evaluations[run_index], point["customdata"]))


def _take_iou(view: View, point: dict[str, Any]) -> None:
    view.set_iou(round(point["x"], 6))


def show_curves(view: View) -> None:
    comparison, class_index, take = comparison_of(view), class_index_of(view), partial(_take_confidence, view)
    tradeoff, merit = overlaid_curves(comparison, class_index)
    plots = (
        ("Precision against recall", "Click to set that run's confidence.", tradeoff, take),
        ("F1 against confidence", "Each run peaks at its own.", merit, take),
        (
            "AP against the IoU threshold",
            "Click to set it.",
            overlaid_aps(comparison, class_index),
            partial(_take_iou, view),
        ),
    )
    for column, (title, hint, figure, on_click) in zip(st.columns(3, gap="medium"), plots, strict=True):
        with column:
            st.markdown(f"**{title}.** {hint}")
            clickable.chart(figure, title, title, on_click)
    st.caption(literal(f"{view.class_name if class_index is not None else 'All classes'} · {comparison.caption}"))
