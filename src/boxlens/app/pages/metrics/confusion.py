"""The confusion matrix."""

import numpy as np
import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.components import component
from boxlens.app.widgets.navigation import explore_boxes, in_address
from boxlens.engine.metrics.confusion import BACKGROUND, OTHER_CLASSES, commonest_mix_ups, confusion, most_confused

_FEW = 15
_MANY = 100
_MIX_UPS = 30


def _most_shown(view: View) -> int:
    return view.place.choice("shown", (_FEW, _MANY), _FEW)


def _open_cell(view: View, labelled: str, predicted: str) -> None:
    """The class filter only decides which classes the matrix shows, so it must not narrow a cell."""
    first = view.class_name
    view.set_class(None)
    explore_boxes(view, "", "cell", labelled, predicted, first, _most_shown(view))


def show_confusion(view: View) -> None:
    evaluation, classes = view.evaluation, view.data.classes
    entries = confusion(evaluation)
    present = len(most_confused(entries, None, len(classes)))
    if not present:
        st.info("There are no objects and no kept predictions to count.")
        return

    most = _most_shown(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("The diagonal holds the correct predictions. Bluer is a larger share of the row.")
        scopes = {
            _FEW: f"The {_FEW} most confused",
            _MANY: f"All {present}" if present <= _MANY else f"The top {_MANY}",
        }
        if present > _FEW:
            st.segmented_control(
                "Classes shown",
                list(scopes),
                format_func=scopes.__getitem__,
                required=True,
                label_visibility="collapsed",
                **in_address(view, "shown", most, _FEW),
            )
    shown = most_confused(entries, view.class_index, most)
    names = [
        *(classes[class_index] for class_index in shown),
        *([OTHER_CLASSES] if len(shown) < present else []),
        BACKGROUND,
    ]
    place = np.full(len(classes) + 1, len(shown))
    place[shown], place[-1] = np.arange(len(shown)), len(names) - 1
    rows, columns = place[entries.labelled], place[entries.predicted]
    # Among the other classes, right and wrong would share one cell, so it stays empty.
    counted = (rows != len(shown)) | (columns != len(shown))
    folded = np.bincount((rows * len(names) + columns)[counted], minlength=len(names) ** 2).reshape(len(names), -1)

    left, right = st.columns([5, 2], gap="medium") if len(names) <= 2 * _FEW else (st.container(), st.container())
    with left:
        payload = {"names": names, "counts": folded.tolist()}
        if cell := component(__file__, "matrix")(key="confusion", data=payload, on_opened_change=lambda: None).opened:
            _open_cell(view, names[cell["row"]], names[cell["column"]])
    with right:
        mix_ups = commonest_mix_ups(entries, _MIX_UPS)
        st.markdown("**Commonest mix-ups**" if mix_ups else "No class is taken for another.")

        def open_mix_up(row: int, column: str) -> None:
            labelled, predicted, _ = mix_ups[row]
            _open_cell(view, classes[labelled], classes[predicted])

        table = [{"Labelled": classes[a], "Predicted": classes[b], "Boxes": number} for a, b, number in mix_ups]
        clickable.table(table, "mix-ups", "Commonest mix-ups", open_mix_up)
