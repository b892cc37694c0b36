"""The options that tell two runs apart, for `compare` and `report`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from boxlens.api import check_thresholds
from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.cli.writing.inputs import Inputs
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import choose
from boxlens.io.loading import Run
from boxlens.io.sharing import shareable
from boxlens.io.workspace import named_runs

if TYPE_CHECKING:
    from boxlens.features.comparison.runs import Comparison

_READING = [field.name for field in fields(DataOptions) if field.name.startswith(("gt_", "pred_"))]


def suppression_from(key: str | None) -> Suppression | None:
    try:
        return None if key is None else Suppression.from_key(key)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"Unknown suppression {key!r}; expected METHOD_THRESHOLD, as in greedy_0.5.") from None


@dataclass(frozen=True)
class TwoRuns:
    conf_a: Annotated[float | None, Option(help="A's confidence threshold, in place of --conf.")] = None
    conf_b: Annotated[float | None, Option(help="B's confidence threshold, in place of --conf.")] = None
    best_f1: Annotated[bool, Option("--best-f1", help="Give each run the confidence of its best F1.")] = False
    nms: Annotated[
        str | None, Option(metavar="SETTING", help="Suppress first, as in greedy_0.5 or diou_0.4_agnostic.")
    ] = None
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
        from boxlens.features.comparison.runs import (
            ComparedRun,
            compare_runs,  # The other commands start without it.
        )

        paths = options.pred or []
        if len(paths) != 2 and not (len(paths) == 1 and self.nms_b):
            raise InputError("Name two runs: --pred A --pred B. Or one, with --nms-b to compare it with itself.")
        if self.best_f1 and (options.conf, self.conf_a, self.conf_b) != (None, None, None):
            raise InputError("--best-f1 chooses both confidences, so leave out --conf, --conf-a and --conf-b.")
        confs = [(options.conf or 0.0) if own is None else own for own in (self.conf_a, self.conf_b)]
        for conf in confs:
            check_thresholds(options.iou, conf)
        settings = suppression_from(self.nms), suppression_from(self.nms_b or self.nms)
        if self.read_b:
            for_b = self._options_of_b(options)
            runs = [*replace(options, pred=paths[:1]).open_runs(), *for_b.open_runs()]
        else:
            runs = options.open_runs()
        runs = shareable(runs) if for_sharing else runs
        names = list(named_runs(runs))

        def compared(at: list[float]) -> "Comparison":
            a, b = (ComparedRun(names[side], runs[side].data, at[side], settings[side]) for side in (0, -1))
            return compare_runs(a, b, choose(options.protocol, options.rule), options.iou)

        return (runs[0], runs[-1]), compared(compared(confs).best_confidences() if self.best_f1 else confs)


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
