"""The app, opened from Python on boxes in memory."""

import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

import boxlens
from tests.browser.driver import free_port, settle, slider
from tests.browser.reading import expect_totals
from tests.support import random_sides

BOX = [0, 0, 10, 10]


def test_two_runs_open_with_their_settings_and_the_slider_spares_a_class_with_its_own(page):
    class Detections:
        def __init__(self, entry):
            self.xyxy, self.class_id, self.confidence = entry["boxes"], entry["labels"], entry["scores"]

    gt, pred = random_sides(1, images=8)
    a, b = boxlens.load(gt, map(Detections, pred)), boxlens.load(gt, random_sides(2, images=8)[1])
    own = {"class_conf": {"1": 0.7}}
    with boxlens.open_app(a, b, port=free_port(), browser=False, conf=0.3, **own) as app:
        assert f'href="{app.url}"' in app._repr_html_()
        page.goto(app.url)
        expect_totals(page, boxlens.evaluate(a, conf=0.3, **own).counts)
        slider(page, "Confidence").press("Home")
        expect_totals(page, boxlens.evaluate(a, **own).counts)
        settle(page)
        for name in ("Explore", "Metrics", "Duplicates", "Compare", "Review", "Data", "Inspect"):
            page.get_by_role("link", name=name).first.click()
            settle(page)
            expect(page.get_by_test_id("stException")).to_have_count(0)
        page.get_by_role("button", name="Confidence by class: 1 ≥ 0.70").click()
        expect_totals(page, boxlens.evaluate(a).counts)
        page.close()
    assert repr(app) == "<App, closed>"


def test_a_port_in_use_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(boxlens.InputError, match="Cannot listen"):
        boxlens.open_app(boxlens.load(np.array([BOX]), []), port=taken.getsockname()[1], browser=False)


def test_the_app_ends_with_the_python_that_opened_it():
    opening = f"boxlens.open_app(boxlens.load([{BOX}], []), port={free_port()}, browser=False)"
    script = f"import os, boxlens; print({opening}._process.pid, flush=True); os._exit(0)"
    server = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout)

    def is_running():
        try:
            return psutil.Process(server).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not is_running()
