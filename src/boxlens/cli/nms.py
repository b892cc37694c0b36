"""`boxlens nms`."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from boxlens.api.evaluation import result_of
from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import printing, progress_bar, say
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import METHODS, Suppression, method_named
from boxlens.core.wording import number_of, ratio_text
from boxlens.engine.evaluation import Evaluation
from boxlens.features.duplicates.advice import advice, recommended
from boxlens.features.duplicates.clusters import find_clusters
from boxlens.features.duplicates.fault.verdict import find_fault
from boxlens.features.duplicates.sweep import Sweep, SweepPoint
from boxlens.io.loading import Run
from boxlens.io.writers.kept.writer import KeptWriter, class_notes
from boxlens.render.trace import write_trace
from boxlens.writing.outputs import BOXES, TRACE, Outputs, is_stream

_KEPT_FORMATS = {".json": "coco", ".csv": "csv"}


def nms(
    options: DataOptions,
    nms_iou: Annotated[
        float | None, Option(metavar="T", help="The overlap between two predictions above which one is suppressed.")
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
    chosen = method_named(method)
    if chosen.decay == "gaussian" and nms_iou is not None:
        say(f"warning: {method} has no threshold, so --nms-iou is not used. Its --sigma is {sigma:g}.")
    threshold = sigma if chosen.decay == "gaussian" else chosen.usual if nms_iou is None else nms_iou
    setting = Suppression(chosen, threshold, agnostic)
    if out and out.suffix.lower() not in _KEPT_FORMATS and not is_stream(out):
        raise InputError(f"{out}: expected a name that ends in .json (COCO results) or .csv.")
    if sweep and not options.gt:
        raise InputError("--sweep counts the objects that are lost, so it needs the labels (--gt).")
    options.require_one_pred()
    outputs = Outputs(options.inputs(replace(options, pred=[served])) if served else options.inputs(), overwrite)
    for path, content in ((out, BOXES), (trace, TRACE)):
        if path:
            outputs.claim(path, content)
    run, before = options.open_one(needs_labels=False)
    if (sweep or served) and (note := before.data.slice.note):
        raise InputError(f"--sweep and --served need a slice with both kinds of error. {note}")
    after = run.evaluator.evaluate(replace(before.settings, nms=setting))

    report: dict[str, Any] = {"method": method, "threshold": threshold, "agnostic": agnostic}
    report["suppressed"] = len(before.data.pred) - len(after.data.pred)
    for name, stage in (("before", before), ("after", after)):
        report[name] = result_of(stage).to_dict() | {"extra_boxes": len(find_clusters(stage))}
    if sweep:
        report |= _sweep(before, setting)
    if served:
        report["fault"] = _fault(before, options.open_beside(run, served, served_box))
    kept = after.data.pred[after.counted]
    notes: list[str] = []
    with outputs:
        if out:
            writer = KeptWriter(run)
            # A pipe has no extension to go by.
            format_name = _KEPT_FORMATS.get(out.suffix.lower(), writer.nearest_format)
            outputs.write(out, writer.write(format_name, kept, setting))
            notes += [*writer.notes(format_name, setting), *class_notes(after.settings)]
        if trace:
            with outputs.open_text(trace) as stream:
                write_trace(after, stream)
    for note in notes:
        say(f"warning: {note}")
    if out:
        say(f"Wrote {number_of(len(kept), 'box', 'boxes')} to {out}.")
    with printing():
        if as_json:
            print(json.dumps(report, allow_nan=False))
        else:
            _print(report, after)


def _sweep(before: Evaluation, setting: Suppression) -> dict[str, Any]:
    with progress_bar() as progress:
        sweep = Sweep(before, setting, lambda share: progress(share, "Trying every threshold"))
    data, costs = before.data, sweep.costs()
    by_class = {
        data.classes[class_index]: recommended(sweep.costs(class_index))
        for class_index in sorted(set(data.gt.class_index.tolist()))
    }
    return {
        "sweep": [_figures(cost) for cost in costs],
        "advice": advice(costs),
        "recommended": _figures(recommended(costs)),
        "recommended_by_class": {name: _figures(cost) for name, cost in by_class.items()},
    }


def _figures(cost: SweepPoint) -> dict[str, float | None]:
    return {
        "threshold": cost.setting.threshold if cost.setting else None,
        "fp_removed": cost.fp_removed,
        "duplicates_removed": cost.duplicates_removed,
        "objects_lost": len(cost.lost),
        "f1": cost.counts.f1,
        "map": cost.ap,
    }


def _fault(before: Evaluation, service: Run) -> dict[str, Any]:
    return find_fault(before, service.evaluator.with_classes(before.settings).data).to_dict()


def _print(report: dict[str, Any], after: Evaluation) -> None:
    from boxlens.cli.tables import (
        print_line,
        print_table,  # Rich is slow to load.
    )

    def cost_cells(figures: dict[str, Any]) -> Iterable[str]:
        threshold, *numbers, f1, ap = figures.values()
        value = "off" if threshold is None else f"{threshold:g}"
        return value, *(f"{number:,}" for number in numbers), ratio_text(f1), ratio_text(ap)

    print_line(after.caption)
    print_line(f"{number_of(report['suppressed'], 'box', 'boxes')} suppressed and {len(after.data.pred):,} kept.")
    rows = [
        (
            name.title(),
            *(
                f"{number:,}"
                for number in (stage["extra_boxes"], *(stage["counts"][key] for key in ("tp", "fp", "fn")))
            ),
            *(ratio_text(stage[key]) for key in ("precision", "recall", "f1", "map")),
        )
        for name, stage in (("before", report["before"]), ("after", report["after"]))
    ]
    header = ("", "Extra boxes", "TP", "FP", "FN", "Precision", "Recall", "F1", "mAP")
    shown = slice(None if len(after.data.gt) else 2)
    print_table(header[shown], (row[shown] for row in rows))
    if "sweep" in report:
        columns = ("Threshold", "FP removed", "Duplicates", "Objects lost", "F1")
        print_table((*columns, "mAP"), ([*cost_cells(figures)] for figures in report["sweep"]))
        helped = {name: best for name, best in report["recommended_by_class"].items() if best["threshold"] is not None}
        print_table(("Best by class", *columns, "AP"), ([name, *cost_cells(best)] for name, best in helped.items()))
        print_line(report["advice"])
    if fault := report.get("fault"):
        print_line("\n".join([fault["verdict"], *(f"- {line}" for line in fault["evidence"])]))
