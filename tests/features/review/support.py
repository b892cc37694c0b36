"""A small set of labels with one error of each kind."""

from dataclasses import replace

from boxlens.features.review.decision_log import DecisionLog, Reviewer, Verdict
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import UNSUSPECTED, SuspectKind
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import open_run, photos_for, source_from
from tests.support import ROOT

FIXTURE = ROOT / "tests/features/review/schema-1"
GT, PRED = FIXTURE / "labels.json", FIXTURE / "predictions.csv"
FIRST, SECOND = Reviewer("first", "browser 1"), Reviewer("second", "browser 2")


def run_of(gt=GT, pred=PRED, images=None, as_labels=False, **options):
    side = source_from("gt", gt, **options)
    return open_run(side, replace(source_from("pred", pred), as_labels=as_labels), photos_for(gt, side, images))


def task_of(gt=GT, *preds, **options):
    return ReviewTask({f"run {number}": run_of(gt, pred, **options) for number, pred in enumerate(preds or [PRED], 1)})


def log_of(folder, task=None, scope=""):
    return DecisionLog(task or task_of(), Store(folder), scope)


def entry_of(log, kind):
    return log.entry(next(suspect for suspect in log.queue if suspect.kind == kind).subject)


def decide(folder, kind, verdict=Verdict.LABEL_WRONG, reviewer=FIRST, seen=None, fix=None, task=None, settles=False):
    """On what the store holds now, or on what was `seen` earlier."""
    log = seen or log_of(folder, task)
    entry = entry_of(log, kind)
    fix = fix or entry.suspect.usual_fix(log.task.label(entry.suspect.label))
    log.decide(entry, verdict, fix, reviewer, settles)


def fix_all(folder, task=None):
    for kind in set(SuspectKind) - {SuspectKind.SENT, *UNSUSPECTED}:
        decide(folder, kind, task=task)
    return log_of(folder, task)
