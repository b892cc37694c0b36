"""The boxes behind each number. A card shows one in both runs, and opens its image side by side."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from boxlens.app.pages.compare import TABS
from boxlens.app.pages.compare.choice import comparison_of, label_of, show_image
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.cards import Card, Gallery, open_dialog, show_cards
from boxlens.core.arrays import Ints, falling
from boxlens.core.wording import counted
from boxlens.features.comparison.changes import KINDS, duplicates_of
from boxlens.features.comparison.pictures import two_views
from boxlens.features.comparison.runs import LETTERS

Heap = tuple[int, bool, Ints]
"""A side, whether they are objects, and their rows."""
GOOD, BAD = "#00C08B", "#FF6B35"
_TILE_STYLE = "".join(
    f".st-key-change-{key} button {{ border-bottom: 4px solid {GOOD if kind.good else BAD}; }}"
    for key, kind in KINDS.items()
)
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


def _gallery(view: View, title: str, about: str, heaps: Sequence[Heap]) -> Gallery:
    comparison, ends = comparison_of(view), np.cumsum([len(rows) for *_, rows in heaps])

    def card(index: int) -> Card:
        heap = int(np.searchsorted(ends, index, "right"))
        side, is_object, rows = heaps[heap]
        shown = two_views(comparison, side, is_object, int(rows[index - ends[heap]]))

        def open_image() -> None:
            show_image(view, shown.image, side, shown.subject.id)
            view.tabs["compare"] = TABS[-1]
            st.rerun()

        return Card(shown.picture, shown.title, shown.text, shown.colour, open_image)

    note = f"{about}. " + ("Most confident first; click one to open its image." if ends[-1] else "There are none.")
    return Gallery(f"{title}: {counted(int(ends[-1]), 'box', 'boxes')}", note, int(ends[-1]), card)


def _changed(view: View, kinds: Sequence[str], label: int | None) -> list[Heap]:
    return [(KINDS[kind].side, KINDS[kind].of_objects, comparison_of(view).changed(kind, label)) for kind in kinds]


def _of_one_run(view: View, side: int, verdict: str, label: int | None) -> Heap:
    run, is_object = comparison_of(view).runs[side], verdict in ("tp", "fn")
    (wrong, missed), score = run.matches.errors(run.data, run.conf), np.append(run.data.pred.score, -np.inf)
    members = {"tp": run.matches.hits.gt, "fp": np.flatnonzero(wrong), "fn": np.flatnonzero(missed)}
    rows = members[verdict] if verdict in members else duplicates_of(run)
    if label is not None:
        rows = rows[(run.data.gt if is_object else run.data.pred).label[rows] == label]
    return side, is_object, rows[falling(score[run.gt.partner[rows] if is_object else rows])]


def _scope(view: View, label: int | None) -> str:
    return "All classes" if label is None else comparison_of(view).data.classes[label]


def open_changes(view: View, kinds: Sequence[str], label: int | None) -> None:
    title = f"{_scope(view, label)}, {', then '.join(KINDS[kind].title.lower() for kind in kinds)}"
    open_dialog(_gallery(view, title, comparison_of(view).settings, _changed(view, kinds, label)))


def open_behind(view: View, metric: str, side: int | None, label: int | None) -> None:
    """The boxes behind one run's figure or, with no side, behind the difference."""
    verdicts, kinds = _BEHIND.get(metric, _BEHIND_THE_REST)
    if side is None:
        return open_changes(view, kinds, label)
    title = f"{_scope(view, label)}, {LETTERS[side]}'s {', then '.join(_NOUNS[verdict] for verdict in verdicts)}"
    heaps = [_of_one_run(view, side, verdict, label) for verdict in verdicts]
    return open_dialog(_gallery(view, title, comparison_of(view).settings, heaps))


def show_tiles(view: View, chosen: str | None = None) -> None:
    def choose(kind: str) -> None:
        view.rivals.change, view.tabs["compare"] = kind, TABS[3]

    st.html(f"<style>{_TILE_STYLE} .st-key-changes strong {{ margin-left: 0.3rem; font-size: 1.35rem; }}</style>")
    with st.container(horizontal=True, gap="xsmall", key="changes"):
        for key, kind in KINDS.items():
            st.button(
                f"{kind.title} **{len(comparison_of(view).changed(key, label_of(view))):,}**",
                key=f"change-{key}",
                type="primary" if key == chosen else "secondary",
                width="stretch",
                on_click=choose,
                args=(key,),
            )


def show_changes(view: View) -> None:
    comparison, label = comparison_of(view), label_of(view)
    # What broke is the first thing to look at.
    kinds = [kind for kind in ("broken", *KINDS) if len(comparison.changed(kind, label))]
    kind = view.rivals.change or (kinds or ["broken"])[0]
    show_tiles(view, kind)
    gallery = _gallery(view, KINDS[kind].title, KINDS[kind].help, _changed(view, [kind], label))
    show_cards(gallery, f"changes-{kind}-{gallery.size}")
