"""`boxlens eval`."""

import json
from pathlib import Path
from typing import Annotated

from boxlens.api.result import result_of
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, FailOver, FailUnder, Overwrite
from boxlens.cli.output import exit_if_missed, printing
from boxlens.features.gates.judging import missed_gates
from boxlens.features.gates.parsing import read_gates
from boxlens.render.trace import write_trace
from boxlens.writing.outputs import TRACE, Outputs


def evaluate(
    options: DataOptions,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
    trace: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for every box.")] = None,
    overwrite: Overwrite = False,
    fail_under: FailUnder = None,
    fail_over: FailOver = None,
) -> None:
    """Print counts and metrics."""
    options.require_one_pred()
    outputs = Outputs(options.inputs(), overwrite)
    if trace:
        outputs.claim(trace, TRACE)
    _, evaluation = options.open_one()
    gates = read_gates([evaluation], fail_under, fail_over)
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
    exit_if_missed(missed_gates(gates, [evaluation]))


COMMAND = command_of(evaluate)
