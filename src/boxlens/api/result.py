"""One run under one set of settings. Each method imports its own feature, since every command loads this module."""

from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxlens.api.files import Written, checked_size, quietly, write_pictures, write_report
from boxlens.api.opened import Opened, require_labels
from boxlens.api.showing import NOTEBOOK_CLASSES, html_page, html_table, plotly_figure, require_plottable
from boxlens.core.class_settings import renames_of
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import FIELD_SETTINGS
from boxlens.core.wording import ratio_text
from boxlens.engine.classes import judged_class
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.iou_types import reduced_to_boxes
from boxlens.engine.metrics.average_precision import class_aps, mean_of_known
from boxlens.engine.metrics.breakdown import ERROR_KEYS, GROUP_COLUMNS, Group, by_class, by_image, errors_by_class
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.metrics.official import OfficialFigures, gate_name, official_figures
from boxlens.engine.slices.checking import checked_field
from boxlens.features.gates.judging import missed_gates
from boxlens.features.gates.parsing import Given, read_gates
from boxlens.io.loading import PathLike
from boxlens.render.trace import COLUMNS, trace_rows

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go
    from PIL import Image

_NOTEBOOK_SIDE = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `evaluate` returns. Everything but the counts is computed when first asked for."""

    counts: Counts
    _evaluation: Evaluation
    _opened: Opened | None = None

    def __repr__(self) -> str:
        return f"<Result: {self.protocol}, IoU {self.iou:g}, confidence {self.conf:g}, {self.counts}>"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from boxlens.features import predictions

        header: tuple[str, ...]
        if self._evaluation.data.has_labels:
            groups = sorted(self._classes, key=lambda group: -group.counts.tp - group.counts.fn)
            header, overall = ("Class", *GROUP_COLUMNS[:-1], "mAP"), [Group(0, "All", self.counts, self.map).cells]
            rows = [group.cells for group in groups] * (len(groups) > 1)
        else:
            header, overall = predictions.COLUMNS, []
            rows = [list(each.cells) for each in predictions.predicted_classes(self._evaluation)]
        remarks = [f"And {left:,} more in .classes."] if (left := len(rows) - NOTEBOOK_CLASSES) > 0 else []
        if overall and (official := self._official):
            figures = (f"{official.titles[key]} {ratio_text(value)}" for key, value in official.values.items())
            remarks += [f"{official.tool.heading}: {' · '.join(figures)}", *official.notes]
        table = html_table(header, overall + rows[:NOTEBOOK_CLASSES])
        return html_page(self._evaluation.caption, table, remarks, self._evaluation.data.warnings)

    @property
    def protocol(self) -> str:
        return self._evaluation.protocol.name

    @property
    def iou_type(self) -> str:
        return self._evaluation.data.iou_type

    @property
    def iou(self) -> float:
        return self._evaluation.iou

    @property
    def conf(self) -> float:
        return self._evaluation.conf

    @property
    def class_conf(self) -> dict[str, float]:
        """The confidence of each class that has its own."""
        return dict(self._evaluation.settings.class_conf)

    @property
    def precision(self) -> float | None:
        return self.counts.precision

    @property
    def recall(self) -> float | None:
        return self.counts.recall

    @property
    def f1(self) -> float | None:
        return self.counts.f1

    @cached_property
    def map(self) -> float | None:
        """The mean AP over the classes that have objects, at `iou` and over all scores."""
        return mean_of_known(class_aps(self._evaluation))

    @property
    def coco(self) -> dict[str, float | None] | None:
        """COCO's twelve numbers, or None under another protocol."""
        return self._figures_of("coco")

    @property
    def lvis(self) -> dict[str, float | None] | None:
        """The figures of the LVIS API, or None under another protocol."""
        return self._figures_of("lvis")

    @property
    def ultralytics(self) -> dict[str, float | None] | None:
        """Ultralytics' `precision`, `recall`, `map50` and `map50_95`, or None under another protocol."""
        return self._figures_of("ultralytics")

    @property
    def ultralytics_classes(self) -> dict[str, dict[str, float]] | None:
        """The same four for each class that has objects, by its name."""
        return self._official.by_class if self._official and self.ultralytics else None

    @property
    def official(self) -> dict[str, float | None]:
        """Whichever of these the protocol has, by the names that gates take."""
        values = self._official.values if self._official else {}
        return {gate_name(self._evaluation.protocol, key): value for key, value in values.items()}

    @cached_property
    def _official(self) -> OfficialFigures | None:
        return official_figures(self._evaluation)

    def _figures_of(self, tool: str) -> dict[str, float | None] | None:
        return dict(self._official.values) if self._official and self._official.key == tool else None

    def _official_dict(self) -> dict[str, Any]:
        if not (official := self._official):
            return {}
        parts = {"": dict(official.values), "_classes": official.by_class, "_notes": official.notes}
        return {official.key + suffix: part for suffix, part in parts.items() if part}

    @cached_property
    def _classes(self) -> list[Group]:
        data = self._evaluation.data
        present = data.classes_of(data.gt) | data.classes_of(data.pred)
        return [group for group in by_class(self._evaluation) if group.name in present]

    @property
    def classes(self) -> dict[str, dict[str, Any]]:
        """By the name of each class that has a box: `counts`, `precision`, `recall`, `f1`, `ap` and `duplicates`."""
        duplicates = errors_by_class(self._evaluation)[:, ERROR_KEYS.index("duplicate")]
        return {
            group.name: {**_counts_dict(group.counts), "ap": group.ap, "duplicates": duplicates.item(group.index)}
            for group in self._classes
        }

    @property
    def reasons(self) -> dict[str, int]:
        """The false positives and the misses by their reason, such as `duplicate` or `missed_loose`."""
        return dict(zip(ERROR_KEYS, errors_by_class(self._evaluation).sum(axis=0).tolist(), strict=True))

    def best_class_conf(self, min_precision: float | None = None, min_recall: float | None = None) -> dict[str, float]:
        """For `class_conf`: each class's confidence for its best F1, or for a required precision or recall.

        A class that cannot reach the goal is left out.
        """
        from boxlens.features.working_points import Goal, class_conf_of, class_points

        require_labels(self._evaluation.data, "Choosing a confidence")
        if note := self._evaluation.data.slice.note:
            raise InputError(f"Choosing a confidence needs a slice with both kinds of error. {note}")
        return dict(class_conf_of(class_points(self._evaluation, Goal(min_precision, min_recall))))

    def missed_gates(self, fail_under: Given = None, fail_over: Given = None) -> list[str]:
        """A sentence for each gate that is missed. They are written as for the flags, or as a mapping."""
        return list(missed_gates(read_gates([self._evaluation], fail_under, fail_over), [self._evaluation]))

    def by(self, field: str) -> list[dict[str, Any]]:
        """Counts, precision and recall for each value or range of a field: the `groups` of `boxlens slices --by`."""
        from boxlens.features.slices.by_field import by_field

        require_labels(self._evaluation.data, "Judging by a field")
        name = checked_field(field, [self._evaluation.evaluator.fields])
        return [group.to_dict() for group in by_field(self._evaluation, name).groups]

    def weak_slices(self, measure_photos: bool = False) -> list[dict[str, Any]]:
        """Where recall or precision is well below the rest, worst first: the `weak` of `boxlens slices`."""
        from boxlens.features.slices.weak import weak_slices

        require_labels(self._evaluation.data, "Finding weak slices")
        if measure_photos:
            self._evaluation.evaluator.fields.measure_photos(lambda share: None)
        return [each.to_dict() for each in weak_slices(self._evaluation).slices]

    def trace(self) -> "pd.DataFrame":
        """One row for every prediction and every object, with its verdict, reason and sentence."""
        import pandas as pd  # Slow to load, and the command line does without it.

        return pd.DataFrame(trace_rows(self._evaluation), columns=list(COLUMNS))

    def draw(self, image: str | int | None = None, size: int | None = None) -> "Image.Image":
        """An image, by name or position, with its verdicts. By default, the one with the most errors.

        `size` is the longer side in pixels; by default the photo's, up to 1,024.
        """
        from boxlens.render.drawing.marks import image_marks
        from boxlens.render.drawing.pictures import Pictures, visible

        evaluation = self._evaluation
        index, pictures = self._image_index(image), evaluation.evaluator.cached(Pictures)
        marks = visible(image_marks(evaluation, index))
        longest = int(checked_size(size) or min(pictures.natural_size(index), _NOTEBOOK_SIDE))
        return pictures.whole(index, marks, longest, footnote=evaluation.caption)

    def draw_all(self, out: PathLike, size: int | None = None, overwrite: bool = False) -> Written:
        """Writes a PNG for each image into a folder, as `boxlens draw` does."""
        outputs, (run,) = self._files.outputs(overwrite), self._files.runs
        outputs.claim_folder(Path(out), ".png")
        return write_pictures(outputs, Path(out), run, self._evaluation, checked_size(size), quietly)

    def figure(self, name: str = "precision_recall", class_name: str | None = None) -> "go.Figure":
        """A Plotly figure, of one class or all. docs/reference.md lists the names."""
        from boxlens.features.figures import run_figures

        require_plottable(self._evaluation.data, name)
        return plotly_figure(run_figures(self._evaluation, class_index_in(self._evaluation.data, class_name)), name)

    def report(self, out: PathLike, overwrite: bool = False) -> Written:
        """Writes one HTML file that opens offline."""
        from boxlens.features.report.document import run_report

        (run,) = self._files.shareable_runs()
        evaluation = run.evaluator.evaluate(self._evaluation.settings)
        return write_report(self._files.outputs(overwrite), Path(out), lambda: run_report(run, evaluation))

    @property
    def _files(self) -> Opened:
        if not self._opened:
            raise InputError(
                "A side of a comparison writes no files. Use the comparison's report, or evaluate the run."
            )
        return self._opened

    def _image_index(self, image: object) -> int:
        data = self._evaluation.data
        if image is None:
            return int(by_image(self._evaluation)[0][0])
        if isinstance(image, str):
            return data.images.find(image)
        if not isinstance(image, Integral) or not 0 <= int(image) < len(data.images):
            raise InputError(f"Expected an image's name, or a position below {len(data.images)}; found {image!r}.")
        return int(image)

    def settings_dict(self) -> dict[str, Any]:
        """The part of `to_dict` that says how the figures were made."""
        settings = self._evaluation.settings
        return {
            "protocol": self.protocol,
            "rule": self._evaluation.protocol.rule.name,
            **({} if settings.max_dets is None else {"max_dets": settings.max_dets}),
            "iou_type": self.iou_type,
            **({"reduced_to_boxes": reduced} if (reduced := reduced_to_boxes(self._evaluation.data)) else {}),
            **({"labels": settings.labels} if settings.labels else {}),
            **({"class_map": renames_of(settings.class_map)} if settings.class_map else {}),
            **({"judged_classes": list(settings.classes)} if settings.classes else {}),
            **{name: list(map(str, given)) for name in FIELD_SETTINGS if (given := getattr(settings, name))},
            **({"slice_note": note} if (note := self._evaluation.data.slice.note) else {}),
            **({"suppression": stage} if (stage := self._evaluation.data.suppression) else {}),
            "iou": self.iou,
            "conf": self.conf,
            **({"class_conf": self.class_conf} if settings.class_conf else {}),
        }

    def to_dict(self) -> dict[str, Any]:
        """What `boxlens eval --json` prints."""
        return {
            **self.settings_dict(),
            **_counts_dict(self.counts),
            "map": self.map,
            **self._official_dict(),
            "classes": self.classes,
            "reasons": self.reasons,
            "images": asdict(self._evaluation.data.images.coverage()),
            "warnings": self._evaluation.data.warnings,
        }


def _counts_dict(counts: Counts) -> dict[str, Any]:
    return {"counts": asdict(counts), "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def result_of(evaluation: Evaluation, opened: Opened | None = None) -> Result:
    return Result(count(evaluation), evaluation, opened)


def class_index_in(data: Dataset, class_name: str | None) -> int | None:
    return None if class_name is None else judged_class(class_name, [data], "plot")
