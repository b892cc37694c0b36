"""Errors by reason, and the confusion matrix."""

from collections.abc import Sequence

import numpy as np

from boxlens.arrays import Ints
from boxlens.charts.figure import Figure, Trace, figure, plain
from boxlens.geometry import ratio

_BLUES = [[0, "rgba(128,128,128,0.09)"], [0.1, "rgba(59,130,246,0.25)"], [1, "rgba(37,99,235,1)"]]
_NUMBERS_UP_TO = 48


def bars(rows: Sequence[tuple[str, float, str]], title: str, number_format: str) -> Figure:
    """Rows of a name, a value and a colour. A bar's `customdata` is its position."""
    names, amounts, colours = (list(column) for column in zip(*rows, strict=True))
    bar = {"type": "bar", "orientation": "h", "y": names, "customdata": list(range(len(rows))), "hoverinfo": "none"}
    longest = 1.15 * max(amounts) or 1
    traces: list[Trace] = [
        # The whole row takes a click, since the bar itself may be a sliver.
        {**bar, "x": [longest] * len(rows), "marker": {"color": "rgba(128,128,128,0.08)"}},
        {**bar, "x": amounts, "marker": {"color": colours}, "texttemplate": f"%{{x:{number_format}}}"},
    ]
    traces[1] |= {"textposition": "outside", "cliponaxis": False}
    x_axis = {"title": title, "range": [0, longest], "showticklabels": False}
    return figure(
        traces, x_axis, {"autorange": "reversed"}, barmode="overlay", showlegend=False, height=40 + 32 * len(rows)
    )


def confusion_matrix(matrix: Ints, names: Sequence[str]) -> Figure:
    """Shaded by each cell's share of its row. A cell's x and y are its column and row."""
    rows, columns = np.nonzero(matrix)
    amounts, size = matrix[rows, columns], len(names)
    share = ratio(matrix, matrix.sum(axis=1, keepdims=True))
    cell = min(44, max(14, 400 // size))
    shown = [plain(name if len(name) <= 22 else f"{name[:21]}…") for name in names]
    heat = {
        "type": "heatmap",
        "z": np.where(matrix > 0, 0.1 + 0.9 * np.sqrt(share), 0).tolist(),
        "zmin": 0,
        "zmax": 1,
    }
    heat |= {"colorscale": _BLUES, "showscale": False, "xgap": 1, "ygap": 1, "hoverinfo": "skip"}
    # Heat maps report no clicks, so each filled cell has an invisible marker.
    cells = {
        "type": "scatter",
        "mode": "markers+text" if size <= _NUMBERS_UP_TO else "markers",
        "x": columns.tolist(),
        "y": rows.tolist(),
        "text": [str(amount) if amount < 10_000 else f"{amount / 1000:.0f}k" for amount in amounts],
        "textfont": {
            "size": min(12, cell - 3),
            "color": ["white" if part > 0.45 else None for part in share[rows, columns]],
        },
        "marker": {"symbol": "square", "size": cell, "opacity": 0},
        "hovertext": [
            f"Labelled {plain(names[row])}<br>Predicted {plain(names[column])}<br>{amount:,}"
            for row, column, amount in zip(rows.tolist(), columns.tolist(), amounts, strict=True)
        ],
        "hoverinfo": "text",
    }
    axis = {
        "tickvals": list(range(size)),
        "ticktext": shown,
        "tickmode": "array",
        "showgrid": False,
        "tickfont": {"size": min(13, cell - 3)},
    }
    return figure(
        [heat, cells],
        {**axis, "title": "Predicted as", "side": "top", "tickangle": -50, "range": [-0.5, size - 0.5]},
        {**axis, "title": "Labelled as", "range": [size - 0.5, -0.5]},
        height=130 + cell * size,
        showlegend=False,
        hoverdistance=cell,
    )
