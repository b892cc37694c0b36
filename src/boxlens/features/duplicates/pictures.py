"""One cluster of boxes, close up, with a table of its members."""

from dataclasses import dataclass, replace

from PIL import Image

from boxlens.core.wording import ratio_text, score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import overlap
from boxlens.engine.reasons import Reason
from boxlens.features.duplicates.clusters import KIND_NOUNS, DuplicateClusters, ExtraBoxKind
from boxlens.render.drawing.marks import STYLES, UNJUDGED, Mark, Style, bare_mark
from boxlens.render.drawing.pictures import Pictures

_THIN_ABOVE = 4
_MOST_NAMED = 4
UNJUDGED_EXTRAS = (
    replace(STYLES["duplicate"], key="twice", title="Duplicate", help="A second box on the same place"),
    replace(STYLES["fp"], key="extra", title="Other extra box", help="A fragment, or another class", prefix=""),
)
"""Without labels, an extra box is not known to be wrong."""


@dataclass(frozen=True)
class ClusterView:
    picture: Image.Image
    image: int
    title: str
    first_extra: Mark
    rows: list[list[str]]
    """A table, header first. Each row starts with its colour."""


def cluster_view(
    evaluation: Evaluation, cluster: DuplicateClusters, size: tuple[int, int], most_extras: int
) -> ClusterView:
    """A crop and a table of one cluster.

    Args:
        evaluation: Where the cluster was found.
        cluster: The rows of a single cluster.
        size: The picture's width and height, in pixels.
        most_extras: How many of its extra boxes to show at most.
    """
    data, pred, winner, gt = evaluation.data, evaluation.data.pred, int(cluster.winner[0]), int(cluster.gt[0])
    image, found = int(pred.image[winner]), gt >= 0 and evaluation.pred.reason[winner] == Reason.MATCHED
    winner_mark = bare_mark(data, "P", winner, UNJUDGED if gt < 0 else STYLES["tp" if found else "fp"])
    label_marks = [bare_mark(data, "G", gt, STYLES["found" if found else "missed"])] if gt >= 0 else []
    shown = cluster[:most_extras]
    extras = [
        bare_mark(data, "P", row, _style(ExtraBoxKind(kind), len(cluster)))
        for row, kind in zip(shown.extra.tolist(), shown.kind.tolist(), strict=True)
    ]
    painter = evaluation.evaluator.cached(Pictures).close_up(
        image, [mark.box for mark in (winner_mark, *label_marks, *extras)], size
    )
    painter.outline([*extras, *label_marks])
    painter.outline([winner_mark])
    # The table has their classes and scores, and longer captions would bury so many boxes.
    painter.name([replace(mark, caption=mark.id) for mark in (winner_mark, *extras[:_MOST_NAMED])])

    def table_row(mark: Mark, description: str, row: int) -> list[str]:
        name = (
            data.classes[mark.class_index]
            if mark.class_index != (label_marks or [winner_mark])[0].class_index
            else description
        )
        with_label = [ratio_text(float(overlap(pred, row, data.gt, gt)))] if label_marks else []
        with_winner = "" if row == winner else ratio_text(float(overlap(pred, row, pred, winner)))
        return [mark.style.colour, f"{mark.id} {name}", score_text(pred.score[row]), *with_label, with_winner]

    rows = [["", "Box", "Score", *(["IoU: label"] if label_marks else []), "IoU: winner"]]
    rows.append(table_row(winner_mark, "winner" if found or gt < 0 else "first, but wrong", winner))
    rows += map(table_row, extras, (KIND_NOUNS[ExtraBoxKind(kind)][0] for kind in shown.kind), shown.extra.tolist())
    if len(cluster) > len(shown):
        rows.append(["", f"and {len(cluster) - len(shown):,} more"])
    subject = (label_marks or [winner_mark])[0]
    title = (
        f"{len(cluster) + 1:,} boxes on {data.classes[subject.class_index]} {subject.id} · {data.images.name[image]}"
    )
    return ClusterView(painter.picture, image, title, extras[0], rows)


def _style(kind: ExtraBoxKind, extras: int) -> Style:
    style = STYLES["duplicate" if kind == ExtraBoxKind.DUPLICATE else "fp"]
    return replace(style, width=1, dash=()) if extras > _THIN_ABOVE else style
