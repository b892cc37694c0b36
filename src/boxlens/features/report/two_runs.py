"""The report's sections about the difference between two runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from boxlens.features.comparison.changes import KINDS
from boxlens.features.comparison.charts import intervals, overlaid_aps, overlaid_curves
from boxlens.features.comparison.difference import CLASS_COLUMNS, COLUMNS
from boxlens.features.comparison.differences import METHOD, Differences
from boxlens.features.comparison.pictures import two_views
from boxlens.features.comparison.runs import Comparison
from boxlens.features.report.parts import Picture, Plot, Table, class_table

_EXAMPLES = 4
_PLOTTED_CLASSES = 8


def comparison_sections(comparison: Comparison, progress: Callable[[float], None]) -> dict[str, Any]:
    differences, (tradeoff, merit) = Differences(comparison, progress), overlaid_curves(comparison)
    plots = [
        Plot("Precision against recall", tradeoff),
        Plot("F1 against confidence", merit),
        Plot("AP against the IoU threshold", overlaid_aps(comparison)),
    ]
    if moved := differences.largest_moves(_PLOTTED_CLASSES):
        plots.append(Plot("The classes whose AP moves most", intervals([(row.name, row.ap) for row in moved], "AP")))
    groups = {"Overall": differences.overall(), "COCO": differences.coco}
    return {
        "verdict": differences.verdict(),
        "method": METHOD,
        "changes": [(kind, len(comparison.changed(key)), _examples(comparison, key)) for key, kind in KINDS.items()],
        "tables": [
            Table((title, *COLUMNS), [(each.title, *each.cells) for each in rows.values()])
            for title, rows in groups.items()
            if rows
        ],
        "classes": class_table(CLASS_COLUMNS, [row.cells for row in differences.classes]),
        "plots": plots,
    }


def _examples(comparison: Comparison, key: str) -> list[Picture]:
    kind, rows = KINDS[key], comparison.changed(key)
    if key.startswith("fp_"):
        # Duplicates come last, since they have a section of their own.
        rows = rows[np.argsort(np.isin(rows, comparison.changed(key.replace("fp", "duplicates"))), kind="stable")]
    views = (two_views(comparison, kind.run_index, kind.of_objects, row) for row in rows[:_EXAMPLES].tolist())
    return [Picture(view.picture, view.title, view.text.splitlines()) for view in views]
