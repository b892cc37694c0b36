"""`boxlens report`."""

from pathlib import Path
from typing import Annotated

from boxlens.api.files import write_report
from boxlens.cli import two_runs
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import progress_bar, say_written
from boxlens.core.errors import InputError
from boxlens.io.sharing import shareable
from boxlens.writing.outputs import Outputs


def report(
    options: DataOptions,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    pair: two_runs.TwoRuns,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML file that opens offline. With a second --pred, it holds the comparison."""
    say_written(write_report(Outputs(pair.inputs(options), overwrite), out, lambda: _render(options, pair)))


def _render(options: DataOptions, pair: two_runs.TwoRuns) -> bytes:
    from boxlens.features.report.document import comparison_report, run_report  # Jinja2 and Plotly are slow to load.

    if len(options.pred or ()) > 1 or pair.nms_b:
        runs, comparison = pair.open(options, for_sharing=True)
        two_runs.warn_of_coverage(comparison)
        with progress_bar() as progress:
            return comparison_report(runs, comparison, progress)
    else:
        if pair != two_runs.TwoRuns():
            raise InputError("--conf-a, --conf-b, --best-f1 and --read-b are for two runs. Add a second --pred.")
        (run,) = shareable([options.open_one(needs_labels=False)[0]])
        evaluation = run.evaluator.evaluate(options.settings)
        with progress_bar() as progress:
            return run_report(run, evaluation, progress)


COMMAND = command_of(report)
