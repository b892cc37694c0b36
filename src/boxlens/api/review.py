"""The labels that the predictions cast doubt on."""

from typing import TYPE_CHECKING, Any

from boxlens.api.evaluation import open_together
from boxlens.api.opened import require_labels
from boxlens.core.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("image", "kind", "id", "label", "box", "suggested_label", "suggested_box", "evidence")


def suspects(data: Dataset, *others: Dataset, iou: float = 0.5) -> "pd.DataFrame":
    """The queue of the Review page, most doubtful first.

    Args:
        data, others: What `load` returned for the same labels. The evidence of several runs is pooled.
        iou: For predictions without scores, which are taken as a second set of labels: the overlap that agrees.
    """
    import pandas as pd

    from boxlens.features.review.shape import Shape
    from boxlens.features.review.task import task_for  # Slow to load.
    from boxlens.io.workspace import named_runs

    opened = open_together([data, *others], {"iou": iou})
    require_labels(data, "Finding suspects")
    runs = named_runs(opened.runs)
    task = task_for(runs, next(iter(runs)), opened.settings)
    boxes, rows = task.labels.boxes, list[dict[str, Any]]()
    index_of = {row: index for index, row in enumerate(boxes.row.tolist())}
    for suspect in task.suspects:
        row: dict[str, Any] = {"image": suspect.image.name, "kind": str(suspect.kind), "evidence": suspect.evidence}
        label = None
        if suspect.label is not None:
            label = Shape.of(task.labels, boxes, index := index_of[suspect.label])
            row |= {"id": f"G{boxes.number[index]}", "label": label.name, "box": label.box}
        if fix := suspect.usual_fix(label):
            row |= {"suggested_label": fix.name, "suggested_box": fix.box}
        rows.append(dict.fromkeys(_COLUMNS) | row)
    return pd.DataFrame(rows, columns=list(_COLUMNS))
