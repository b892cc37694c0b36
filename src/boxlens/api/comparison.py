"""Two runs against the same labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxlens.api.evaluation import open_together
from boxlens.api.files import Written, write_report
from boxlens.api.opened import Opened
from boxlens.api.result import Result, class_index_in, result_of
from boxlens.api.showing import NOTEBOOK_CLASSES, html_page, html_table, plotly_figure, require_plottable
from boxlens.core.conditions import Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import DEFAULTS, Settings
from boxlens.engine.classes import checked_settings
from boxlens.engine.evaluator import Evaluator
from boxlens.features.gates.judging import missed_gates
from boxlens.features.gates.parsing import RATES, Gate, Given, read_gates
from boxlens.io.loading import PathLike, Progress, Run

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from boxlens.features.comparison.differences import Differences
    from boxlens.features.comparison.runs import Comparison


@dataclass(frozen=True)
class OwnSettings:
    """The settings in which A and B may differ."""

    conf_a: float | None = None
    conf_b: float | None = None
    best_f1: bool = False
    nms_b: str | None = None

    def check(self, given: Mapping[str, object]) -> None:
        """What can be refused without the data. `given` holds the shared settings that were named."""
        others = (given.get("conf"), given.get("class_conf") or None, self.conf_a, self.conf_b)
        if self.best_f1 and any(each is not None for each in others):
            raise InputError(
                "--best-f1 chooses both confidences, so leave out --conf, --conf-a, --conf-b and --class-conf."
            )
        self._of_each(DEFAULTS)

    def _of_each(self, shared: Settings) -> list[Settings]:
        own = ({"conf": self.conf_a}, {"conf": self.conf_b, "nms": self.nms_b})
        return [shared.updated(**{name: value for name, value in each.items() if value is not None}) for each in own]

    def compare(self, evaluators: Mapping[str, Evaluator], shared: Settings) -> "Comparison":
        """Of the first and the last, which may be one."""
        from boxlens.features.comparison.runs import ComparedRun, compare_runs  # Slow to load.

        names, (of_a, of_b) = list(evaluators), self._of_each(shared)
        if of_b.nms != shared.nms:
            of_b = checked_settings(of_b, [each.data for each in evaluators.values()])
        a, b = (ComparedRun(name, evaluators[name], own) for name, own in ((names[0], of_a), (names[-1], of_b)))
        if self.best_f1:
            if not a.evaluator.data.has_labels:
                raise InputError("--best-f1 needs the labels (--gt).")
            best = zip((a, b), compare_runs(a, b).best_confidences(), strict=True)
            a, b = (replace(run, settings=run.settings.at_confidence(conf)) for run, conf in best)
        return compare_runs(a, b)

    def compare_runs(self, runs: Sequence[Run], shared: Settings) -> "Comparison":
        from boxlens.io.workspace import named_runs

        return self.compare({name: run.evaluator for name, run in named_runs(runs).items()}, shared)


@dataclass(frozen=True, eq=False, repr=False)
class CompareResult:
    """What `compare` returns. The intervals, which take longest, are computed when first needed."""

    _comparison: "Comparison"
    _opened: Opened
    _own: OwnSettings

    def __repr__(self) -> str:
        return f"<CompareResult: {self._comparison.caption}>"

    def _repr_html_(self) -> str:
        from boxlens.features.comparison import difference, disagreement

        comparison = self._comparison
        if comparison.data.has_labels:
            overall = self._differences.overall().values()
            table = html_table(("", *difference.COLUMNS), ((each.title, *each.cells) for each in overall))
        else:
            rows = disagreement.class_cells(comparison)[:NOTEBOOK_CLASSES]
            table = html_table(("Class", *disagreement.COLUMNS.values()), rows)
        return html_page(comparison.caption, table, [self.verdict, *comparison.coverage], comparison.warnings)

    @cached_property
    def a(self) -> Result:
        """On the images that both runs cover."""
        return result_of(self._comparison.evaluations[0])

    @cached_property
    def b(self) -> Result:
        return result_of(self._comparison.evaluations[1])

    @cached_property
    def _differences(self) -> "Differences":
        return differences_for(self._comparison, [])

    @property
    def verdict(self) -> str:
        from boxlens.features.comparison.disagreement import summary

        return self._differences.verdict() if self._comparison.data.has_labels else summary(self._comparison)

    def to_dict(self) -> dict[str, Any]:
        """What `boxlens compare --json` prints."""
        if not self._comparison.data.has_labels:
            return disagreement_dict(self._comparison)
        return comparison_dict(self._differences)

    def missed_gates(self, fail_on_drop: Given = None, fail_under: Given = None, fail_over: Given = None) -> list[str]:
        """A sentence for each gate that B misses. They are written as for the flags, or as a mapping."""
        gates = read_gates(self._comparison.evaluations, fail_under, fail_over, fail_on_drop)
        return list(missed_by_b(gates, self._comparison))

    def figure(self, name: str = "precision_recall", class_name: str | None = None) -> "go.Figure":
        """Both runs in one Plotly figure: "precision_recall", "confidence" or "ap_by_iou"."""
        from boxlens.features.comparison.charts import overlaid_aps, overlaid_curves

        require_plottable(self._comparison.data, name)
        of = self._comparison, class_index_in(self._comparison.data, class_name)
        figures = {
            "precision_recall": lambda: overlaid_curves(*of)[0],
            "confidence": lambda: overlaid_curves(*of)[1],
            "ap_by_iou": lambda: overlaid_aps(*of),
        }
        return plotly_figure(figures, name)

    def report(self, out: PathLike, overwrite: bool = False) -> Written:
        """Writes one HTML file that opens offline."""
        from boxlens.features.report.document import comparison_report  # Slow to load.

        runs = self._opened.shareable_runs()
        comparison = self._own.compare_runs(runs, self._opened.settings)
        render = partial(comparison_report, (runs[0], runs[-1]), comparison)
        return write_report(self._opened.outputs(overwrite), Path(out), render)


def compare(
    a: Dataset,
    b: Dataset | None = None,
    *,
    conf_a: float | None = None,
    conf_b: float | None = None,
    best_f1: bool = False,
    nms_b: str | None = None,
    **settings: object,
) -> CompareResult:
    """Compares two runs object by object, as `boxlens compare` does.

    Args:
        a, b: What `load` returned for the same labels. Without `b`, A is compared with itself after `nms_b`.
        conf_a, conf_b: One run's confidence, in place of `conf`.
        best_f1: Gives each run the confidence of its best F1.
        nms_b: As `nms`, for B alone.
        settings: The keywords of `evaluate`, which hold for both.
    """
    if b is None and not nms_b:
        raise InputError("Give two runs. Or one, with nms_b to compare it with itself.")
    own = OwnSettings(conf_a, conf_b, best_f1, nms_b)
    own.check(settings)
    opened = open_together([a] if b is None else [a, b], settings)
    return CompareResult(own.compare(dict(zip("AB", opened.evaluators, strict=False)), opened.settings), opened, own)


def differences_for(comparison: "Comparison", gates: Sequence[Gate], progress: Progress | None = None) -> "Differences":
    """With every interval that these gates need."""
    from boxlens.features.comparison.differences import Differences  # SciPy is slow to load.

    thorough = any(gate.limit is None and gate.figure not in RATES for gate in gates)
    return Differences(comparison, lambda share: progress(share, "Resampling") if progress else None, thorough)


def comparison_dict(differences: "Differences") -> dict[str, Any]:
    return _runs_dict(differences.comparison) | differences.to_dict()


def disagreement_dict(comparison: "Comparison") -> dict[str, Any]:
    """For two runs without labels."""
    from boxlens.features.comparison import disagreement

    return _runs_dict(comparison) | disagreement.to_dict(comparison)


def _runs_dict(comparison: "Comparison") -> dict[str, Any]:
    a, b = (result_of(each).to_dict() for each in comparison.evaluations)
    return {"a": a, "b": b, "images": len(comparison.data.images), "coverage": list(comparison.coverage)}


def missed_by_b(gates: Sequence[Gate], comparison: "Comparison", known: "Differences | None" = None) -> Iterator[str]:
    """`known` is from `differences_for` with the same gates."""

    @cache
    def differences_in(where: Conditions) -> "Differences":
        if known and where == comparison.data.slice.where:
            return known
        a, b = (each.within(where) for each in comparison.evaluations)
        return differences_for(replace(comparison, evaluations=(a, b)), gates)

    return missed_gates(gates, comparison.evaluations, differences_in)
