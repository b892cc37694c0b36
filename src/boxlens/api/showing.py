"""How results show in a notebook."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from boxlens.api.opened import require_labels
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.render.charts.figure import Figure

if TYPE_CHECKING:
    import plotly.graph_objects as go

NOTEBOOK_CLASSES = 20
"""The longest table of classes that a notebook shows."""


def html_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row('th', header)}{''.join(row('td', cells) for cells in rows)}</table>"


def html_page(caption: str, content: str, remarks: Iterable[str] = (), warnings: Iterable[str] = ()) -> str:
    """`content` is HTML, and the rest is text."""
    first, *rest = (
        f"<p>{html.escape(text)}</p>" for text in (caption, *remarks, *(f"Warning: {each}" for each in warnings))
    )
    # The class keeps MathJax from reading dollar signs in users' names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{first}{content}{"".join(rest)}</div>'


def require_plottable(data: Dataset, name: str) -> None:
    """A figure that the data cannot give would be empty, and look like a detector that finds nothing."""
    require_labels(data, "A figure")
    if name != "errors" and data.slice.note:
        raise InputError(f"The figure {name} needs a slice with both kinds of error. {data.slice.note}")
    if name in ("ap_by_iou", "error_costs") and not data.has_ap:
        raise InputError(f"The figure {name} needs predictions with scores.")


def plotly_figure(figures: Mapping[str, Callable[[], Figure]], name: str) -> "go.Figure":
    import plotly.graph_objects as go  # Slow to load.

    if name not in figures:
        raise InputError(f"Unknown figure {name!r}; expected one of {', '.join(figures)}.")
    return go.Figure(figures[name]()).update_layout(height=400, template="plotly_white")
