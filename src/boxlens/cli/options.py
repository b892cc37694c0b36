"""The options that name the data, shared by all commands."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

from boxlens.cli.flags import Option
from boxlens.cli.output import progress_bar, say
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import CONVENTIONS
from boxlens.core.settings import CORRECTED, DEFAULTS
from boxlens.core.wording import number_of
from boxlens.engine.classes import checked_settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.slices.fields import Fields
from boxlens.io.fixes import FIXES
from boxlens.io.loading import Run, open_run, photos_for, source_from, with_metadata_at
from boxlens.io.readers.registry import sorted_readers
from boxlens.io.source import NO_LABELS, NO_PREDICTIONS, AnnotationSource
from boxlens.writing.inputs import Inputs

Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist, but never an input.")]
FailUnder = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="Exit with 1 below this: recall=0.9, person:recall=0.9, '*:f1=0.5'. Repeatable."),
]
FailOver = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Exit with 1 above this, as in duplicates=10. Repeatable.")
]
_FORMATS = f"{', '.join(reader.name for reader in sorted_readers())}. Default: from the content."
_Box = Annotated[str | None, Option(metavar="|".join(CONVENTIONS), help="How a box's four numbers are meant.")]
_Names = Annotated[Path | None, Option(metavar="FILE", help="Class names: data.yaml, id2label.json, or one a line.")]
_Columns = Annotated[str | None, Option(metavar="LIST", help="A header for a table, as image,label,x1,y1,x2,y2.")]


@dataclass
class DataOptions:
    gt: Annotated[Path | None, Option(metavar="PATH", help="Labels: a file, a folder or a zip.")] = None
    pred: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Predictions: a file, a folder or a zip. Repeat it for more runs in app, compare and report.",
        ),
    ] = None
    images: Annotated[Path | None, Option(metavar="PATH", help="Photos: a folder or a zip.")] = None
    metadata: Annotated[
        Path | None, Option(metavar="FILE", help="Fields of the images: a CSV with a column that names the image.")
    ] = None
    gt_format: Annotated[str | None, Option(metavar="NAME", help="As --pred-format, for the labels.")] = None
    gt_box: _Box = None
    gt_names: _Names = None
    gt_columns: _Columns = None
    gt_fix: Annotated[list[str] | None, Option(metavar="FIX", help="As --pred-fix, for the labels.")] = None
    pred_format: Annotated[str | None, Option(metavar="NAME", help=_FORMATS)] = None
    pred_box: _Box = None
    pred_names: _Names = None
    pred_columns: _Columns = None
    pred_fix: Annotated[list[str] | None, Option(metavar="FIX", help=f"A repair: {', '.join(FIXES)}.")] = None
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Where corrections and decisions are kept. Default: your data folder.")
    ] = None
    strict: Annotated[bool, Option("--strict", help="Exit with 2 on any warning about the data.")] = False
    given_settings: Mapping[str, object] = field(default_factory=dict)
    """Stands for the flags of `Settings`."""

    def __post_init__(self) -> None:
        self.settings = DEFAULTS.updated(**self.given_settings)

    def _source(self, name: str, path: Path) -> AnnotationSource:
        *options, fixes = (getattr(self, f"{name}_{key}") for key in ("format", "box", "names", "columns", "fix"))
        return source_from(name, path, *options, fixes=fixes or ())  # type: ignore[misc]

    @cached_property
    def gt_source(self) -> AnnotationSource:
        return with_metadata_at(self._source("gt", self.gt) if self.gt else NO_LABELS, self.metadata)

    @cached_property
    def pred_sources(self) -> list[AnnotationSource]:
        return [self._source("pred", path) for path in self.pred or ()]

    @cached_property
    def photos(self) -> list[File]:
        return photos_for(self.gt, self.gt_source, self.images)

    def inputs(self, *others: "DataOptions") -> Inputs:
        """Lists the files without reading their boxes. `others` are further ways in which the command reads."""
        sources: dict[AnnotationSource, Path] = {}
        for each in (self, *others):
            sources |= {each.gt_source: path} if (path := each.gt or each.metadata) else {}
            sources |= zip(each.pred_sources, each.pred or (), strict=True)
        return Inputs(sources, self.photos, self.images)

    def read_runs(self, needs_labels: bool = True) -> list[Run]:
        """As `open_runs`, for a caller that checks the settings and prints the warnings itself."""
        if not self.pred and not needs_labels:
            raise InputError("Name the predictions with --pred PATH. `boxlens predict` makes them from a model.")
        if not self.pred or (needs_labels and not self.gt):
            raise InputError("Name the labels with --gt PATH and the predictions with --pred PATH.")
        with progress_bar() as progress:
            return [open_run(self.gt_source, pred, self.photos, progress) for pred in self.pred_sources]

    def open_runs(self, needs_labels: bool = True) -> list[Run]:
        return self._warned(self.check_settings(self.read_runs(needs_labels)))

    def check_settings(self, runs: list[Run]) -> list[Run]:
        """Only the data can say whether the name of a class or a field is right. Also applies corrections."""
        if self.settings.labels == CORRECTED:
            from boxlens.features.review.corrections import CAUTION, stored_corrections  # Slow to load.

            corrected = stored_corrections(runs, self.settings, self.data_dir)
            runs = [replace(run, data=each.data) for run, each in zip(runs, corrected, strict=True)]
            say(f"warning: {CAUTION}")
        named = {each.field.casefold() for each in (*self.settings.where, *self.settings.ignore)}
        for run in runs if named else ():
            measure_photos_if(run.evaluator.fields, named)
        self.settings = checked_settings(self.settings, [run.data for run in runs])
        return runs

    def require_one_pred(self) -> None:
        if len(self.pred or ()) > 1:
            raise InputError("This command takes one --pred.")

    def open_one(self, needs_labels: bool = True) -> tuple[Run, Evaluation]:
        self.require_one_pred()
        (run,) = self.open_runs(needs_labels)
        return run, run.evaluator.evaluate(self.settings)

    def open_labels(self) -> Run:
        if not self.gt:
            raise InputError("Name the labels with --gt PATH.")
        with progress_bar() as progress:
            run = open_run(self.gt_source, NO_PREDICTIONS, self.photos, progress)
        return self._warned(self.check_settings([run]))[0]

    def open_beside(self, run: Run, path: Path, box: str | None = None) -> Run:
        """More predictions against the same labels, read with the same options unless `box` differs."""
        source = self._source("pred", path).with_options({"box": box} if box else {})
        return self._warned([open_run(run.gt, source, run.photos)])[0]

    def _warned(self, runs: list[Run]) -> list[Run]:
        judged = (run.evaluator.with_classes(self.settings).data for run in runs)
        self.warn([warning for data in judged for warning in data.warnings])
        return runs

    def warn(self, warnings: Iterable[str]) -> None:
        """About the data."""
        distinct = list(dict.fromkeys(warnings))
        for warning in distinct:
            say(f"warning: {warning}")
        if distinct and self.strict:
            raise InputError(f"Stopped by {number_of(len(distinct), 'warning')} about the data, as --strict asks.")


def measure_photos_if(fields: Fields, named: Collection[str]) -> None:
    """With a progress bar, if any of these fields is measured on the photos. Reading it would do so without one."""
    if any(name in named for name in fields.of_photos):
        with progress_bar() as progress:
            fields.measure_photos(lambda share: progress(share, "Measuring the photos"))
