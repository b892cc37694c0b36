"""The totals after one edit, against matching every image again. `python -m benchmarks.edits IMAGES` tries a size."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.data import write_data
from benchmarks.slices import seconds
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count
from boxlens.features.review.corrections import corrected_evaluator
from boxlens.features.review.decision_log import DecisionLog
from boxlens.features.review.edits import Edit, saved
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import Verdict
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import open_run, source_from


def totals(evaluator):
    return count(evaluator.evaluate())


def measured(log, step):
    """Makes one label a crowd. Gives the new log, and the seconds to save, to count, and to count afresh."""
    task, logs = log.task, []
    image = task.labels.images[step]
    label = task.label(task.rows_on(image)[0])
    edit = Edit(str(step), "", image.name, "G1", label, Verdict.LABEL_WRONG, replace(label, crowd=not label.crowd))
    saving = seconds(lambda: logs.append(saved(log, edit, "benchmark")[1]))
    counting = seconds(lambda: totals(corrected_evaluator(logs[0], task.first_run.evaluator)))
    corrected = corrected_evaluator(logs[0], task.first_run.evaluator)
    afresh = seconds(totals, whole := Evaluator(corrected.data))
    assert corrected.data.corrections == step + 1
    assert totals(corrected) == totals(whole)
    return logs[0], (saving, counting, afresh)


def main(images=5000):
    with tempfile.TemporaryDirectory() as name:
        flags = write_data(Path(name), images, objects=7.2, predictions=100, classes=80)
        run = open_run(source_from("gt", flags[1]), source_from("pred", flags[3]), [])
        totals(run.evaluator)
        log, times = DecisionLog(ReviewTask({"run": run}), Store(Path(name))), []
        for step in range(9):
            log, took = measured(log, step)
            times.append(took)
    saving, counting, afresh = np.median(times, axis=0) * 1000
    print(f"{len(run.data.pred):,} predictions; processor time, the median of {len(times)} edits")
    print(f"  Saving an edit: {saving:.0f} ms")
    print(f"  The totals after it: {counting:.0f} ms, {counting / afresh:.2f} of matching all again ({afresh:.0f} ms)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
