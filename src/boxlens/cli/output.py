"""What the commands print: results, messages and progress."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from boxlens.core.errors import InputError

if TYPE_CHECKING:
    from boxlens.api.files import Written
    from boxlens.io.loading import Progress

GATE_MISSED = 1


def say(message: str) -> None:
    # Messages quote users' files, whose control characters would steer the terminal.
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message), file=sys.stderr)


def say_written(written: "Written") -> None:
    for warning in written.warnings:
        say(f"warning: {warning}")
    say(written.summary)


def exit_if_missed(gates: Iterable[str]) -> None:
    """Each is said as it comes, since one that cannot be judged may follow."""
    is_missed = False
    for sentence in gates:
        say(f"failed: {sentence}")
        is_missed = True
    if is_missed:
        sys.exit(GATE_MISSED)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)


@contextmanager
def printing() -> Iterator[None]:
    """Turns a failure to print the result, as onto a full disk, into a message."""
    try:
        yield
        print(end="", flush=True)
    except OSError as error:
        # Python would try the rest again at exit, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            # The reader, such as `head`, has all that it wants, and the gates still decide the exit status.
            return
        raise InputError(f"Standard output cannot be written ({error.strerror}).") from None
