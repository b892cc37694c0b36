"""Labels and decisions as web/editor/editor.js takes them."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from boxlens.app.state.review import LiveLog, browser_id
from boxlens.app.widgets.editor.channel import link_to
from boxlens.core.images import ImageInfo
from boxlens.features.review.changes import in_words
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.decision_log import Decision, DecisionLog, Entry, Step
from boxlens.features.review.edits import id_of
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Subject, Verdict
from boxlens.render.drawing.marks import STYLES, Style

# Labels are blue, as on every page. The other colours belong to no verdict.
_LABEL = STYLES["found"]
_STYLES = (
    replace(_LABEL, key="other", title="The rest (point or tap for the class)"),
    replace(_LABEL, key="named", title="Label", width=2, prefix="", priority=2),
    replace(_LABEL, key="crowd", title="Crowd", dash=(3, 2), width=2, prefix="", priority=2),
    Style("conflict", "Conflict", "", "#FF7A7F", (), 2.5, "", 3),
    Style("offered", "", "", "#FFB84D", (3, 2), 2.5, ""),
    replace(_LABEL, key="label", title="The label in question", width=3, prefix="", priority=3),
    Style("draft", "The fix", "", "#C79BFF", (), 3, "", 4),
)
_STEPS_SENT = 100


def editor_payload(live: LiveLog) -> dict[str, Any]:
    log, task = live.shown, live.shown.task
    added = (decision.fix.name for decision in fixes_of(log) if decision.fix)
    own = task.labels.class_ids
    predicted = map(task.label_name, task.labels.classes) if task.second_set or not len(task.labels.boxes) else ()
    return {
        "link": link_to(live),
        "styles": _STYLES,
        "classes": sorted({*own, *predicted, *added}),
        "canTurn": any(boxes.corners is not None for data in task.runs.values() for boxes in (data.gt, data.pred)),
        "history": [_edit(log, step) for step in own_steps(log)],
    }


def own_steps(log: DecisionLog) -> list[Step]:
    """The latest that this browser can undo, oldest first. The edits of one action stay together."""
    steps = log.history_of(browser_id())
    first = steps[-_STEPS_SENT].decision.request.partition(".")[0] if len(steps) > _STEPS_SENT else None
    return [
        *(step for step in steps[:-_STEPS_SENT] if step.decision.request.startswith(f"{first}.")),
        *steps[-_STEPS_SENT:],
    ]


def _edit(log: DecisionLog, step: Step) -> dict[str, Any]:
    decision = step.decision
    label = log.task.label(decision.suspect.label)
    return {
        "id": decision.request,
        "reviewer": decision.reviewer.name,
        "image": decision.suspect.image.name,
        "label": "G" if step.subject is None else id_of(log.task, step.subject),
        "original": label or step.label or decision.suspect.offered,
        "verdict": decision.verdict,
        "fix": decision.fix,
        "before": _outcome(label, step.before),
        "after": _outcome(label, decision),
    }


def _outcome(label: Shape | None, decision: Decision | None) -> dict[str, Any]:
    is_fixed = decision is not None and decision.verdict == Verdict.LABEL_WRONG
    return {"shape": decision.fix if decision and is_fixed else label, "isDecided": decision is not None}


def labels_on(log: DecisionLog, image: ImageInfo) -> list[dict[str, Any]]:
    """Those in the files, and then each missing one that has been decided on."""
    task, aliases = log.task, defaultdict[Subject, list[str]](list)
    for own, subject in log.subjects.items():
        if own != subject:
            aliases[subject].append(id_of(task, own))
    added = [subject for subject in log.decided if isinstance(subject, tuple) and subject[0] == image.name]
    subjects: list[Subject] = [*task.rows_on(image), *added]
    return [_label(log, subject, aliases.get(subject)) for subject in subjects]


def _label(log: DecisionLog, subject: Subject, aliases: list[str] | None) -> dict[str, Any]:
    label, entry = log.task.label(subject) if isinstance(subject, int) else None, log.decided.get(subject)
    plain = {"id": id_of(log.task, subject), "original": label}
    if not entry:
        return plain
    return plain | {
        "original": label or entry.suspect.offered,
        "isAdded": label is None,
        "shape": _outcome(label, entry.outcome)["shape"],
        "aliases": aliases,
        "inConflict": entry.in_conflict,
        "decisions": [_decision(entry, each, label) for each in (*entry.overruled, *entry.decisions)],
    }


def _decision(entry: Entry, decision: Decision, label: Shape | None) -> dict[str, Any]:
    reviewer = decision.reviewer
    return {
        "who": reviewer.name.strip() or ("You" if reviewer.browser == browser_id() else "Somebody"),
        "what": in_words(label, decision),
        "overruled": decision in entry.overruled,
        "time": decision.time,
        "verdict": decision.verdict,
        "fix": decision.fix,
    }
