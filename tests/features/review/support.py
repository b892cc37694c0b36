"""A small set of labels with one error of each kind."""

import shutil
from dataclasses import replace
from pathlib import PurePosixPath

import pytest

from boxlens.features.review.changes import changes
from boxlens.features.review.corrections import corrected_labels
from boxlens.features.review.decision_log import DecisionLog, Entry, Reviewer
from boxlens.features.review.shape import Shape
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import UNSUSPECTED, Suspect, SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import open_run, photos_for, source_from
from tests.io import examples
from tests.io.support import photo, write
from tests.released.inputs import write_inputs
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


def label_rows(labels):
    """Each label as (image without its extension, class, left, top, right, bottom), sorted."""
    boxes = labels.boxes
    return sorted(
        (PurePosixPath(labels.images[image].name).stem, labels.classes[class_index], *box)
        for image, class_index, box in zip(boxes.image, boxes.class_index, boxes.xyxy.round(2).tolist(), strict=True)
    )


def corrected_rows(log):
    return label_rows(corrected_labels(log))


def statuses(log):
    return [change.status for change in changes(log)]


def fix_label(folder, task, old, new=None, twin=0):
    """Decides that the label `old` becomes `new`, both rows as `label_rows` gives them. None adds or deletes."""
    log, fix = log_of(folder, task), new and Shape(new[1], tuple(map(float, new[2:])))
    image = next(each for each in task.labels.images if PurePosixPath(each.name).stem == (old or new)[0])
    if old:
        labels = {row: task.label(row) for row in task.rows_on(image)}
        rows = [row for row, each in labels.items() if (each.name, each.box) == (old[1], pytest.approx(old[2:]))]
        entry = log.entry(rows[twin])
    else:
        entry = Entry(Suspect(SuspectKind.DRAWN, image, None, fix, ""))
    log.decide(entry, Verdict.LABEL_WRONG, fix, FIRST)


def write_labels(path, rows, writer=examples.csv):
    """Rows as `label_rows` gives them, as a folder in one of the formats of `examples`."""
    shutil.rmtree(path, ignore_errors=True)
    return write(path, writer([(f"{image}.jpg", *rest) for image, *rest in sorted(rows, key=lambda row: row[0])]))


def alone(path, images=None, **options):
    """A task with no predictions."""
    return task_of(path, [], images=images, **options)


def schema_1_inputs(folder, name):
    """The files that the released code made `schema-1-formats/{name}.sqlite` on."""
    if name != "csv-apostrophes":
        return write_inputs(folder, name)
    write_inputs(folder, "csv")
    for table in folder.glob("*/boxes.csv"):
        # Our writer guards every such name. Other programs do not, and one file may hold both kinds.
        table.write_text(table.read_text().replace("cat", "'+cat").replace("dog", "@dog").replace("yard", "'-yard"))
    shutil.rmtree(folder / "photos")
    return write(folder, {"photos/-yard0.jpg": photo()})
