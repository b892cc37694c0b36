"""The figures that a protocol's own tool prints."""

import streamlit as st

from boxlens.app.pages.metrics.other_figure import explain
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.core.protocols import ULTRALYTICS_VERSIONS, ultralytics_title
from boxlens.core.wording import ratio_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.official import OfficialFigures, official_figures

_OLDEST, _, _NEWEST = ULTRALYTICS_VERSIONS


def show_official(view: View) -> None:
    """Beside the tables. Ultralytics' figures stand at the top of the page instead."""
    if not (official := official_figures(view.evaluation)):
        return
    if official.key != "ultralytics":
        st.markdown(f"**{official.tool.heading}**", help=f"{official.tool.about} They do not follow the sliders.")
        cells = [f"{title} **{ratio_text(official.values[key])}**" for key, title in official.titles.items()]
        for column, texts in zip(st.columns(3), (cells[0::3], cells[1::3], cells[2::3]), strict=True):
            column.markdown("  \n".join(texts))
    else:
        _show_by_class(view, official)
    for note in official.notes:
        st.caption(note)


def _show_by_class(view: View, official: OfficialFigures) -> None:
    names = list(official.by_class)
    rows = [
        {"Class": name, **{official.titles[key]: value for key, value in figures.items()}}
        for name, figures in official.by_class.items()
    ]

    def clicked(row: int, column: str) -> None:
        view.set_class(None)
        explore_boxes(view, column, "class", names[row])

    st.markdown(
        "**Each class as Ultralytics prints it**", help=f"{official.tool.about} They do not follow the sliders."
    )
    formats = {title: st.column_config.NumberColumn(format="%.3f") for title in official.titles.values()}
    clickable.table(rows, "by-class-official", "Ultralytics' figures by class", clicked, config=formats)


def show_ultralytics(view: View) -> None:
    """Under its protocol, or where the files look like its run. A click on a figure says why ours differs."""
    ours = view.evaluation
    if ours.protocol.official == "ultralytics":
        _show_line(view, ours.protocol.title, ours)
    elif view.loaded.from_ultralytics and ours.data.has_ap and len(ours.data.gt):
        newest, oldest = (ours.at(protocol=name, rule=None, max_dets=None) for name in (_NEWEST, _OLDEST))
        with st.container(horizontal=True, gap="medium"):
            _show_line(view, "Ultralytics", newest)
            _show_line(
                view, ultralytics_title(_OLDEST, _OLDEST).removeprefix("Ultralytics "), oldest, ("map50", "map50_95")
            )


def _show_line(view: View, title: str, under: Evaluation, only: tuple[str, ...] = ()) -> None:
    official = official_figures(under)
    assert official
    values = official.of_class(view.class_index)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.markdown(f":gray[{title}:]", width="content")
        for key, value in values.items():
            if value is not None and key in (only or values):
                st.button(
                    f"{official.titles[key]} **{ratio_text(value)}**",
                    key=f"{under.protocol.name}-{key}",
                    type="tertiary",
                    help=f"As {under.protocol.title} prints it. Click to see why ours differs.",
                    on_click=explain,
                    args=(view, value, f"{under.protocol.name}:{key}"),
                )
