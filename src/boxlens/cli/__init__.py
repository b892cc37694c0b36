"""The `boxlens` command."""

import atexit
import gc
import io
import signal
import sys
from contextlib import nullcontext
from importlib import import_module

import click

from boxlens.cli.output import say
from boxlens.core.errors import OUT_OF_MEMORY, InputError
from boxlens.core.garbage import rare_collections
from boxlens.writing.signals import Interrupted, interruptible

# Python's last search for garbage would add a twentieth to a run, and free only what the system is about to.
atexit.register(gc.freeze)

BAD_INPUT = 2
_MODULES = {
    "app": "serve",
    "predict": "predict",
    "eval": "evaluate",
    "slices": "slices",
    "draw": "draw",
    "nms": "nms",
    "compare": "compare",
    "report": "report",
    "convert": "convert",
}
"""By command: the module that has its `COMMAND`."""


def _commands(wanted: str) -> click.Command:
    """Only the wanted one if it exists, since the others are slow to load."""
    names = [wanted] if wanted in _MODULES else _MODULES
    commands = _Commands(
        commands={name: import_module(f"boxlens.cli.{_MODULES[name]}").COMMAND for name in names},
        help="See why each box of an object detector is right or wrong. With no command, opens the app.",
    )
    return click.version_option(package_name="boxlens", message="%(prog)s %(version)s")(commands)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, and not of the alphabet."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            # Ctrl+C is how the app is ended. Click would exit with 1, which here means a missed gate.
            sys.exit(128 + signal.SIGINT)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")):
        arguments = ["app", *arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected console on Windows cannot write every class name.
        sys.stdout.reconfigure(errors="replace")
    try:
        # The app's server handles signals itself.
        with rare_collections(), nullcontext() if arguments[0] == "app" else interruptible():
            _commands(arguments[0])(arguments, prog_name="boxlens")
    except Interrupted as interrupt:
        say("error: Interrupted. No file is left half written.")
        sys.exit(interrupt.status)
    except InputError as error:
        say(f"error: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        say(f"error: {OUT_OF_MEMORY}")
        sys.exit(BAD_INPUT)
