"""Mount the sliders and the totals, and take over a threshold that the person has let go of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from boxlens.app.server.scheduler import scheduled
from boxlens.app.state.view import View
from boxlens.app.widgets.components import as_bytes, component, last_message
from boxlens.app.widgets.fragments import rerun_only
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.totals import MOST_POSITIONS, totals_payloads, undefined_rates
from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.lookup import IOU_STEPS

_KEY = "thresholds"
_CONFIDENCES = ("conf", "confB")


@dataclass(frozen=True)
class ShownRuns:
    """One run, or two that each have a confidence of their own."""

    evaluations: Callable[[], Sequence[Evaluation]]
    set_confidence: Callable[[int, float], None]
    """Takes the run's index and its new confidence."""


def show_sliders(view: View, runs: ShownRuns, is_live: bool, fragments: Sequence[str]) -> None:
    (_mount_alone if fragments else _mount)(view, runs, is_live, fragments)


@st.fragment(key=_KEY)
@scheduled()
def _mount_alone(view: View, runs: ShownRuns, is_live: bool, fragments: Sequence[str]) -> None:
    try:
        _mount(view, runs, is_live, fragments)
    except InputError as error:
        # A fragment that runs alone is outside the shell, which shows such errors otherwise.
        st.error(literal(str(error)))


def _mount(view: View, runs: ShownRuns, is_live: bool, fragments: Sequence[str]) -> None:
    def take_message() -> None:
        # A change of page can take the last message away, which also counts as a change.
        moved = last_message(_KEY).get("moved", {})
        if "iou" in moved:
            view.set_iou(float(moved["iou"]))
        for index, key in enumerate(_CONFIDENCES):
            if key in moved:
                runs.set_confidence(index, float(moved[key]))
        if fragments:
            rerun_only(_KEY, *fragments)

    evaluations = runs.evaluations()
    data, by_key = evaluations[0].data, dict(zip(_CONFIDENCES, evaluations, strict=False))
    class_index = data.classes.index(view.class_name) if view.class_name in data.classes else None
    payload = {
        "acknowledged": last_message(_KEY).get("serial"),
        "values": {"iou": view.settings.iou} | {key: each.conf for key, each in by_key.items()},
        "scales": {"iou": {"first": IOU_STEPS[0], "last": IOU_STEPS[-1], "exponent": -2}}
        | {key: _confidence_scale(each) for key, each in by_key.items()},
        "totals": totals_payloads(evaluations, class_index),
        "undefinedRates": undefined_rates(data),
        "sliceNote": data.slice.note,
        "scope": _scope(evaluations[0], class_index),
        "hasLabels": view.as_read.data.has_labels,
        "formsClusters": view.navigation.page == "duplicates",
        "dimsPage": not is_live,
    }
    mounted = component(__file__, "sliders")(
        key=_KEY, data=as_bytes(payload), on_message_change=take_message, on_figure_change=lambda: None
    )
    if mounted.figure:
        explore_boxes(view, str(mounted.figure))


def _scope(evaluation: Evaluation, class_index: int | None) -> list[str]:
    data = evaluation.data
    whole, images = ("Slice", int(data.images_in_slice().sum())) if data.slice.where else ("All", len(data.images))
    if data.has_labels and not data.labels_given:
        # Of labels that are being drawn from nothing, only the images that have some are judged.
        judged = data.images.labelled & data.images_in_slice() if data.slice.where else data.images.labelled
        whole, images = "Slice" if data.slice.where else "Labelled", int(judged.sum())
    return [whole if class_index is None else data.classes[class_index], number_of(images, "image")]


def _confidence_scale(evaluation: Evaluation) -> dict[str, Any]:
    """The positions are whole multiples of ten to the `exponent`: hundredths, unless the scores spread far."""
    low, high = evaluation.evaluator.score_range()
    exponent = max(-2, math.ceil(math.log10((high - low) / MOST_POSITIONS)))
    first, last = (round(end / 10**exponent, 6) for end in (low, high))
    return {"first": math.floor(first), "last": math.ceil(last), "exponent": exponent}
