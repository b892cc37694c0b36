"""A boxlens server on loopback and a Chromium to point at it. The benchmarks use them too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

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


@contextmanager
def serving(*flags, **options):
    with served(*flags, **options) as (address, _):
        yield address


@contextmanager
def served(*flags, command=(sys.executable, "-m", "boxlens", "app", "--no-browser", "--port"), **process):
    """Runs `command PORT flags` and gives its address and its process. A traceback in its log is a failure."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        server = subprocess.Popen([*map(str, command), str(port), *map(str, flags)], stdout=log, stderr=log, **process)
        try:
            for _ in range(6000):
                with socket.socket() as client:
                    if server.poll() is not None or client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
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


def slider(page, name):
    return page.get_by_role("slider", name=f"{name} threshold")


def thumb_at(page, name, value):
    track = slider(page, name)
    low, high, place = float(track.get_attribute("min")), float(track.get_attribute("max")), track.bounding_box()
    thumb = 16
    return place["x"] + thumb / 2 + (place["width"] - thumb) * (value - low) / (high - low), place["y"] + place[
        "height"
    ] / 2
