"""The suspects round the shown one, as the browser component takes them."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from boxlens.app.pages.review.session import ReviewSession, ref_of
from boxlens.app.server.media import SCREEN_SIDE
from boxlens.app.state.view import View
from boxlens.app.widgets.editor.channel import lazy_photo_url
from boxlens.app.widgets.editor.payload import labels_on, own_steps
from boxlens.core import geometry
from boxlens.core.dataset import Dataset
from boxlens.features.review.edits import id_of
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import UNSUSPECTED, Subject, Suspect, SuspectKind, title_of
from boxlens.render.drawing.marks import UNJUDGED, bare_mark, for_stage, frame_of

_NEIGHBOURS, _OPEN_AHEAD, _UNDONE = 3, 12, 3
# A box that is at least this share of the image is sharp enough in a screen-sized photo.
_SHARP_SHARE = 0.15
_SAME_PLACE = 0.3


def window(session: ReviewSession, view: View, queue: Sequence[Suspect], shown: Subject | None) -> dict[str, Any]:
    """Enough to go on for a while without the server: the neighbours, the next open ones, and the last decided."""
    log, total = session.log, len(queue)
    position_of = {suspect.subject: position for position, suspect in enumerate(queue)}
    start = position_of.get(shown, -1) if shown is not None else -1
    neighbours = [(start + step) % total for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1)] if total else []
    later = ((start + step) % total for step in range(_NEIGHBOURS + 1, total - _NEIGHBOURS))
    ahead = list(islice((each for each in later if session.is_open(view, queue[each].subject)), _OPEN_AHEAD))
    subjects = [shown, *(queue[each].subject for each in (*neighbours, *ahead))]
    subjects += [step.subject for step in own_steps(log)[-_UNDONE:]]
    suspects = [entry.suspect for entry in map(log.entry, dict.fromkeys(subjects)) if entry]
    frames = {suspect.image: _frame(session, suspect) for suspect in reversed(suspects)}
    return {
        "at": None if shown is None else ref_of(log.task, suspects[0]),
        "total": total,
        "reach": ahead[-1] if len(ahead) == _OPEN_AHEAD else None,
        "screens": [
            _screen(session, suspect, frames[suspect.image])
            | {"position": position_of.get(suspect.subject), "isOpen": session.is_open(view, suspect.subject)}
            for suspect in suspects
        ],
        "images": {image.name: {"frame": frame, "labels": labels_on(log, image)} for image, frame in frames.items()},
    }


def _frame(session: ReviewSession, suspect: Suspect) -> tuple[float, float]:
    if place := session.task.place_of(suspect.image):
        return frame_of(place[0].data, place[1])
    shapes = [shape for shape in (session.task.label(suspect.label), suspect.offered) if shape]
    width, height = (1.2 * max(1.0, *(shape.box[axis] for shape in shapes)) for axis in (2, 3))
    return suspect.image.size or (width, height)


def _masks(data: Dataset, image: int, label: Shape | None, offered: Shape | None) -> list[dict[str, Any]]:
    """Where masks are judged, they are the evidence: the offered box's own, and that of the label at that place."""
    if data.iou_type != "segm" or not (shape := label or offered):
        return []
    found = []
    for letter, boxes, round_shape, least_iou in (("G", data.gt, shape, _SAME_PLACE), ("P", data.pred, offered, 0.999)):
        span = boxes.span(image)
        ious = geometry.iou(boxes.xyxy[span], round_shape.box) if round_shape else np.empty(0)
        if ious.max(initial=0) >= least_iou:
            found.append(for_stage(bare_mark(data, letter, span.start + int(ious.argmax()), UNJUDGED)))
    return found


def _screen(session: ReviewSession, suspect: Suspect, frame: tuple[float, float]) -> dict[str, Any]:
    task = session.task
    label, place = task.label(suspect.label), task.place_of(suspect.image)
    shape = label or suspect.offered
    is_small = bool(shape and max(geometry.sides(shape.box)) < _SHARP_SHARE * max(frame) > _SHARP_SHARE * SCREEN_SIDE)
    has_photo = place and place[0].data.images.photo[place[1]]
    is_doubted = suspect.kind not in UNSUSPECTED
    is_question = is_doubted and suspect.kind != SuspectKind.UNSUPPORTED
    is_twin, is_drawn = suspect.kind == SuspectKind.TWICE, suspect.kind == SuspectKind.DRAWN
    return {
        "ref": ref_of(task, suspect),
        "id": id_of(task, suspect.subject),
        "title": title_of(suspect.kind, bool(task.second_set)) + "?" * is_question,
        "evidence": suspect.evidence,
        "image": suspect.image.name,
        "photo": lazy_photo_url(session.live, suspect.image.name, is_small) if has_photo else None,
        "canInspect": place is not None,
        "label": label,
        "offered": suspect.offered,
        "masks": _masks(place[0].evaluate().data, place[1], label, suspect.offered) if place else [],
        "offeredBy": "Its twin" if is_twin else "New box" if is_drawn else task.second_set or "The model",
        "usualFix": suspect.usual_fix(label),
        "isTwin": is_twin,
        "isDoubted": is_doubted,
        "isDrawn": is_drawn,
    }
