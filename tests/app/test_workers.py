import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from boxlens.app.pages.inspect import viewer
from boxlens.app.server import media, scheduler, workers
from boxlens.app.server.workers import run_in_worker
from boxlens.core.file import File
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.core.settings import Settings
from boxlens.core.table import object_column
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.suppression.stage import suppress
from boxlens.io.workspace import samples

DATA = next(iter(samples().runs.values())).data


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(scheduler._Turn, "crowded_until", -math.inf)
    yield
    workers._pool().shutdown()
    workers._pool.cache_clear()


def gather_a_crowd():
    together = threading.Barrier(scheduler._CROWD)

    def script(_):
        with scheduler.scheduled():
            scheduler.release_turn()
            together.wait(60)

    with ThreadPoolExecutor(scheduler._CROWD) as pool:
        list(pool.map(script, range(scheduler._CROWD)))


def test_only_a_crowd_is_given_pool():
    with scheduler.scheduled():
        assert run_in_worker(os.getpid) == os.getpid()
    gather_a_crowd()
    assert run_in_worker(os.getpid) != os.getpid()


def test_pool_make_the_same_scenes_and_photos():
    photos = object_column([File.in_memory("a.jpg", b"no")] * len(DATA.images))
    broken, evaluator = Evaluator(replace(DATA, images=replace(DATA.images, photo=photos))), Evaluator(DATA)

    def results():
        return [
            viewer._scene(evaluator, 8, Settings()),
            viewer._scene(evaluator, 8, Settings(rule="optimal_count", conf=0.7)),
            *(viewer._scene(Evaluator(suppress(DATA, Suppression(each))), 8, Settings()) for each in METHODS.values()),
            media._encoded(evaluator, 8, 300),
            media._encoded(broken, 0, 300),
        ]

    expected = results()
    assert all(expected[:-1])
    assert expected[-1] is None
    gather_a_crowd()
    assert results() == expected


def test_a_helper_that_dies_costs_no_answer_and_is_replaced():
    def fatal_to_pool(server):
        if os.getpid() != server:
            os.kill(os.getpid(), signal.SIGTERM)
        return "answered"

    gather_a_crowd()
    assert run_in_worker(fatal_to_pool, os.getpid()) == "answered"
    assert run_in_worker(os.getpid) != os.getpid()
