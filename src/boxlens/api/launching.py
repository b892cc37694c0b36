"""Opening the app from Python.

The server is a process of its own. Streamlit reads its options once and wants the main thread, and a notebook's cell
must end while the app goes on.
"""

import html
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from boxlens.api.evaluation import open_together
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import Settings
from boxlens.io.loading import Run

_SERVER = "boxlens.cli.from_python"
_SECONDS_TO_STOP = 10
_running: set["App"] = set()
"""An app ends when its pipe closes, so each is kept whether or not the caller keeps it."""


@dataclass(frozen=True)
class AppRequest:
    """What the server's process is sent. It answers with one line: its address, or why it cannot start."""

    runs: list[Run]
    settings: Settings
    port: int | None
    open_browser: bool
    data_dir: Path | None


@dataclass(frozen=True, eq=False, repr=False)
class App:
    """A running app. It stops at `close`, at the end of a `with` block, or with this Python process."""

    url: str
    _process: subprocess.Popen[bytes]

    def __repr__(self) -> str:
        return f"<App at {self.url}>" if self in _running else "<App, closed>"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'boxlens is at <a href="{url}" target="_blank">{url}</a>' if self in _running else "boxlens has stopped."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        _running.discard(self)
        _stop(self._process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.terminate()
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()


def open_app(data: Dataset, *others: Dataset, port: int | None = None, browser: bool = True, **settings: object) -> App:
    """Opens the app on this data, for this computer alone, and returns once it is listening.

    Args:
        data, others: What `load` returned for the same labels. With several runs, Compare has them.
        port: By default 8501, or the next free one.
        browser: Whether to open a browser on it.
        settings: The keywords of `evaluate`, to start with.
    """
    import cloudpickle  # Boxes may be held by a class that only the notebook defines.

    if port is not None and not (isinstance(port, int) and 1 <= port <= 65535):
        raise InputError(f"The port must be a whole number from 1 to 65535; found {port!r}.")
    # The app holds the labels as they are in their files, and applies the corrections as they come.
    opened = open_together([data, *others], {**settings, "labels": None})
    chosen = opened.settings.updated(labels=settings.get("labels"))
    # A copy of a run has nothing cached, and so no lock.
    runs = [replace(run) for run in opened.shareable_runs()]
    request = cloudpickle.dumps(AppRequest(runs, chosen, port, browser, opened.loaded[0].data_dir))
    # In a session of its own, interrupting a notebook's cell does not stop it. -P keeps the user's modules out of it.
    command, pipe = [sys.executable, "-P", "-m", _SERVER], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
    try:
        app = App(_address_of(process, request), process)
    except BaseException:
        _stop(process)
        raise
    _running.add(app)
    return app


def _address_of(process: subprocess.Popen[bytes], request: bytes) -> str:
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError):
        process.stdin.write(request)
        process.stdin.flush()
    answer = process.stdout.readline().decode(errors="replace").strip()
    while answer.startswith("http://") and process.poll() is None:
        with suppress(OSError), socket.create_connection((urlsplit(answer).hostname, urlsplit(answer).port or 0)):
            return answer
        time.sleep(0.05)
    raise InputError(answer if answer and not answer.startswith("http://") else "The app ended as it was starting.")
