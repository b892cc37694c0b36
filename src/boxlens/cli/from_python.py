"""The process that `boxlens.open_app` starts. It reads its request from that parent alone, and ends with it."""

import os
import pickle
import signal
import sys
import threading

from boxlens.api.launching import AppRequest
from boxlens.app.server import access, listening, startup
from boxlens.cli.serve import hand_over, ready_workspace
from boxlens.core.errors import InputError
from boxlens.io.workspace import Workspace, named_runs

_HOST = "127.0.0.1"


def _end_with_parent() -> None:
    # Not through sys.stdin, whose lock this thread would still hold when Python shuts down.
    while os.read(0, 4096):
        pass
    signal.raise_signal(signal.SIGTERM)


def _answer(line: str) -> None:
    sys.stdout.buffer.write(f"{' '.join(line.splitlines())}\n".encode(errors="replace"))
    sys.stdout.flush()
    # The parent reads no more, and a full pipe would stall the server.
    os.dup2(2, 1)


def main() -> None:
    request: AppRequest = pickle.load(sys.stdin.buffer)
    try:
        where = listening.Listening(_HOST, listening.free_port(_HOST, request.port))
        secrets = access.choose_access(is_shared=False)
        workspace = ready_workspace(Workspace(named_runs(request.runs)), request.settings)
    except InputError as error:
        _answer(str(error))
        return
    hand_over(workspace, where, secrets, None, request.data_dir)
    # Without the owner's token, since a notebook keeps what it shows.
    _answer(f"http://{_HOST}:{where.port}")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    startup.run(where, where.owner_address(str(secrets.one_time_token)) if request.open_browser else None)


if __name__ == "__main__":
    main()
