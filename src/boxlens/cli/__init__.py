"""The `boxlens` command."""

import io
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from boxlens.cli import compare, convert, draw, evaluate, nms, predict, report, serve, slices
from boxlens.cli.options import with_groups
from boxlens.cli.output import say
from boxlens.core.errors import OUT_OF_MEMORY, InputError
from boxlens.writing.signals import Interrupted, interruptible

BAD_INPUT = 2

commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
commands.command("app")(with_groups(serve.app))
commands.command("predict")(predict.predict)
commands.command("eval")(with_groups(evaluate.evaluate))
commands.command("slices")(with_groups(slices.slices))
commands.command("draw")(with_groups(draw.draw))
commands.command("nms")(with_groups(nms.nms, without=["nms"]))
commands.command("compare")(with_groups(compare.compare))
commands.command("report")(with_groups(report.report))
commands.command("convert")(with_groups(convert.convert, convert.OPTIONS, convert.OTHER_SETTINGS))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"boxlens {version('boxlens')}")
        raise typer.Exit


@commands.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """See why each box of an object detector is right or wrong. With no command, opens the app."""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")):
        arguments = ["app", *arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected console on Windows cannot write every class name.
        sys.stdout.reconfigure(errors="replace")
    try:
        # The app's server handles signals itself.
        with nullcontext() if arguments[0] == "app" else interruptible():
            commands(arguments, prog_name="boxlens")
    except Interrupted as interrupt:
        say("error: Interrupted. No file is left half written.")
        sys.exit(interrupt.status)
    except InputError as error:
        say(f"error: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        say(f"error: {OUT_OF_MEMORY}")
        sys.exit(BAD_INPUT)
