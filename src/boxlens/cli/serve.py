"""`boxlens app`."""

import socket
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens import launch
from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.errors import InputError


def app(
    options: DataOptions,
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or the next free one.")] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="Where the Data page may pick files. Default: this folder.")
    ] = None,
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Where review decisions are kept. Default: your data folder.")
    ] = None,
) -> None:
    """Open the app, on the samples when no data is named."""
    from boxlens.review.store import Store
    from boxlens.ui import server

    if folder and not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    if options.gt or options.pred or options.images:
        runs = [options.open_labels()] if options.gt and not options.pred else options.open_runs(needs_labels=False)
        workspace = launch.Workspace(launch.named_runs(runs))
    else:
        workspace = launch.samples()
    conf = workspace.conf if options.conf is None else options.conf
    launch.current.workspace = replace(
        workspace, iou=options.iou, conf=conf, protocol=options.protocol, rule=options.rule
    )
    launch.current.folder, launch.current.data_dir = folder or Path.cwd(), data_dir
    if data_dir:
        Store(data_dir).check()
    _require_free(host, port)
    if not server.is_loopback(host):
        say(f"warning: anyone who can reach {host} can see the data that is open.")
    server.run(host, port, open_browser=not no_browser)


def _require_free(host: str, port: int | None) -> None:
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port or 8501}: {error.strerror}.") from None
