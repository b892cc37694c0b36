"""The confusion matrix."""

import numpy as np
import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.components import component
from boxlens.app.widgets.gallery.selection import Selection, open_gallery
from boxlens.core.arrays import Flags, Ints
from boxlens.engine.metrics.confusion import Confusion, commonest_mix_ups, confusion

_FEW = 15
_MANY = 100
_MIX_UPS = 30


def _most_confused(entries: Confusion, first: int | None, most: int) -> Ints:
    """Classes that have boxes: those mixed up most (with `first`, if given), then those with most errors."""
    labelled, predicted, counts = entries.filled_cells
    own, other, counts = np.append(labelled, predicted), np.append(predicted, labelled), np.tile(counts, 2)
    wrong, classes = own != other, entries.background
    is_mixed = wrong & (other != classes if first is None else other == first)
    boxes, errors, mixed = (np.bincount(own, counts * cells, classes + 1)[:-1] for cells in (1, wrong, is_mixed))
    order = np.lexsort((-errors, -mixed, np.arange(classes) != first))
    return np.sort(order[boxes[order] > 0][:most])


def show_confusion(view: View) -> None:
    evaluation, classes = view.evaluation, view.data.classes
    entries = confusion(evaluation)
    present = len(_most_confused(entries, None, len(classes)))
    if not present:
        st.info("There are no objects and no kept predictions to count.")
        return

    def open_cell(labelled: str, predicted: str, cells: Flags) -> None:
        open_gallery(Selection(f"Labelled {labelled}, predicted {predicted}", evaluation, *entries.boxes(cells)))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("The diagonal holds the correct predictions. Bluer is a larger share of the row.")
        scopes = {
            _FEW: f"The {_FEW} most confused",
            _MANY: f"All {present}" if present <= _MANY else f"The top {_MANY}",
        }
        most = (
            _MANY
            if present <= _FEW
            else st.segmented_control(
                "Classes shown",
                list(scopes),
                default=_FEW,
                format_func=scopes.__getitem__,
                required=True,
                label_visibility="collapsed",
            )
        )
    shown = _most_confused(entries, view.class_index, most)
    names = [
        *(classes[class_index] for class_index in shown),
        *(["(other classes)"] if len(shown) < present else []),
        "(background)",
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
            row, column = cell["row"], cell["column"]
            open_cell(names[row], names[column], (rows == row) & (columns == column))
    with right:
        mix_ups = commonest_mix_ups(entries, _MIX_UPS)
        st.markdown("**Commonest mix-ups**" if mix_ups else "No class is taken for another.")

        def open_mix_up(row: int, column: str) -> None:
            labelled, predicted, _ = mix_ups[row]
            cells = (entries.labelled == labelled) & (entries.predicted == predicted)
            open_cell(classes[labelled], classes[predicted], cells)

        table = [{"Labelled": classes[a], "Predicted": classes[b], "Boxes": number} for a, b, number in mix_ups]
        clickable.table(table, "mix-ups", "Commonest mix-ups", open_mix_up)
