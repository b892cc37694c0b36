"""The report's sections about the difference between two runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from boxlens.core.wording import listed
from boxlens.features.comparison import disagreement
from boxlens.features.comparison.charts import intervals, overlaid_aps, overlaid_curves
from boxlens.features.comparison.difference import CLASS_COLUMNS, COLUMNS
from boxlens.features.comparison.differences import METHOD, Differences
from boxlens.features.comparison.pictures import two_views
from boxlens.features.comparison.runs import Comparison
from boxlens.features.report.parts import MOST_CLASSES, ReportPicture, ReportPlot, ReportTable, class_table

_EXAMPLES = 4
_PLOTTED_CLASSES = 8


def comparison_sections(comparison: Comparison, progress: Callable[[float], None]) -> dict[str, Any]:
    """The template's context for a comparison. `progress` is called with the share of the bootstrap that is done."""
    changes = [(kind, len(comparison.changed(k)), _examples(comparison, k)) for k, kind in comparison.kinds.items()]
    if not comparison.data.has_labels:
        classes = class_table(("Class", *disagreement.COLUMNS.values()), disagreement.class_cells(comparison))
        texts = {"verdict": disagreement.summary(comparison), "method": disagreement.METHOD}
        return {**texts, "changes": changes, "classes": classes, "worse": [], "tables": [], "plots": []}
    differences, (pr_figure, f1_figure) = Differences(comparison, progress), overlaid_curves(comparison)
    plots = [
        ReportPlot("Precision against recall", pr_figure),
        ReportPlot("F1 against confidence", f1_figure),
        ReportPlot("AP against the IoU threshold", overlaid_aps(comparison)),
    ]
    if moved := differences.largest_moves(_PLOTTED_CLASSES):
        plots.append(
            ReportPlot("The classes whose AP moves most", intervals([(row.name, row.ap) for row in moved], "AP"))
        )
    return {
        "verdict": differences.verdict(),
        "method": METHOD,
        "worse": [each.sentence for each in differences.worse_slices],
        "changes": changes,
        "tables": [
            ReportTable((title, *COLUMNS), [(each.title, *each.cells) for each in rows.values()])
            for title, rows in differences.tables().items()
        ]
        + [
            ReportTable(
                (look.title, *COLUMNS),
                [(each.title, *each.cells) for each in look.metrics.values()],
                look.caption + (f" · {listed(look.classes, MOST_CLASSES)}" if look.classes else ""),
            )
            for look in differences.second_looks()
        ],
        "classes": class_table(CLASS_COLUMNS, [row.cells for row in differences.classes]),
        "plots": [] if comparison.data.slice.note else plots,
    }


def _examples(comparison: Comparison, key: str) -> list[ReportPicture]:
    kind, rows = comparison.kinds[key], comparison.changed(key)
    if key.startswith("fp_"):
        # Duplicates come last, since they have a section of their own.
        rows = rows[np.argsort(np.isin(rows, comparison.changed(key.replace("fp", "duplicates"))), kind="stable")]
    views = (two_views(comparison, kind.run_index, kind.of_objects, row) for row in rows[:_EXAMPLES].tolist())
    return [ReportPicture(view.picture, view.title, view.text.splitlines()) for view in views]
