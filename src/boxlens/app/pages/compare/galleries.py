"""The boxes behind each number. A card shows one in both runs, and opens its image side by side."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from boxlens.app.pages.compare import TABS
from boxlens.app.pages.compare.choice import class_index_of, comparison_of, show_image
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.dialog import addressed
from boxlens.app.widgets.gallery.grid import Card, CardShape, Gallery, show_grid
from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.conditions import parse_conditions, where_text
from boxlens.core.wording import number_of
from boxlens.features.comparison.changes import ALL_KINDS, KINDS, duplicates_of
from boxlens.features.comparison.pictures import TWO_VIEWS_SIZE, two_views
from boxlens.features.comparison.runs import LETTERS
from boxlens.features.slices.by_field import narrowed
from boxlens.render.drawing.pictures import as_jpeg

BoxGroup = tuple[int, bool, Ints]
"""The index of a run, whether they are objects, and their rows."""
GOOD, BAD = "#00C08B", "#FF6B35"
_TILE_STYLE = "".join(
    f".st-key-change-{key} button {{ border-bottom: 4px solid {GOOD if kind.good else BAD}; }}"
    for key, kind in KINDS.items()
)
_CARDS = CardShape(380, TWO_VIEWS_SIZE[0] / TWO_VIEWS_SIZE[1], lines=5)
_NOUNS = {"tp": "found objects", "fp": "false positives", "fn": "misses", "duplicates": "duplicates"}
# For each metric: the boxes of one run that make it, and the changes that make its difference.
_BEHIND = {
    "tp": (("tp",), ("broken", "fixed")),
    "fp": (("fp",), ("fp_new", "fp_gone")),
    "fn": (("fn",), ("broken", "fixed")),
    "duplicates": (("duplicates",), ("duplicates_new", "duplicates_gone")),
    "precision": (("fp", "tp"), ("fp_new", "fp_gone", "broken", "fixed")),
    "recall": (("fn", "tp"), ("broken", "fixed")),
}
_BEHIND_THE_REST = (("fp", "fn"), ("broken", "fixed", "fp_new", "fp_gone"))


def _gallery(view: View, title: str, about: str, groups: Sequence[BoxGroup]) -> Gallery:
    comparison, ends = comparison_of(view), np.cumsum([len(rows) for *_, rows in groups])

    def card(index: int) -> Card:
        group = int(np.searchsorted(ends, index, "right"))
        run_index, is_object, rows = groups[group]
        shown = two_views(comparison, run_index, is_object, int(rows[index - ends[group]]))

        target = shown.image, run_index, shown.subject.id
        return Card(as_jpeg(shown.picture), shown.title, shown.text, shown.colour, target)

    def open_image(image: int, run_index: int, box: str) -> None:
        show_image(view, image, run_index, box)
        view.navigation.tabs["compare"] = TABS[-1]
        st.rerun()

    size = int(ends[-1])
    note = f"{about}." + " Most confident first; click one to open its image." * bool(size)
    return Gallery(size, card, open_image, _CARDS, f"{title}: {number_of(size, 'box', 'boxes')}", note)


def _changed(view: View, kinds: Sequence[str], class_index: int | None) -> list[BoxGroup]:
    return [
        (ALL_KINDS[kind].run_index, ALL_KINDS[kind].of_objects, comparison_of(view).changed(kind, class_index))
        for kind in kinds
    ]


def _of_one_run(view: View, run_index: int, verdict: str, class_index: int | None) -> BoxGroup:
    evaluation, is_object = comparison_of(view).evaluations[run_index], verdict in ("tp", "fn")
    (wrong, missed), score = evaluation.errors(), np.append(evaluation.data.pred.score, -np.inf)
    members = {"tp": evaluation.matches.hits.gt, "fp": np.flatnonzero(wrong), "fn": np.flatnonzero(missed)}
    rows = members[verdict] if verdict in members else duplicates_of(evaluation)
    if class_index is not None:
        rows = rows[(evaluation.data.gt if is_object else evaluation.data.pred).class_index[rows] == class_index]
    return run_index, is_object, rows[argsort_desc(score[evaluation.gt.partner[rows] if is_object else rows])]


def _scope(view: View, class_index: int | None) -> str:
    return "All classes" if class_index is None else comparison_of(view).data.classes[class_index]


def _lower_first(title: str) -> str:
    return title[0].lower() + title[1:]


def _of_changes(view: View, kinds: Sequence[str], class_index: int | None) -> Gallery:
    title = f"{_scope(view, class_index)}, {', then '.join(_lower_first(ALL_KINDS[kind].title) for kind in kinds)}"
    return _gallery(view, title, comparison_of(view).caption, _changed(view, kinds, class_index))


open_changes = addressed("changes")(_of_changes)


@addressed("worse")
def open_worse(view: View, kind: str, conditions: list[str]) -> Gallery:
    """The changes of one kind within a part of the applied slice."""
    comparison, change, where = comparison_of(view), KINDS[kind], parse_conditions(conditions)
    data = comparison.evaluations[change.run_index].within(narrowed(view.settings.where, where)).data
    rows = comparison.changed(kind)
    rows = rows[(data.gt if change.of_objects else data.pred).inside[rows]]
    title = f"{where_text(where)}, {change.title.lower()}"
    return _gallery(view, title, comparison.caption, [(change.run_index, change.of_objects, rows)])


@addressed("difference")
def open_behind(view: View, metric: str, run_index: int | None, class_index: int | None) -> Gallery:
    """The boxes behind one run's figure or, with no run, behind the difference."""
    verdicts, kinds = _BEHIND.get(metric, _BEHIND_THE_REST)
    if run_index is None:
        return _of_changes(view, kinds, class_index)
    title = (
        f"{_scope(view, class_index)}, {LETTERS[run_index]}'s {', then '.join(_NOUNS[verdict] for verdict in verdicts)}"
    )
    groups = [_of_one_run(view, run_index, verdict, class_index) for verdict in verdicts]
    return _gallery(view, title, comparison_of(view).caption, groups)


def show_tiles(view: View, chosen: str | None = None) -> None:
    def choose(kind: str) -> None:
        view.compare.change, view.navigation.tabs["compare"] = kind, TABS[3]

    st.html(f"<style>{_TILE_STYLE} .st-key-changes strong {{ margin-left: 0.3rem; font-size: 1.35rem; }}</style>")
    with st.container(horizontal=True, gap="xsmall", key="changes"):
        for key, kind in comparison_of(view).kinds.items():
            if not (kind.of_objects or comparison_of(view).data.slice.has_precision):
                continue
            st.button(
                f"{kind.title} **{len(comparison_of(view).changed(key, class_index_of(view))):,}**",
                key=f"change-{key}",
                type="primary" if key == chosen else "secondary",
                width="stretch",
                on_click=choose,
                args=(key,),
            )


def show_changes(view: View) -> None:
    comparison, class_index = comparison_of(view), class_index_of(view)
    # What broke is the first thing to look at.
    kinds = sorted(
        comparison.kinds, key=lambda kind: (not len(comparison.changed(kind, class_index)), kind != "broken")
    )
    kind = view.compare.change if view.compare.change in kinds else kinds[0]
    show_tiles(view, kind)
    gallery = _gallery(view, ALL_KINDS[kind].title, ALL_KINDS[kind].help, _changed(view, [kind], class_index))
    show_grid(gallery, "changes", above=250)
