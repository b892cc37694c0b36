"""`boxlens eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from boxlens.api.evaluation import result_of
from boxlens.cli.gates import GATE_MISSED, floors, reaches_floor, require_whole
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import printing
from boxlens.render.trace import write_trace
from boxlens.writing.outputs import TRACE, Outputs


def evaluate(
    options: DataOptions,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
    trace: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for every box.")] = None,
    overwrite: Overwrite = False,
    fail_under: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Exit with 1 below this, as in recall=0.9. Repeatable.")
    ] = None,
) -> None:
    """Print counts and metrics."""
    options.require_one_pred()
    outputs = Outputs(options.inputs(), overwrite)
    if trace:
        outputs.claim(trace, TRACE)
    _, evaluation = options.open_one()
    gates = floors(fail_under, evaluation.protocol)
    result = result_of(evaluation)
    if trace:
        with outputs, outputs.open_text(trace) as stream:
            write_trace(evaluation, stream)
    with printing():
        if as_json:
            print(json.dumps(result.to_dict(), allow_nan=False))
        else:
            from boxlens.cli.tables import print_tables  # Rich is slow to load.

            print_tables(result, evaluation)
    if gates:
        require_whole(evaluation.data)
    if [name for name, least in gates if not reaches_floor(result, name, least)]:
        raise Exit(GATE_MISSED)
