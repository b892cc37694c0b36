"""A boxlens server on loopback and a Chromium to point at it. The benchmarks use them too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = os.environ.get("BOXLENS_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCREEN = {"width": 1366, "height": 768}


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port, process):
    for _ in range(6000):
        with socket.socket() as client:
            if process.poll() is not None or client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)


def owner_address(server):
    """The address with the token, which the person who starts boxlens is given."""
    return server.printed(r"boxlens is at (\S+)")[1]


@contextmanager
def serving(*flags, **options):
    with served(*flags, **options) as (address, _):
        yield address


@contextmanager
def served(*flags, command=(sys.executable, "-m", "boxlens", "app", "--no-browser", "--port"), **process):
    """Runs `command PORT flags` and gives its address and its process. A traceback in its log is a failure.

    `process.printed(pattern)` gives the first match in what the server has printed.
    """
    port = free_port()
    with tempfile.NamedTemporaryFile("a+", encoding="utf-8") as log:
        server = subprocess.Popen([*map(str, command), str(port), *map(str, flags)], stdout=log, stderr=log, **process)
        server.printed = lambda pattern: re.search(pattern, Path(log.name).read_text("utf-8"))
        try:
            wait_for_port(port, server)
            if server.poll() is None:
                yield f"http://127.0.0.1:{port}", server
        finally:
            ended_early = server.poll() is not None
            server.kill()
            server.wait()
            log.seek(0)
            output = log.read()
            assert not ended_early, output
            assert "Traceback" not in output, output


def settle(page):
    """Waits until Streamlit has had nothing to do for a moment."""
    page.wait_for_function(
        """() => {
          const idle = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning';
          window.idleSince = idle ? window.idleSince ?? performance.now() : null;
          return idle && performance.now() - window.idleSince > 400 && !(window.idleSince = null);
        }"""
    )


def upload(page, *files, folder=False):
    """Gives files, or one folder, to the Data page's drop zone, and waits until they have been dealt with."""
    page.locator(".drop-zone[aria-busy=false]").wait_for()
    page.locator("input[type=file]").nth(int(folder)).set_input_files(files[0] if folder else files)
    page.locator(".drop-zone[aria-busy=false]").wait_for()
    settle(page)


def slider(page, name):
    return page.get_by_role("slider", name=f"{name} threshold")


def thumb_at(page, name, value):
    track = slider(page, name)
    low, high, place = float(track.get_attribute("min")), float(track.get_attribute("max")), track.bounding_box()
    thumb = 16
    return place["x"] + thumb / 2 + (place["width"] - thumb) * (value - low) / (high - low), place["y"] + place[
        "height"
    ] / 2
