"""Each stage of the pipeline is cached on only the settings that it reads."""

import gc
import weakref
from collections import Counter
from functools import partial

import numpy as np
import pytest

import boxlens
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import RULES
from boxlens.core.settings import Settings
from boxlens.engine import evaluator as pipeline
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.breakdown import by_class
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from tests.support import evaluated, random_data


@pytest.fixture
def calls(monkeypatch):
    made = Counter()

    def counting(name, real, *arguments):
        made[name] += 1
        return real(*arguments)

    for name in ("suppress", "find_pairs", "Matcher"):
        monkeypatch.setattr(pipeline, name, partial(counting, name, getattr(pipeline, name)))
    return made


def test_a_setting_runs_only_the_stages_from_its_own_on(calls):
    evaluator = Evaluator(random_data(0))

    def stages_run(**settings):
        calls.clear()
        count(evaluator.evaluate(Settings(**{"nms": Suppression()} | settings)))
        return set(calls)

    assert stages_run() == {"suppress", "find_pairs", "Matcher"}
    assert stages_run(iou=0.7) == stages_run(conf=0.4) == set()
    assert stages_run(rule="best_any") == {"Matcher"}
    assert stages_run(protocol="voc") == {"find_pairs", "Matcher"}
    assert stages_run(nms=Suppression(threshold=0.3)) == {"suppress", "find_pairs", "Matcher"}
    assert stages_run() == set()


@pytest.mark.parametrize("rule", RULES)
def test_the_record_says_what_was_counted(rule):
    evaluation = evaluated(random_data(1), conf=0.5, rule=rule)
    counts = count(evaluation)
    assert evaluation.counted.tolist() == [score >= 0.5 for score in evaluation.data.pred.score]
    assert counts.tp + counts.fp + counts.ignored == evaluation.counted.sum()
    assert np.array_equal(evaluation.pred.reason == Reason.BELOW_CONF, ~evaluation.counted)


def test_what_python_callers_computed_goes_with_their_data():
    data = random_data(0)
    boxlens.evaluate(data).to_dict()
    boxes = weakref.ref(data.pred)
    del data
    gc.collect()
    assert boxes() is None


@pytest.mark.parametrize("rule", RULES)
def test_thresholds_that_differ_by_class_count_each_class_as_if_alone(rule):
    data, thresholds = random_data(2), np.array([0.2, 0.8, 0.5])
    alone = [count(evaluated(data, conf=conf, rule=rule), index) for index, conf in enumerate(thresholds)]
    evaluation = evaluated(data, rule=rule, conf=0.5, class_conf=(("1", 0.2), ("2", 0.8)))
    assert [count(evaluation, index) for index in range(3)] == [group.counts for group in by_class(evaluation)] == alone
    assert count(evaluation).fp == sum(counts.fp for counts in alone)
