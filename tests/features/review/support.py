"""A small set of labels with one error of each kind."""

from dataclasses import replace

from boxlens.features.review.decision_log import Ledger, Reviewer, Verdict
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import UNSUSPECTED, Kind
from boxlens.features.review.task import Case
from boxlens.io.loading import open_run, photos_for, side_from
from tests.support import ROOT

FIXTURE = ROOT / "tests/features/review/schema-1"
GT, PRED = FIXTURE / "labels.json", FIXTURE / "predictions.csv"
FIRST, SECOND = Reviewer("first", "browser 1"), Reviewer("second", "browser 2")


def run_of(gt=GT, pred=PRED, images=None, as_labels=False, **options):
    side = side_from("gt", gt, **options)
    return open_run(side, replace(side_from("pred", pred), as_labels=as_labels), photos_for(gt, side, images))


def case_of(gt=GT, *preds, **options):
    return Case({f"run {number}": run_of(gt, pred, **options) for number, pred in enumerate(preds or [PRED], 1)})


def ledger_of(folder, case=None, scope=""):
    return Ledger(case or case_of(), Store(folder), scope)


def entry_of(ledger, kind):
    return ledger.entry(next(suspect for suspect in ledger.queue if suspect.kind == kind).subject)


def decide(folder, kind, verdict=Verdict.LABEL_WRONG, reviewer=FIRST, seen=None, fix=None, case=None, settles=False):
    """On what the store holds now, or on what was `seen` earlier."""
    ledger = seen or ledger_of(folder, case)
    entry = entry_of(ledger, kind)
    fix = fix or entry.suspect.usual_fix(ledger.case.label(entry.suspect.label))
    ledger.decide(entry, verdict, fix, reviewer, settles)


def fix_all(folder, case=None):
    for kind in set(Kind) - {Kind.SENT, *UNSUSPECTED}:
        decide(folder, kind, case=case)
    return ledger_of(folder, case)
