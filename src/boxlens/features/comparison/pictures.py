"""One box in both runs: two crops of the same place, A on the left and B on the right."""

from dataclasses import dataclass, replace

from PIL import Image

from boxlens.core import geometry
from boxlens.core.boxes import Boxes
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import NEAR
from boxlens.features.comparison.changes import classless
from boxlens.features.comparison.notes import counterparts, no_box_line, note_line, sentence_on
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.render.drawing.marks import Mark, image_marks
from boxlens.render.drawing.pictures import Pictures

_HALF = (300, 225)
_GAP = 4
TWO_VIEWS_SIZE = (2 * _HALF[0] + _GAP, _HALF[1])


@dataclass(frozen=True)
class TwoViews:
    picture: Image.Image
    image: int
    subject: Mark
    colour: str
    """The colour of the prediction's verdict or, for a label, of its verdict in B."""
    title: str
    text: str


def on_image(comparison: Comparison, image: int) -> tuple[Evaluation, Evaluation]:
    return comparison.evaluations[0].on_image(image), comparison.evaluations[1].on_image(image)


def _marks_by_id(evaluation: Evaluation, image: int) -> dict[str, Mark]:
    return {mark.id: mark for mark in image_marks(evaluation, image)}


def _kept_counterpart(pred: Boxes, box_id: str, other: Evaluation) -> str | None:
    """The other run's counted box on the same place: of the same class if there is one, or else of any."""
    wanted, kept = (
        pred.number == int(box_id[1:]),
        replace(other.data.pred, numbering=other.data.pred.number)[other.counted],
    )
    found = (
        counterparts(own, wanted, replace(other.data, pred=others, suppressed=None)).get(box_id)
        for own, others in ((pred, kept), (classless(pred), classless(kept)))
    )
    return next(filter(None, found), None)


def two_views(comparison: Comparison, run_index: int, is_object: bool, row: int) -> TwoViews:
    """Crops and sentences for one box in both runs.

    Args:
        comparison: The two runs.
        run_index: The run that the box is taken from: 0 for A, 1 for B.
        is_object: Whether it is a label, as opposed to a prediction.
        row: Its row in that run's labels or predictions.
    """
    data = comparison.evaluations[run_index].data
    boxes = data.gt if is_object else data.pred
    image, box_id = int(boxes.image[row]), f"{'G' if is_object else 'P'}{boxes.number[row]}"
    evaluations, shown, lines = on_image(comparison, image), [], []
    pred = evaluations[run_index].data.pred
    counterpart = (
        box_id
        if is_object
        else counterparts(pred, pred.number == boxes.number[row], evaluations[1 - run_index].data).get(box_id)
    )
    if not data.has_labels:
        counterpart = _kept_counterpart(pred, box_id, evaluations[1 - run_index]) or counterpart
    for index, shown_id in enumerate((counterpart, box_id) if run_index else (box_id, counterpart)):
        by_id = _marks_by_id(comparison.evaluations[index], image)
        shown.append([by_id[each] for each in (shown_id, *by_id[shown_id].related)] if shown_id else [])
        lines.append(
            note_line(index, shown_id, sentence_on(evaluations[index], shown_id)) if shown_id else no_box_line(index)
        )
    subject = shown[run_index][0]
    # A partner that barely touches the box may be huge, and a crop that included it would make the box tiny.
    close = [mark.box for marks in shown for mark in marks if geometry.iou(mark.box, subject.box) >= NEAR]
    picture = Image.new("RGB", TWO_VIEWS_SIZE, "white")
    for index, marks in enumerate(shown):
        painter = comparison.evaluations[0].evaluator.cached(Pictures).close_up(image, [subject.box, *close], _HALF)
        painter.outline(marks[1:])
        painter.outline(marks[:1])
        painter.footnote(LETTERS[index])
        painter.name(marks)
        picture.paste(painter.picture, (index * (_HALF[0] + _GAP), 0))
    title = f"{data.images.name[image]} · {box_id} {data.classes[subject.class_index]}"
    return TwoViews(
        picture, image, subject, (shown[1][0] if is_object else subject).style.colour, title, "\n".join(lines)
    )
