"""`boxlens nms`."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from boxlens.api.suppression import BeforeAndAfter, claim_kept, suppression_of, sweep_dict
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import printing, progress_bar, say, say_written
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import METHODS
from boxlens.core.wording import ratio_text
from boxlens.render.trace import write_trace
from boxlens.writing.outputs import TRACE, Outputs


def nms(
    options: DataOptions,
    nms_iou: Annotated[
        float | None, Option(metavar="T", help="The overlap between two predictions above which one is suppressed.")
    ] = None,
    class_nms: Annotated[
        list[str] | None,
        Option(metavar="NAME=T", help="That class's threshold, or off, in place of --nms-iou. Repeatable."),
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"{', '.join(METHODS)}.")] = "greedy",
    agnostic: Annotated[bool, Option("--agnostic", help="Suppress across classes.")] = False,
    sigma: Annotated[float, Option(help="What soft-gaussian takes in place of --nms-iou.")] = 0.5,
    sweep: Annotated[bool, Option("--sweep", help="Also try every threshold, and recommend one.")] = False,
    served: Annotated[
        Path | None, Option(metavar="PATH", help="What a service returned for these candidates: say who is at fault.")
    ] = None,
    served_box: Annotated[
        str | None, Option(metavar="xyxy|ltwh|cxcywh", help="For --served, where it differs from --pred-box.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the kept boxes: .json (COCO) or .csv.")] = None,
    trace: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for every box.")] = None,
    overwrite: Overwrite = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
) -> None:
    """Evaluate before and after suppression. Labels are optional."""
    setting = suppression_of(method, nms_iou, agnostic, sigma, class_nms)
    if setting.method.decay == "gaussian" and nms_iou is not None:
        say(f"warning: {method} has no threshold, so --nms-iou is not used. Its --sigma is {sigma:g}.")
    if sweep and not options.gt:
        raise InputError("--sweep counts the objects that are lost, so it needs the labels (--gt).")
    options.require_one_pred()
    outputs = Outputs(options.inputs(replace(options, pred=[served])) if served else options.inputs(), overwrite)
    if out:
        claim_kept(outputs, out)
    if trace:
        outputs.claim(trace, TRACE)
    run, before = options.open_one(needs_labels=False)
    stages = BeforeAndAfter.of(run.evaluator, before, setting)
    report = stages.to_dict()
    if sweep:
        with progress_bar() as progress:
            report |= sweep_dict(stages.sweep(progress))
    if served:
        report["fault"] = stages.fault(options.open_beside(run, served, served_box).evaluator)
    with outputs:
        kept = stages.write_kept(outputs, out, run) if out else None
        if trace:
            with outputs.open_text(trace) as stream:
                write_trace(stages.after, stream)
    if kept:
        say_written(kept)
    with printing():
        if as_json:
            print(json.dumps(report, allow_nan=False))
        else:
            _print(report, stages)


def _print(report: dict[str, Any], stages: BeforeAndAfter) -> None:
    from boxlens.cli.tables import print_line, print_table  # Rich is slow to load.

    def cost_cells(figures: dict[str, Any]) -> Iterable[str]:
        threshold, *numbers, f1, ap = figures.values()
        value = "off" if threshold is None else f"{threshold:g}"
        return value, *(f"{number:,}" for number in numbers), ratio_text(f1), ratio_text(ap)

    print_line(stages.after.caption)
    print_line(stages.summary)
    header, *rows = stages.table()
    print_table(header, rows)
    if "sweep" in report:
        columns = ("Threshold", "FP removed", "Duplicates", "Objects lost", "F1")
        print_table((*columns, "mAP"), ([*cost_cells(figures)] for figures in report["sweep"]))
        helped = {name: best for name, best in report["recommended_by_class"].items() if best["threshold"] is not None}
        print_table(("Best by class", *columns, "AP"), ([name, *cost_cells(best)] for name, best in helped.items()))
        if by_class := report["nms_by_class"]:
            print_line(f"To use these in other commands: --nms {shlex.quote(by_class)}\n")
        print_line(report["advice"])
    if fault := report.get("fault"):
        print_line("\n".join([fault["verdict"], *(f"- {line}" for line in fault["evidence"])]))


COMMAND = command_of(nms, without=["nms"])
