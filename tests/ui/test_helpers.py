import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from boxlens import launch
from boxlens.files import File
from boxlens.nms_settings import METHODS, Suppression
from boxlens.protocols import DEFAULT, choose
from boxlens.suppression.stage import suppress
from boxlens.ui import helpers, media, turns
from boxlens.ui.helpers import aside
from boxlens.ui.viewer import component

DATA = next(iter(launch.samples().runs.values())).data


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(turns._Turn, "crowded_until", -math.inf)
    yield
    helpers._helpers().shutdown()
    helpers._helpers.cache_clear()


def gather_a_crowd():
    together = threading.Barrier(turns._CROWD)

    def script(_):
        with turns.in_turn():
            turns.give_way()
            together.wait(60)

    with ThreadPoolExecutor(turns._CROWD) as pool:
        list(pool.map(script, range(turns._CROWD)))


def test_only_a_crowd_is_given_helpers():
    with turns.in_turn():
        assert aside(os.getpid) == os.getpid()
    gather_a_crowd()
    assert aside(os.getpid) != os.getpid()


def test_helpers_make_the_same_scenes_and_photos():
    broken = replace(DATA, images=(replace(DATA.images[0], photo=File.in_memory("a.jpg", b"no")),), _derived={})

    def results():
        return [
            component._scene(DATA, 8, DEFAULT, None),
            component._scene(DATA, 8, choose("coco", "optimal_count"), (0.5, 0.7)),
            *(component._scene(suppress(DATA, Suppression(method)), 8, DEFAULT, None) for method in METHODS.values()),
            media._encoded(DATA, 8, 300),
            media._encoded(broken, 0, 300),
        ]

    expected = results()
    assert all(expected[:-1])
    assert expected[-1] is None
    gather_a_crowd()
    assert results() == expected


def test_a_helper_that_dies_costs_no_answer_and_is_replaced():
    def fatal_to_helpers(server):
        if os.getpid() != server:
            os.kill(os.getpid(), signal.SIGTERM)
        return "answered"

    gather_a_crowd()
    assert aside(fatal_to_helpers, os.getpid()) == "answered"
    assert aside(os.getpid) != os.getpid()
