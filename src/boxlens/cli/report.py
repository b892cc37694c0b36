"""`boxlens report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.api import diagnose
from boxlens.cli import two_runs
from boxlens.cli.options import DataOptions
from boxlens.cli.output import progress_bar, say
from boxlens.cli.writing.outputs import REPORT, Outputs, Overwrite
from boxlens.core.errors import InputError
from boxlens.engine.suppression.stage import suppress
from boxlens.io.sharing import shareable


def report(
    options: DataOptions,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    rivals: two_runs.TwoRuns,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML file that opens offline. With a second --pred, it holds the comparison."""
    from boxlens.features.report.document import (
        comparison_report,
        run_report,  # Jinja2 and Plotly are slow to load.
    )

    outputs = Outputs(rivals.inputs(options), overwrite)
    outputs.claim(out, REPORT)
    if len(options.pred or ()) > 1 or rivals.nms_b:
        runs, comparison = rivals.open(options, for_sharing=True)
        two_runs.warn_of_coverage(comparison)
        with progress_bar() as progress:
            content = comparison_report(runs, comparison, options.protocol, progress)
    else:
        if rivals != two_runs.TwoRuns(nms=rivals.nms):
            raise InputError("--conf-a, --conf-b, --best-f1 and --read-b are for two runs. Add a second --pred.")
        setting = two_runs.suppression_from(rivals.nms)
        run, evaluation = options.open_one(needs_labels=False)
        (run,) = shareable([run])
        left = suppress(run.data, setting) if setting else run.data
        evaluation = diagnose(left, evaluation.iou, evaluation.conf, options.protocol, options.rule)
        with progress_bar() as progress:
            content = run_report(run, evaluation, options.protocol, progress)
    with outputs:
        outputs.write(out, content)
    say(f"Wrote {out} ({len(content) / 1e6:.1f} MB).")
