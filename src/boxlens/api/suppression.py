"""A run before and after suppression."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxlens.api.evaluation import open_together
from boxlens.api.files import Written, quietly
from boxlens.api.opened import Opened
from boxlens.api.result import Result, class_index_in, result_of
from boxlens.api.showing import html_page, html_table, plotly_figure
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import OFF, Suppression, method_named, parse_class_thresholds
from boxlens.core.wording import number_of, ratio_text
from boxlens.engine.classes import checked_settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.features.duplicates.advice import advice, recommended, recommended_by_class, setting_by_class
from boxlens.features.duplicates.clusters import find_clusters
from boxlens.features.duplicates.sweep import Sweep, SweepPoint
from boxlens.io.loading import PathLike, Progress, Run
from boxlens.writing.outputs import BOXES, Outputs, is_stream

if TYPE_CHECKING:
    import plotly.graph_objects as go

_KEPT_FORMATS = {".json": "coco", ".csv": "csv"}


def suppression_of(method: str, nms_iou: float | None, agnostic: bool, sigma: float, class_nms: object) -> Suppression:
    """With thresholds by class and no other, the other classes are left alone."""
    chosen, by_class = method_named(method), parse_class_thresholds(class_nms)
    usual = OFF if by_class else chosen.usual
    threshold = sigma if chosen.decay == "gaussian" else usual if nms_iou is None else nms_iou
    if not isinstance(threshold, Real):
        raise InputError(f"The NMS threshold must be a number; found {threshold!r}.")
    return Suppression(chosen, float(threshold), agnostic, by_class)


@dataclass(frozen=True, eq=False)
class BeforeAndAfter:
    """What the command and `suppress` share."""

    before: Evaluation
    after: Evaluation
    setting: Suppression

    @classmethod
    def of(cls, evaluator: Evaluator, before: Evaluation, setting: Suppression) -> "BeforeAndAfter":
        settings = replace(before.settings, nms=setting)
        settings = checked_settings(settings, [evaluator.data]) if setting.by_class else settings
        return cls(before, evaluator.evaluate(settings), settings.nms or setting)

    @property
    def suppressed(self) -> int:
        return len(self.before.data.pred) - len(self.after.data.pred)

    @property
    def summary(self) -> str:
        return f"{number_of(self.suppressed, 'box', 'boxes')} suppressed and {len(self.after.data.pred):,} kept."

    @cached_property
    def _stages(self) -> dict[str, tuple[Result, int]]:
        stages = {"before": self.before, "after": self.after}
        return {name: (result_of(stage), len(find_clusters(stage))) for name, stage in stages.items()}

    def table(self) -> list[list[str]]:
        """The header and the rows. Without labels, only extra boxes can be counted."""
        rows = [["", "Extra boxes", "TP", "FP", "FN", "Precision", "Recall", "F1", "mAP"]]
        for name, (result, extra) in self._stages.items():
            numbers = (f"{number:,}" for number in (extra, result.counts.tp, result.counts.fp, result.counts.fn))
            ratios = map(ratio_text, (result.precision, result.recall, result.f1, result.map))
            rows.append([name.title(), *numbers, *ratios])
        return [row[: None if len(self.after.data.gt) else 2] for row in rows]

    def to_dict(self) -> dict[str, Any]:
        setting = self.setting
        return {
            "method": setting.method.name,
            "threshold": _finite(setting.threshold),
            **({"class_nms": {name: _finite(each) for name, each in setting.by_class}} if setting.by_class else {}),
            "agnostic": setting.agnostic,
            "suppressed": self.suppressed,
            **{name: result.to_dict() | {"extra_boxes": extra} for name, (result, extra) in self._stages.items()},
        }

    def _require_both_errors(self) -> None:
        if note := self.before.data.slice.note:
            raise InputError(f"--sweep and --served need a slice with both kinds of error. {note}")

    def sweep(self, progress: Progress = quietly) -> Sweep:
        self._require_both_errors()
        return Sweep(self.before, self.setting.uniform, lambda share: progress(share, "Trying every threshold"))

    def fault(self, service: Evaluator) -> dict[str, Any]:
        from boxlens.features.duplicates.fault.verdict import find_fault  # Slow to load.

        self._require_both_errors()
        return find_fault(self.before, service.with_classes(self.before.settings).data).to_dict()

    def write_kept(self, outputs: Outputs, out: Path, run: Run) -> Written:
        """Inside the `with` block of `outputs`, after `claim_kept`."""
        from boxlens.io.writers.kept.writer import KeptWriter, class_notes  # Slow to load.

        writer, kept = KeptWriter(run), self.after.data.pred[self.after.counted]
        # A pipe has no extension to go by.
        format_name = _KEPT_FORMATS.get(out.suffix.lower(), writer.nearest_format)
        outputs.write(out, writer.write(format_name, kept, self.setting))
        notes = [*writer.notes(format_name, self.setting), *class_notes(self.after.settings)]
        return Written([out], f"Wrote {number_of(len(kept), 'box', 'boxes')} to {out}.", notes)


def claim_kept(outputs: Outputs, out: Path) -> None:
    if out.suffix.lower() not in _KEPT_FORMATS and not is_stream(out):
        raise InputError(f"{out}: expected a name that ends in .json (COCO results) or .csv.")
    outputs.claim(out, BOXES)


def _finite(threshold: float) -> float | None:
    return None if threshold == OFF else threshold


def sweep_dict(sweep: Sweep) -> dict[str, Any]:
    costs, by_class = sweep.costs(), recommended_by_class(sweep)
    return {
        "sweep": [_figures(cost) for cost in costs],
        "advice": advice(costs),
        "recommended": _figures(recommended(costs)),
        "recommended_by_class": {name: _figures(cost) for name, cost in by_class.items()},
        "nms_by_class": setting.key if (setting := setting_by_class(by_class)) else None,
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


@dataclass(frozen=True, eq=False, repr=False)
class NmsResult:
    """What `suppress` returns."""

    _stages: BeforeAndAfter
    _opened: Opened

    def __repr__(self) -> str:
        return f"<NmsResult: {self._stages.setting}. {self._stages.summary}>"

    def _repr_html_(self) -> str:
        (header, *rows), after = self._stages.table(), self._stages.after
        return html_page(after.caption, html_table(header, rows), [self._stages.summary], after.data.warnings)

    @cached_property
    def before(self) -> Result:
        return result_of(self._stages.before, self._opened)

    @cached_property
    def after(self) -> Result:
        return result_of(self._stages.after, self._opened)

    @property
    def suppressed(self) -> int:
        """The number of boxes that were removed."""
        return self._stages.suppressed

    def to_dict(self) -> dict[str, Any]:
        """What `boxlens nms --json` prints."""
        return self._stages.to_dict()

    @cached_property
    def _sweep(self) -> Sweep:
        if not len(self._stages.before.data.gt):
            raise InputError("A sweep counts the objects that are lost, so it needs the labels.")
        return self._stages.sweep()

    def sweep(self) -> dict[str, Any]:
        """Tries every threshold of this method, and gives the keys that `--sweep` adds."""
        return sweep_dict(self._sweep)

    def figure(self, name: str = "costs", class_name: str | None = None) -> "go.Figure":
        """The sweep as a Plotly figure: "costs" (duplicates removed and objects lost) or "f1"."""
        from boxlens.features.duplicates.charts import f1_and_ap, removed_against_lost

        of = self._sweep.costs(class_index_in(self._stages.before.data, class_name)), self._stages.setting.uniform
        return plotly_figure({"costs": lambda: removed_against_lost(*of), "f1": lambda: f1_and_ap(*of)}, name)

    def fault(self, served: Dataset) -> dict[str, Any]:
        """Whether the model or its post-processing is at fault, given what a service returned for these candidates."""
        return self._stages.fault(open_together([served], {}).evaluators[0])

    def save(self, out: PathLike, overwrite: bool = False) -> Written:
        """Writes the kept boxes, as COCO results (.json) or as a table (.csv)."""
        claim_kept(outputs := self._opened.outputs(overwrite), Path(out))
        with outputs:
            return self._stages.write_kept(outputs, Path(out), self._opened.runs[0])


def suppress(
    data: Dataset,
    nms_iou: float | None = None,
    *,
    method: str = "greedy",
    agnostic: bool = False,
    sigma: float = 0.5,
    class_nms: Mapping[str, float | str] | list[str] | None = None,
    **settings: object,
) -> NmsResult:
    """Evaluates before and after suppression, as `boxlens nms` does.

    Args:
        data: What `load` returned. Without labels, load it with None in their place.
        nms_iou, method, agnostic, sigma, class_nms: As the flags of those names.
        settings: The other keywords of `evaluate`.
    """
    if "nms" in settings:
        raise InputError("Name the suppression with nms_iou, method and agnostic, in place of nms.")
    setting, opened = suppression_of(method, nms_iou, agnostic, sigma, class_nms), open_together([data], settings)
    if setting.method.decay == "gaussian" and nms_iou is not None:
        raise InputError(f"{method} has no threshold. Give sigma in place of nms_iou.")
    (evaluator,) = opened.evaluators
    return NmsResult(BeforeAndAfter.of(evaluator, evaluator.evaluate(opened.settings), setting), opened)
