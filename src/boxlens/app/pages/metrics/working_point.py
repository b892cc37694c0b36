"""Choosing the confidence threshold to ship: one for all classes, or one for each."""

import json

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import in_address
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of, ratio_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.metrics.curves import curve
from boxlens.features.working_points import FEWEST_OBJECTS, ClassPoint, Goal, class_conf_of, class_points, working_point
from boxlens.render.charts.thresholds import against_confidence

_GOALS = {"f1": "Best F1", "precision": "Best recall at a precision", "recall": "Best precision at a recall"}
_USUAL_LEAST = 0.9


def show_working_point(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        goal, wanted = view.place.choice("goal", _GOALS, "f1"), {}
        st.segmented_control(
            "Goal",
            list(_GOALS),
            format_func=_GOALS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **in_address(view, "goal", goal, "f1"),
        )
        if goal != "f1":
            st.markdown("of at least", width="content")
            least = view.place.number("least", 0, 1, _USUAL_LEAST)
            kept = in_address(view, "least", least, _USUAL_LEAST)
            st.number_input(f"Required {goal}", 0.0, 1.0, step=0.01, width=140, label_visibility="collapsed", **kept)
            wanted = {f"min_{goal}": round(least, 6)}

    left, right = st.columns([2, 3], gap="medium")
    with left:
        _one_confidence(view, Goal(**wanted))
    with right:
        evaluation = view.evaluation
        _by_class(
            view, evaluation.evaluator.recent(8, _class_points, evaluation.settings.at_confidence(0), Goal(**wanted))
        )


def _class_points(evaluator: Evaluator, settings: Settings, goal: Goal) -> list[ClassPoint]:
    return class_points(Evaluation(evaluator, settings), goal)


def _rates(counts: Counts) -> dict[str, float | None]:
    return {"Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1}


def _rates_text(counts: Counts) -> str:
    return ", ".join(f"{name} **{ratio_text(value)}**" for name, value in _rates(counts).items())


def _one_confidence(view: View, goal: Goal) -> None:
    evaluation, class_index = view.evaluation, view.class_index
    conf, now = evaluation.conf_of(class_index), count(evaluation, class_index)
    if best := working_point(evaluation, goal, class_index):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Confidence **{threshold_text(best.conf)}**: {_rates_text(best.counts)}")
            applied = conf == best.conf and (class_index is not None or not view.settings.class_conf)
            title = "Applied" if applied else "Apply"
            st.button(title, type="primary", disabled=applied, on_click=view.use_conf, args=(best.conf,))
    else:
        st.warning("No confidence threshold reaches this goal. Ask for less, or lower the IoU threshold.")
    figure = against_confidence(curve(evaluation, class_index), conf, now)
    clickable.chart(figure, "goal", "Precision, recall and F1 against confidence", clickable.confidence_setter(view))


def _by_class(view: View, points: list[ClassPoint]) -> None:
    points, own = sorted(points, key=lambda each: -each.objects), dict(view.settings.class_conf)
    heading, few = st.container(), sum(each.has_few_objects for each in points)
    warning = f"{number_of(few, 'class has', 'classes have')} fewer than {FEWEST_OBJECTS} objects: too few to trust."
    trusted_only = 0 < few < len(points) and st.checkbox(f"{warning} Leave them to the slider.", key="trusted")
    if few and few == len(points):
        st.caption(warning)
    with heading:
        _use_all(view, [each for each in points if not (trusted_only and each.has_few_objects)])
    rows = [
        {"Class": each.name, "Objects": each.objects, "Confidence": each.point and each.point.conf}
        | (_rates(each.point.counts) if each.point else {})
        | {"Note": "Out of reach" if not each.point else "Too few objects" * each.has_few_objects}
        | ({"In use": own.get(each.name)} if own else {})
        for each in points
    ]

    def use(row: int, column: str) -> None:
        if point := points[row].point:
            view.set_class_conf(points[row].name, point.conf)

    columns = ("Class", "Objects", "Confidence", "In use", "Precision", "Recall", "F1", "Note")
    clickable.table(rows, "goals", "Working points by class", use, columns)
    st.caption("Click a row to use that confidence alone. Expect somewhat lower figures on new data.")


def _use_all(view: View, points: list[ClassPoint]) -> None:
    if not (class_conf := tuple(sorted(class_conf_of(points)))):
        st.markdown("**By class,** no confidence reaches this goal.")
        return
    st.markdown(f"**A confidence for each class:** {_rates_text(count(view.evaluation.at(class_conf=class_conf)))}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        applied = dict(view.settings.class_conf) == dict(class_conf)
        title = "In use by class" if applied else "Use by class"
        st.button(title, key="by-class", disabled=applied, on_click=view.change, kwargs={"class_conf": class_conf})
        content = json.dumps(dict(class_conf), indent=2, ensure_ascii=False) + "\n"
        name, icon = "class-conf.json", ":material/download:"
        st.download_button("Download JSON", content, name, "application/json", on_click="ignore", icon=icon)
        with st.popover("Set by hand"):
            _set_by_hand(view)


def _set_by_hand(view: View) -> None:
    name = st.selectbox("Class to set", view.loaded.classes, view.class_index or 0)
    st.number_input(
        "Its confidence",
        value=None,
        step=0.05,
        format="%g",
        placeholder="As the slider",
        **bound("own-conf", dict(view.settings.class_conf).get(name), lambda conf: view.set_class_conf(name, conf)),
    )
