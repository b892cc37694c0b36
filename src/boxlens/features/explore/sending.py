"""A selection as suspects for Review."""

from collections.abc import Iterator
from dataclasses import replace

from boxlens.engine.evaluation import Evaluation
from boxlens.features.explore.selection import Selection
from boxlens.features.review.suspects import Suspect
from boxlens.features.review.task import ReviewTask

MOST_SENT = 500
"""At once. Each is stored, and stays in every reviewer's queue until it is decided."""


def suspects_of(selection: Selection, task: ReviewTask, as_read: Evaluation) -> Iterator[Suspect]:
    """For its first boxes, in its order. `as_read` is without the class settings, so names are those in the files."""
    judged = selection.judged
    for box in selection.boxes[:MOST_SENT].tolist():
        box_id = judged.id_of(box)
        if suspect := task.suspect_for(as_read.on_image(judged.image.item(box)), box_id):
            yield replace(suspect, evidence=f"{box_id} was sent here from Explore.")
