"""How far two sets of labels agree: overall, by class and by image."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.tiles import show_tiles
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.features.review.agreement import Agreement, Tally
from boxlens.features.review.suspects import SuspectKind

_KINDS = {
    "Other class": SuspectKind.WRONG_CLASS,
    "Other box": SuspectKind.LOOSE,
    "Only A": SuspectKind.UNSUPPORTED,
    "Only B": SuspectKind.MISSING,
}


def _disagreements(tally: Tally) -> dict[str, int]:
    return dict(zip(_KINDS, (tally.other_class, tally.other_box, tally.only_own, tally.only_other), strict=True))


def show_agreement(session: ReviewSession, view: View, agreement: Agreement) -> None:
    total, data = agreement.overall(), agreement.data

    def open_queue(column: str, class_name: str | None = None, image: str | None = None) -> None:
        view.set_class(class_name)
        session.filter(view, _KINDS.get(column), image)

    st.markdown(literal(f"A is {session.task.name}, and B is {session.task.second_set}."))
    tiles = {"Agreement": ratio_text(total.agreement), "Mean IoU": ratio_text(total.mean_iou)}
    tiles |= {name: f"{number:,}" for name, number in {"Agreeing pairs": total.agreed, **_disagreements(total)}.items()}
    show_tiles({name: (name, value) for name, value in tiles.items()}, open_queue)
    st.caption(
        f"Agreement is the share of all boxes with a partner of the same class at "
        f"IoU ≥ {threshold_text(view.settings.iou)}. "
        "The pairs are the best possible, whichever set comes first. Click any number to review its disagreements. "
        "These are the labels as opened; Download has the agreement after the fixes."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        _table("Class", data.classes, agreement.by_class(), lambda column, name: open_queue(column, name))
    with right:
        names = [session.task.shared(image).name for image in data.images]
        _table("Image", names, agreement.by_image(), lambda column, name: open_queue(column, image=name))


def _table(title: str, names: Sequence[str], tallies: list[Tally], on_click: Callable[[str, str], None]) -> None:
    rows: list[dict[str, Any]] = [
        {title: name, "Agreement": round(tally.agreement, 3), "Pairs": tally.agreed, **_disagreements(tally)}
        for name, tally in zip(names, tallies, strict=True)
        if tally.agreement is not None
    ]
    rows.sort(key=lambda row: (row["Agreement"], -sum(row[column] for column in _KINDS)))
    alt = f"Agreement by {title.lower()}"
    clickable.table(rows, f"agreement-{title}", alt, lambda row, column: on_click(column, rows[row][title]))
