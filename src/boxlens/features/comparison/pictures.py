"""One box in both runs: two crops of the same place, A on the left and B on the right."""

from dataclasses import dataclass

from PIL import Image

from boxlens.core import geometry
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import NEAR
from boxlens.features.comparison.notes import counterparts, no_box_line, note_line, sentence_on
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.render.drawing.marks import Mark, image_marks
from boxlens.render.drawing.pictures import Pictures

_HALF = (300, 225)
_GAP = 4


@dataclass(frozen=True)
class TwoViews:
    picture: Image.Image
    image: int
    subject: Mark
    colour: str
    """That of the box or, for an object, of what B makes of it."""
    title: str
    text: str


def on_image(comparison: Comparison, image: int) -> tuple[Evaluation, Evaluation]:
    return comparison.runs[0].on_image(image), comparison.runs[1].on_image(image)


def _marks_by_id(run: Evaluation, image: int) -> dict[str, Mark]:
    return {mark.id: mark for mark in image_marks(run, image)}


def two_views(comparison: Comparison, run_index: int, is_object: bool, row: int) -> TwoViews:
    data = comparison.runs[run_index].data
    boxes = data.gt if is_object else data.pred
    image, box = int(boxes.image[row]), f"{'G' if is_object else 'P'}{boxes.number[row]}"
    runs, shown, lines = on_image(comparison, image), [], []
    own = runs[run_index].data.pred
    twin = box if is_object else counterparts(own, own.number == boxes.number[row], runs[1 - run_index].data).get(box)
    for index, name in enumerate((twin, box) if run_index else (box, twin)):
        by_id = _marks_by_id(comparison.runs[index], image)
        shown.append([by_id[each] for each in (name, *by_id[name].related)] if name else [])
        lines.append(note_line(index, name, sentence_on(runs[index], name)) if name else no_box_line(index))
    subject = shown[run_index][0]
    # A partner that barely touches the box may be huge, and framing it would lose the box.
    close = [mark.box for marks in shown for mark in marks if geometry.iou(mark.box, subject.box) >= NEAR]
    picture = Image.new("RGB", (2 * _HALF[0] + _GAP, _HALF[1]), "white")
    for index, marks in enumerate(shown):
        painter = comparison.runs[0].evaluator.cached(Pictures).close_up(image, [subject.box, *close], _HALF)
        painter.outline(marks[1:])
        painter.outline(marks[:1])
        painter.footnote(LETTERS[index])
        picture.paste(painter.picture, (index * (_HALF[0] + _GAP), 0))
    title = f"{data.images.name[image]} · {box} {data.classes[subject.class_index]}"
    return TwoViews(
        picture, image, subject, (shown[1][0] if is_object else subject).style.colour, title, "\n".join(lines)
    )
