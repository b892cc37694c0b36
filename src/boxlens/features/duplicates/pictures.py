"""One pile of boxes, close up, with a table of its members."""

from dataclasses import dataclass, replace

from PIL import Image

from boxlens.core import geometry
from boxlens.core.wording import ratio_text, score_text
from boxlens.engine.reasons import Diagnosis, Reason
from boxlens.features.duplicates.clusters import KIND_NOUNS, Kind, Piles
from boxlens.render.drawing.marks import STYLES, UNJUDGED, Mark, Style, bare_mark
from boxlens.render.drawing.pictures import Pictures

_THIN_ABOVE = 4


@dataclass(frozen=True)
class PileView:
    picture: Image.Image
    image: int
    title: str
    first_extra: Mark
    rows: list[list[str]]
    """A table, header first. Each row starts with its colour."""


def pile_view(diagnosis: Diagnosis, pile: Piles, size: tuple[int, int], most_extras: int) -> PileView:
    data, pred, winner, gt = diagnosis.data, diagnosis.data.pred, int(pile.winner[0]), int(pile.gt[0])
    image, found = int(pred.image[winner]), gt >= 0 and diagnosis.pred.reason[winner] == Reason.MATCHED
    lead = bare_mark("P", pred, winner, UNJUDGED if gt < 0 else STYLES["tp" if found else "fp"])
    label = [bare_mark("G", data.gt, gt, STYLES["found" if found else "missed"])] if gt >= 0 else []
    shown = pile[:most_extras]
    extras = [
        bare_mark("P", pred, row, _style(Kind(kind), len(pile)))
        for row, kind in zip(shown.extra.tolist(), shown.kind.tolist(), strict=True)
    ]
    painter = data.derived(Pictures).close_up(image, [mark.box for mark in (lead, *label, *extras)], size)
    painter.outline([*extras, *label])
    painter.outline([lead])

    def row(mark: Mark, role: str, score: float) -> list[str]:
        name = data.classes[mark.label] if mark.label != (label or [lead])[0].label else role
        overlaps = ("" if o is mark else ratio_text(float(geometry.iou(mark.box, o.box))) for o in (*label, lead))
        return [mark.style.colour, f"{mark.id} {name}", score_text(score), *overlaps]

    rows = [["", "Box", "Score", *(["IoU: label"] if label else []), "IoU: winner"]]
    rows.append(row(lead, "winner" if found or gt < 0 else "first, but wrong", pred.score[winner]))
    rows += map(row, extras, (KIND_NOUNS[Kind(kind)][0] for kind in shown.kind), pred.score[shown.extra])
    if len(pile) > len(shown):
        rows.append(["", f"and {len(pile) - len(shown):,} more"])
    subject = (label or [lead])[0]
    title = f"{len(pile) + 1:,} boxes on {data.classes[subject.label]} {subject.id} · {data.images[image].name}"
    return PileView(painter.picture, image, title, extras[0], rows)


def _style(kind: Kind, extras: int) -> Style:
    style = STYLES["duplicate" if kind == Kind.DUPLICATE else "fp"]
    return replace(style, width=1, dash=()) if extras > _THIN_ABOVE else style
