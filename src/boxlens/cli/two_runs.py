"""The options that tell two runs apart, for `compare` and `report`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from boxlens.api.comparison import OwnSettings
from boxlens.cli.flags import Option
from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.core.errors import InputError
from boxlens.io.loading import Run
from boxlens.io.sharing import shareable
from boxlens.writing.inputs import Inputs

if TYPE_CHECKING:
    from boxlens.features.comparison.runs import Comparison

_READING = [field.name for field in fields(DataOptions) if field.name.startswith(("gt_", "pred_"))]


@dataclass(frozen=True)
class TwoRuns:
    conf_a: Annotated[float | None, Option(help="A's confidence threshold, in place of --conf.")] = None
    conf_b: Annotated[float | None, Option(help="B's confidence threshold, in place of --conf.")] = None
    best_f1: Annotated[bool, Option("--best-f1", help="Give each run the confidence of its best F1.")] = False
    nms_b: Annotated[
        str | None, Option(metavar="SETTING", help="As --nms, for B alone. With one --pred, B is that run.")
    ] = None
    read_b: Annotated[
        list[str] | None, Option(metavar="OPTION=VALUE", help="Read B in another way, as in pred-box=ltwh. Repeatable.")
    ] = None

    def inputs(self, options: DataOptions) -> Inputs:
        return options.inputs(self._options_of_b(options)) if self.read_b else options.inputs()

    def _options_of_b(self, options: DataOptions) -> DataOptions:
        return replace(options, pred=(options.pred or [])[-1:], **_reading(self.read_b or ()))

    def open(self, options: DataOptions, for_sharing: bool = False) -> tuple[tuple[Run, Run], "Comparison"]:
        paths = options.pred or []
        if len(paths) != 2 and not (len(paths) == 1 and self.nms_b):
            raise InputError("Name two runs: --pred A --pred B. Or one, with --nms-b to compare it with itself.")
        own = OwnSettings(self.conf_a, self.conf_b, self.best_f1, self.nms_b)
        own.check(options.given_settings)
        parts = [replace(options, pred=paths[:1]), self._options_of_b(options)] if self.read_b else [options]
        runs = options.check_settings([run for part in parts for run in part.read_runs(needs_labels=False)])
        runs = shareable(runs) if for_sharing else runs
        comparison = own.compare_runs(runs, options.settings)
        options.warn(comparison.warnings)
        if options.strict and any(len(run.data.images) > len(comparison.data.images) for run in runs):
            options.warn([" ".join(comparison.coverage)])
        return (runs[0], runs[-1]), comparison


def warn_of_coverage(comparison: "Comparison") -> None:
    if comparison.coverage:
        say(f"warning: {' '.join(comparison.coverage)}")


def _reading(entries: Sequence[str]) -> dict[str, Any]:
    """Each option that is named replaces the shared one; with no value, it is left out."""
    found: dict[str, Any] = {}
    for entry in entries:
        option, equals, value = entry.partition("=")
        name = option.replace("-", "_")
        if name not in _READING or not equals:
            known = ", ".join(each.replace("_", "-") for each in _READING)
            raise InputError(f"--read-b {entry}: expected OPTION=VALUE for one of {known}.")
        if name.endswith("_fix"):
            found[name] = [*found.get(name, ()), *filter(None, [value])]
        else:
            found[name] = (Path(value) if name.endswith("_names") else value) if value else None
    return found
