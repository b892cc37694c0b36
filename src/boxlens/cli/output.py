"""Messages, progress and files that the commands write."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.io.loading import Progress


def say(message: str) -> None:
    # Messages quote users' files, whose control characters would steer the terminal.
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)


@contextmanager
def writing(path: Path, inputs: set[Path]) -> Iterator[None]:
    """Makes the folder, refuses to overwrite an input, and turns a failure into a message."""
    try:
        if path.resolve() in inputs:
            raise InputError(f"{path}: is one of the input files, and will not be overwritten.")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None
