"""One suspect as the browser component shows it."""

from dataclasses import asdict, replace
from typing import Any

from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.server.media import SCREEN_SIDE, photo_url
from boxlens.core import geometry
from boxlens.core.images import ImageInfo
from boxlens.features.review.changes import in_words
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.decision_log import Decision, DecisionLog, Entry
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import UNSUSPECTED, SuspectKind, title_of
from boxlens.render.drawing.marks import STYLES, Style, frame_of
from boxlens.render.drawing.pictures import LARGEST_SIDE

# Labels are blue, as on every page. The other colours belong to no verdict.
_LABEL = STYLES["found"]
STYLE_LIST = [
    asdict(style)
    for style in (
        replace(_LABEL, key="other", title="The rest (point for the class)"),
        replace(_LABEL, key="named", prefix=""),
        Style("offered", "", "", "#FFB84D", (3, 2), 2.5, ""),
        replace(_LABEL, key="label", title="The label in question", width=3, prefix=""),
        Style("draft", "The fix", "", "#C79BFF", (), 3, ""),
    )
]
# A box that is at least this share of the image is sharp enough in a screen-sized photo.
_SHARP_SHARE = 0.15


def screen_of(session: ReviewSession, entry: Entry) -> dict[str, Any]:
    task, suspect = session.task, entry.suspect
    label, other_side = task.label(suspect.label), task.second_set or "The model"
    shapes = [shape for shape in (label, suspect.offered) if shape]
    is_doubted = suspect.kind not in UNSUSPECTED
    is_question = is_doubted and suspect.kind != SuspectKind.UNSUPPORTED
    is_twin, outcome = suspect.kind == SuspectKind.TWICE, entry.outcome
    return {
        "title": title_of(suspect.kind, bool(task.second_set)) + "?" * is_question,
        "evidence": suspect.evidence,
        "image": suspect.image.name,
        **_photo(session, suspect.image, shapes),
        "label": _plain(label),
        "offered": _plain(suspect.offered),
        "offeredBy": "Its twin" if is_twin else "New box" if suspect.kind == SuspectKind.DRAWN else other_side,
        "usualFix": _plain(suspect.usual_fix(label)),
        "standingFix": _plain(outcome.fix if outcome else None),
        "others": [_plain(shape) for shape in _other_labels(session.log, entry)],
        "isNew": session.draft is not None,
        "isTwin": is_twin,
        "isDoubted": is_doubted,
        "isDrawn": suspect.kind == SuspectKind.DRAWN,
        "inConflict": entry.in_conflict,
        "decisions": [
            {
                "who": decision.reviewer.name.strip() or ("You" if session.reviewer.made(decision) else "Somebody"),
                "what": in_words(label, decision),
                "overruled": decision in entry.overruled,
                "time": decision.time,
                "verdict": decision.verdict,
                "fix": _plain(decision.fix),
            }
            for decision in (*entry.overruled, *entry.decisions)
        ],
    }


def _plain(shape: Shape | None) -> dict[str, Any] | None:
    return asdict(shape) if shape else None


def _photo(session: ReviewSession, image: ImageInfo, shapes: list[Shape]) -> dict[str, Any]:
    if not (place := session.task.place_of(image)):
        reach = [1.2 * max(1.0, *(shape.box[axis] for shape in shapes)) for axis in (2, 3)]
        return {"frame": image.size or reach, "photo": None, "canInspect": False}
    frame = frame_of(place[0].data, place[1])
    is_small = max(geometry.sides(shapes[0].box)) < _SHARP_SHARE * max(frame) > _SHARP_SHARE * SCREEN_SIDE
    return {"frame": frame, "photo": photo_url(*place, LARGEST_SIDE if is_small else SCREEN_SIDE), "canInspect": True}


def _other_labels(log: DecisionLog, entry: Entry) -> list[Shape]:
    """As they are now, with their fixes."""
    image, own = entry.suspect.image, {decision.id for decision in entry.decisions}
    here: list[Decision] = [fix for fix in fixes_of(log) if fix.suspect.image == image and fix.id not in own]
    fixed = {fix.suspect.label for fix in here} | {entry.suspect.label}
    untouched = (log.task.label(row) for row in log.task.index.rows_on(image) if row not in fixed)
    return [shape for shape in (*untouched, *(fix.fix for fix in here)) if shape]
