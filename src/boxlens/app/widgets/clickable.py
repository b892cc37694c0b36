"""Charts and tables whose points and cells can be clicked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import plotly.graph_objects as go
import pyarrow as pa
import streamlit as st

from boxlens.app.state.view import View
from boxlens.engine.metrics.curves import simplest_conf
from boxlens.render.charts.figure import Figure


def _on_fresh_click(key: str, handle: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """A new key after each click clears the widget's own selection, so that the same spot can be clicked again."""
    current = f"{key}-{st.session_state.setdefault(f'{key}-clicks', 0)}"

    def clicked() -> None:
        st.session_state[f"{key}-clicks"] += 1
        handle(st.session_state[current]["selection"])

    return {"key": current, "on_select": clicked}


class _Finished(go.Figure):  # type: ignore[misc]
    """Hands a figure over as it is. Plotly would copy it twice and add a template, which costs ten times as much."""

    def __init__(self, figure: Figure) -> None:
        # Streamlit puts its theme into the template.
        self._figure = {"data": figure["data"], "layout": {"template": {"layout": {}}, **figure["layout"]}}

    def to_dict(self) -> Figure:
        return self._figure


def chart(figure: Figure, key: str, alt: str, on_click: Callable[[dict[str, Any]], object] | None = None) -> None:
    """`on_click` gets the clicked point."""

    def handle(selection: dict[str, Any]) -> None:
        if on_click and selection["points"]:
            on_click(selection["points"][0])

    options = {"selection_mode": "points", **_on_fresh_click(key, handle)} if on_click else {"key": key}
    st.plotly_chart(_Finished(figure), config={"displayModeBar": False}, alt=alt, **options)


def table(
    rows: list[dict[str, Any]],
    key: str,
    alt: str,
    on_click: Callable[[int, str], None],
    columns: Sequence[str] | None = None,
    config: Mapping[str, Any] | None = None,
    height: Literal["auto", "content"] = "auto",
) -> None:
    """A sortable table. `on_click` gets the clicked cell's row, as given here, and its column."""

    def handle(selection: dict[str, Any]) -> None:
        for row, column in selection["cells"][:1]:
            on_click(row, column)

    if not rows:
        return
    names = dict.fromkeys(name for row in rows for name in row)
    formats = {
        name: st.column_config.NumberColumn(format="%.3f") for name in ("Precision", "Recall", "F1", "AP", "mAP")
    }
    # Without a type, a column of dashes would be set left.
    formats |= {name: st.column_config.NumberColumn() for name in ("Objects", "FP", "FN")}
    st.dataframe(
        # Streamlit would go by way of pandas, which takes three times as long.
        pa.table({name: pa.array([row.get(name) for row in rows], from_pandas=True) for name in names}),
        hide_index=True,
        column_order=columns,
        column_config={**formats, **(config or {})},
        height=height,
        placeholder="–",
        selection_mode="single-cell",
        alt=alt,
        **_on_fresh_click(key, handle),
    )


def button_column(key: str, about: str, on_click: Callable[[int], None]) -> Any:
    """For a table's `config`: each cell's text becomes a button. `on_click` gets the row, as given to the table."""
    return st.column_config.ButtonColumn(help=about, key=key, on_click=lambda: on_click(st.session_state[key].row))


def confidence_setter(view: View) -> Callable[[dict[str, Any]], None]:
    return lambda point: view.use_conf(simplest_conf(view.evaluation, point["customdata"]))
