"""Two runs without labels: how far they agree. Neither is called better."""

from typing import Any

import numpy as np

from boxlens.core.wording import number_of
from boxlens.features.comparison.changes import SAME_MISTAKE
from boxlens.features.comparison.runs import Comparison
from boxlens.features.predictions import kept_rows

COLUMNS = {"a": "A", "b": "B", "both": "In both", "only_a": "Only in A", "only_b": "Only in B"}
COLUMNS |= {"other_class": "Another class"}
METHOD = (
    f"Boxes pair one to one, from IoU {SAME_MISTAKE:g}: first within their class, and then across classes. "
    "A pair of two classes is listed under B's class."
)


def _amounts(comparison: Comparison) -> dict[str, np.ndarray]:
    """For each key of `COLUMNS`, the number of boxes by class."""
    a, b = (each.data.pred.class_index[kept_rows(each)] for each in comparison.evaluations)
    changed = {key: comparison.boxes_of(key).class_index[comparison.changed(key)] for key in comparison.kinds}
    members = {"a": a, "b": b, **changed}
    found = {key: np.bincount(classes, minlength=len(comparison.data.classes)) for key, classes in members.items()}
    found["both"] = found["b"] - found["only_b"] - found["other_class"]
    return {key: found[key] for key in COLUMNS}


def overall(comparison: Comparison, class_index: int | None = None) -> dict[str, int]:
    chosen = slice(None) if class_index is None else class_index
    return {key: int(np.sum(amounts[chosen])) for key, amounts in _amounts(comparison).items()}


def by_class(comparison: Comparison) -> dict[str, dict[str, int]]:
    """The classes that either run has a box of, those with most disagreements first."""
    amounts = _amounts(comparison)
    order = np.argsort(2 * amounts["both"] - amounts["a"] - amounts["b"], kind="stable")
    return {
        comparison.data.classes[index]: {key: column.item(index) for key, column in amounts.items()}
        for index in order[(amounts["a"] + amounts["b"])[order] > 0].tolist()
    }


def class_cells(comparison: Comparison) -> list[tuple[str, ...]]:
    return [(name, *(f"{amount:,}" for amount in row.values())) for name, row in by_class(comparison).items()]


def summary(comparison: Comparison, class_index: int | None = None) -> str:
    totals = overall(comparison, class_index)
    agreed = f"The runs agree on {number_of(totals['both'], 'box', 'boxes')}"
    return f"{agreed}, of A's {totals['a']:,} and B's {totals['b']:,}. Only labels can say which run is better."


def to_dict(comparison: Comparison) -> dict[str, Any]:
    return {"verdict": summary(comparison), "boxes": overall(comparison), "classes": by_class(comparison)}
