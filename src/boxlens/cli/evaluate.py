"""`boxlens eval`."""

import json
import math
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from boxlens.cli.options import DataOptions, input_paths
from boxlens.cli.output import say, writing
from boxlens.diagnosis.trace import write_trace
from boxlens.errors import InputError
from boxlens.evaluation import Result, result_of
from boxlens.metrics.average_precision import COCO_NAMES
from boxlens.protocols import choose

GATE_MISSED = 1
_GATES = ("precision", "recall", "f1", "map")


def evaluate(
    options: DataOptions,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
    trace: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for every box.")] = None,
    fail_under: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Exit with 1 below this, as in recall=0.9. Repeatable.")
    ] = None,
) -> None:
    """Print counts and metrics."""
    names = (*_GATES, *(COCO_NAMES if choose(options.protocol, options.rule).coco_summary else ()))
    gates = [_gate(text, names) for option in fail_under or () for text in option.split(",")]
    run, diagnosis = options.open_one()
    result = result_of(diagnosis)
    if trace:
        with writing(trace, input_paths(run)), trace.open("w", encoding="utf-8", newline="") as stream:
            write_trace(diagnosis, stream)
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    else:
        from boxlens.cli.tables import print_tables  # Rich is slow to load.

        print_tables(result, diagnosis)
    if [name for name, least in gates if not _passes(result, name, least)]:
        raise Exit(GATE_MISSED)


def _gate(text: str, names: tuple[str, ...]) -> tuple[str, float]:
    name, _, written = text.strip().lower().partition("=")
    try:
        least = float(written)
    except ValueError:
        least = math.nan
    if name not in names or not 0 <= least <= 1:
        raise InputError(f"--fail-under {text}: expected NAME=VALUE, with 0 to 1 for one of {', '.join(names)}.")
    return name, least


def _passes(result: Result, name: str, least: float) -> bool:
    value = getattr(result, name) if name in _GATES else (result.coco or {})[name]
    if value is None or value < least:
        say(f"failed: {name} is {'undefined' if value is None else format(value, '.6g')}, and must reach {least:g}.")
        return False
    return True
