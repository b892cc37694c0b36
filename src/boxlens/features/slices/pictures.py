"""Pictures of a weak slice's examples."""

from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.features.slices.weak import WeakSlice
from boxlens.render.drawing.marks import image_marks
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_SIZE = (300, 240)


def example_crops(evaluation: Evaluation, weak: WeakSlice, most: int) -> list[tuple[bytes, str]]:
    """Each as a JPEG, with the names of its image and its box."""
    return [
        (
            evaluation.evaluator.recent(64, _crop, evaluation.settings, image, box),
            evaluation.data.images.name[image] + f" {box}",
        )
        for image, box in weak.example_boxes(evaluation.data)[:most]
    ]


def _crop(evaluator: Evaluator, settings: Settings, image: int, box: str) -> bytes:
    marks = image_marks(Evaluation(evaluator, settings), image)
    return as_jpeg(evaluator.whole.cached(Pictures).crop(image, marks, box, _SIZE))
