"""The figures under corrected labels, for the work of the edited images alone."""

from dataclasses import replace
from operator import attrgetter

import numpy as np
import pytest

from boxlens.core.protocols import RULES
from boxlens.core.settings import Settings
from boxlens.engine import evaluator as evaluator_module
from boxlens.engine import matcher
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.grid import count_grid
from boxlens.engine.suppression import stage
from boxlens.features.review.corrections import corrected_evaluator
from boxlens.features.review.edits import id_of
from boxlens.features.review.shape import Shape
from boxlens.features.review.task import ReviewTask
from boxlens.io.workspace import samples
from tests.features.review.test_edits import Browser

VARIANTS = [
    {},
    {"protocol": "voc"},
    *({"rule": rule, "conf": 0.4} for rule in RULES),
    {"nms": "greedy_0.4"},
    {"class_map": {"car": "person"}, "nms": "greedy_0.4"},
    {"classes": ["person", "aardvark"]},
    {"iou_type": "obb"},
    {"ignore": "size=small", "where": "size=large"},
    {"rule": "optimal_count", "where": "size=large"},
]


def fresh_task():
    return ReviewTask({"run": replace(next(iter(samples().runs.values())))})


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Each kind of edit, on a third of the samples' labels in half of their images."""
    browser, random = Browser(tmp_path_factory.mktemp("data"), fresh_task()), np.random.default_rng(0)
    task = browser.task
    for image in task.labels.images[::2]:
        for row in task.rows_on(image)[::3]:
            box = tuple((task.label(row).box + random.uniform(0, 1, 4) * [-9, -9, 9, 9]).tolist())
            change = random.choice([{}, {"box": box}, {"name": "aardvark"}, {"name": "person"}, {"crowd": True}])
            browser.change(image.name, id_of(task, row), **change)
    data = task.first_run.data
    browser.put(data.images.name[data.pred.image[-1]], "new", Shape.of(data, data.pred, -1))
    return browser.log


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_matching_only_the_edited_images_gives_the_record_of_a_whole_match(edited, variant):
    corrected, settings = corrected_evaluator(edited, edited.task.first_run.evaluator), Settings().updated(**variant)
    whole = Evaluator(corrected.data)
    for iou in (0.3, 0.75):
        ours, theirs = (each.evaluate(replace(settings, iou=iou, labels="corrected")) for each in (corrected, whole))
        assert count(ours) == count(theirs)
        for part in ("matches.hits", "matches.on_ignored", "matcher.ranked", "overlap_index.other", "pred", "gt"):
            np.testing.assert_equal(*(vars(attrgetter(part)(each)) for each in (ours, theirs)), part)


@pytest.mark.parametrize(
    "variant", [{}, {"nms": "greedy_0.4"}, {"class_map": {"car": "person"}}, {"rule": "optimal_count"}]
)
def test_the_totals_after_an_edit_measure_and_match_only_its_image(tmp_path, monkeypatch, variant):
    browser, settings = Browser(tmp_path, fresh_task()), Settings().updated(**variant)
    original, work = browser.task.first_run.evaluator, []

    def totals(evaluator):
        return count_grid(evaluator.evaluate(settings), [0.3, 0.5, 0.7], [0.2, 0.6], None)

    def counting(module, name, size):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: work.append(size(*given)) or function(*given))

    before = totals(original)
    browser.change("horse.jpg", "G1")
    log = browser.log
    counting(evaluator_module, "find_pairs", lambda pred, *_: len(pred))
    counting(stage, "outcomes", lambda pred, *_: len(pred))
    counting(matcher.Matcher, "_assign", lambda self, pairs, *_: len(np.unique(pairs.pred)))
    assert (totals(corrected_evaluator(log, original)) != before).any()
    on_image = len(original.data.on_image(original.data.images.find("horse.jpg")).pred)
    assert 0 < max(work) <= on_image < len(original.data.pred) / 10
