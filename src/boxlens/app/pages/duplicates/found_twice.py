"""The gallery of objects with more than one box."""

from functools import partial

import numpy as np
import streamlit as st

from boxlens.app.pages.duplicates.controls import try_on
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.grid import Card, CardShape, Gallery, show_grid
from boxlens.app.widgets.navigation import in_address
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.features.duplicates.clusters import KIND_NOUNS, DuplicateClusters, ExtraBoxKind, find_clusters
from boxlens.features.duplicates.pictures import cluster_view
from boxlens.features.duplicates.preview import survival
from boxlens.features.explore.pictures import LARGE_CROP
from boxlens.render.drawing.pictures import as_jpeg

_ALL = "all"
_MOST_ROWS = 100


def clusters_of(evaluation: Evaluation, class_index: int | None) -> DuplicateClusters:
    """Those that have a box of the chosen class."""
    clusters, classes = evaluation.evaluator.recent(8, _clusters, evaluation.settings), evaluation.data.pred.class_index
    if class_index is None:
        return clusters
    of_class = (classes[clusters.extra] == class_index) | (classes[clusters.winner] == class_index)
    return clusters[np.flatnonzero(np.isin(clusters.winner, clusters.winner[of_class]))]


def _clusters(evaluator: Evaluator, settings: Settings) -> DuplicateClusters:
    return find_clusters(Evaluation(evaluator, settings))


def show_found_twice(view: View) -> None:
    clusters, evaluation = clusters_of(view.evaluation, view.class_index), view.evaluation
    noun = "object" if len(view.data.gt) else "cluster"
    if not len(clusters):
        hint = "" if evaluation.counted.all() else " A lower confidence may show some."
        st.success(f"No {noun} has more than one box at these thresholds.{hint}")
        return
    amounts = {kind.name.lower(): int((clusters.kind == kind).sum()) for kind in ExtraBoxKind}
    kinds = [_ALL, *(kind for kind, amount in amounts.items() if amount)]
    kind = view.place.choice("kind", kinds, _ALL)
    with st.container(horizontal=True, vertical_alignment="center"):
        extras = number_of(len(clusters), "extra box", "extra boxes")
        st.markdown(f"##### {extras} on {number_of(len(clusters.bounds) - 1, noun)}", anchors=False)
        st.segmented_control(
            "Kind of extra box",
            kinds,
            format_func=lambda kind: (
                "All" if kind == _ALL else number_of(amounts[kind], *KIND_NOUNS[ExtraBoxKind[kind.upper()]])
            ),
            required=True,
            label_visibility="collapsed",
            **in_address(view, "kind", kind, _ALL),
        )
    if kind != _ALL:
        winners = clusters.winner[clusters.kind == ExtraBoxKind[kind.upper()]]
        clusters = clusters[np.flatnonzero(np.isin(clusters.winner, winners))]
    bounds = clusters.bounds
    gallery = Gallery(
        len(bounds) - 1,
        lambda index: _card(evaluation, clusters[bounds[index] : bounds[index + 1]]),
        partial(try_on, view),
        CardShape(300, lines=8 if evaluation.data.suppressed else 6),
        note=f"{evaluation.caption}. Worst first; click one to try suppression on it.",
    )
    show_grid(gallery, "found-twice", above=230)


def _card(evaluation: Evaluation, cluster: DuplicateClusters) -> Card:
    data, shown = evaluation.data, cluster_view(evaluation, cluster, LARGE_CROP, _MOST_ROWS)
    extra = shown.first_extra
    text = f"{extra.id}. {survival(data, int(cluster.extra[0]), int(cluster.winner[0]))}" if data.suppressed else ""
    return Card(as_jpeg(shown.picture), shown.title, text, extra.style.colour, (shown.image, extra.id), rows=shown.rows)
