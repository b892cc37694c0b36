"""What the grid shows of one image or one box: a picture, and a few words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from boxlens.core.wording import listed, number_of, precise_text, score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import NEAR, REASONS
from boxlens.features.comparison.notes import sentence_on
from boxlens.features.explore.facets import VERDICT_TITLES
from boxlens.features.explore.judged import Verdict
from boxlens.features.explore.selection import Selection
from boxlens.render.drawing.marks import Mark, class_style, image_marks
from boxlens.render.drawing.pictures import Pictures, as_jpeg
from boxlens.render.sentences import TITLES

PHOTO_SIDE = 400
SMALL_CROP = (256, 192)
LARGE_CROP = (400, 225)
_PICTURES_KEPT = 1000
_MOST_BOXES = 1000


@dataclass(frozen=True)
class Tile:
    picture: bytes
    """A JPEG."""
    title: str
    text: str
    hint: str
    """What the title and the text have no room for."""
    colour: str
    image: int
    box: str | None


def _marks(selection: Selection, image: int) -> dict[str, Mark]:
    marks = image_marks(selection.evaluation.unsliced, image)
    if not selection.judged.has_both_sides:
        marks = [
            replace(
                mark, style=class_style(mark.class_index), caption=mark.caption.removeprefix(mark.style.prefix or "")
            )
            for mark in marks
        ]
    return {mark.id: mark for mark in marks}


# Both are cached by what they draw, so a moved slider redraws only the pictures in which a verdict has changed.
def _whole(evaluator: Evaluator, image: int, marks: tuple[Mark, ...]) -> bytes:
    thin = [replace(mark, style=replace(mark.style, width=min(mark.style.width, 2))) for mark in marks]
    return as_jpeg(evaluator.uncorrected.cached(Pictures).thumbnail(image, thin, PHOTO_SIDE))


def _crop(evaluator: Evaluator, image: int, marks: tuple[Mark, ...], is_large: bool) -> bytes:
    size = LARGE_CROP if is_large else SMALL_CROP
    return as_jpeg(evaluator.uncorrected.cached(Pictures).crop(image, marks, marks[0].id, size, captions=is_large))


def _tally(names: Iterable[str]) -> list[str]:
    return [f"{number:,} {name}" for name, number in Counter(names).most_common()]


def photo_tile(selection: Selection, image: int) -> Tile:
    """The whole image, with its chosen boxes alone."""
    judged, by_id = selection.judged, _marks(selection, image)
    boxes = judged.on_image(image)
    boxes = boxes[selection.chosen[boxes]]
    marks = tuple(by_id[judged.id_of(box)] for box in boxes[:_MOST_BOXES].tolist())
    classes = listed(_tally(judged.data.classes[index] for index in judged.class_index[boxes].tolist()), 6)
    verdicts = Counter(judged.verdict[boxes].tolist())
    text = " · ".join(f"{verdicts[each]:,} {VERDICT_TITLES[each].lower()}" for each in Verdict if verdicts[each])
    if not (judged.has_both_sides and text):
        text = classes or number_of(0, "box", "boxes")
    picture = selection.evaluation.evaluator.whole.recent(_PICTURES_KEPT, _whole, image, marks)
    return Tile(picture, judged.data.images.name[image], text, classes, "", image, None)


def crop_tile(selection: Selection, box: int, with_sentence: bool) -> Tile:
    """One box close up, with its partner and its rival."""
    judged, box_id, image = selection.judged, selection.judged.id_of(box), selection.judged.image.item(box)
    by_id, name = _marks(selection, image), judged.data.images.name[image]
    # Only a sentence can say why a box that merely touches this one is there.
    related = by_id[box_id].related if with_sentence or judged.iou[box] >= NEAR else ()
    marks = (replace(by_id[box_id], related=related), *(by_id[each] for each in related))
    picture = selection.evaluation.evaluator.whole.recent(_PICTURES_KEPT, _crop, image, marks, with_sentence)
    colour, sentence = marks[0].style.colour, _sentences(selection, image, box_id) if judged.has_both_sides else ""
    if with_sentence:
        return Tile(picture, f"{name} · {marks[0].title}", sentence, "", colour, image, box_id)
    title = judged.data.classes[marks[0].class_index]
    if box < judged.first_label and judged.data.has_scores:
        title += f" {score_text(judged.score[box])}"
    text = TITLES[REASONS[judged.reason[box]]] if judged.has_both_sides else name
    if judged.has_both_sides and judged.verdict[box] == Verdict.FN:
        title, text = f"Missed {title}", text.removeprefix("Missed, ").capitalize()
    if selection.order.endswith("iou"):
        text = f"IoU {precise_text(judged.iou[box], 2)} · {text}"
    return Tile(picture, title, text, f"{name} · {box_id}\n{sentence}", colour, image, box_id)


def _sentences(selection: Selection, image: int, box_id: str) -> str:
    def under(evaluation: Evaluation) -> str:
        return sentence_on(evaluation.unsliced.on_image(image), box_id)

    other = selection.figure and selection.figure.also_under
    return under(selection.evaluation) + (f"\nUnder {other.protocol.title}: {under(other)}" if other else "")
