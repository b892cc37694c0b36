"""The public Python functions. docs/reference.md lists what must keep working."""

import html
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from boxlens.core.class_settings import NO_CLASS, renames_of
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import Convention
from boxlens.core.settings import CORRECTED, DEFAULTS, FIELD_SETTINGS, Settings
from boxlens.engine.classes import checked_settings, require_comparable_classes
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.iou_types import reduced_to_boxes
from boxlens.engine.metrics.average_precision import class_aps, mean_of_known
from boxlens.engine.metrics.breakdown import GROUP_COLUMNS, Group, by_image
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.metrics.official import OfficialFigures, gate_name, official_figures
from boxlens.engine.slices.checking import checked_field
from boxlens.features.slices.by_field import by_field
from boxlens.features.slices.weak import weak_slices
from boxlens.io.loading import Names, PathLike, Run, open_run, photos_for, source_from, with_metadata_at
from boxlens.render.drawing.marks import image_marks
from boxlens.render.trace import COLUMNS, trace_rows

if TYPE_CHECKING:
    import pandas as pd
    from PIL import Image

_NOTEBOOK_SIDE = 1024
_evaluators: WeakKeyDictionary[Dataset, Evaluator] = WeakKeyDictionary()
_loaded: WeakKeyDictionary[Dataset, "_Loaded"] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Loaded:
    """What `load` knows beyond the data set."""

    run: Run
    settings: Settings
    data_dir: Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `evaluate` returns. Everything but the counts is computed when first asked for."""

    counts: Counts
    _evaluation: Evaluation

    def __repr__(self) -> str:
        return f"<Result: {self.protocol}, IoU {self.iou:g}, confidence {self.conf:g}, {self.counts}>"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        cells = Group(0, "", self.counts, self.map).cells[1:]
        header = "".join(f"<th>{title}</th>" for title in (*GROUP_COLUMNS[:-1], "mAP"))
        warnings = "".join(f"<p>Warning: {html.escape(text)}</p>" for text in self._evaluation.data.warnings)
        # The class keeps MathJax from reading dollar signs in users' names as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><caption>{html.escape(str(self._evaluation.settings))}'
            f"</caption><tr>{header}</tr><tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr></table>"
            f"{warnings}</div>"
        )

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

    def by(self, field: str) -> list[dict[str, Any]]:
        """Counts, precision and recall for each value or range of a field: the `groups` of `boxlens slices --by`."""
        name = checked_field(field, [self._evaluation.evaluator.fields])
        return [group.to_dict() for group in by_field(self._evaluation, name).groups]

    def weak_slices(self, measure_photos: bool = False) -> list[dict[str, Any]]:
        """Where recall or precision is well below the rest, worst first: the `weak` of `boxlens slices`."""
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
        from boxlens.render.drawing.photo_cache import LARGEST_SIDE  # Slow to load.
        from boxlens.render.drawing.pictures import Pictures, visible

        evaluation = self._evaluation
        index, pictures = self._image_index(image), evaluation.evaluator.cached(Pictures)
        if size is not None and not (isinstance(size, Integral) and 16 <= size <= LARGEST_SIDE):
            raise InputError(f"The size must be a whole number from 16 to {LARGEST_SIDE}; found {size!r}.")
        marks = visible(image_marks(evaluation, index))
        longest = int(size or min(pictures.natural_size(index), _NOTEBOOK_SIDE))
        return pictures.whole(index, marks, longest, footnote=str(evaluation.settings))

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
        }

    def to_dict(self) -> dict[str, Any]:
        """What `boxlens eval --json` prints."""
        return {
            **self.settings_dict(),
            "counts": asdict(self.counts),
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "map": self.map,
            **self._official_dict(),
            "images": asdict(self._evaluation.data.images.coverage()),
            "warnings": self._evaluation.data.warnings,
        }


def result_of(evaluation: Evaluation) -> Result:
    return Result(count(evaluation), evaluation)


def load(
    gt: object,
    pred: object,
    images: PathLike | None = None,
    *,
    metadata: PathLike | None = None,
    gt_format: str | None = None,
    gt_box: Convention | None = None,
    gt_names: Names | None = None,
    gt_columns: str | None = None,
    gt_fix: str | Iterable[str] = (),
    pred_format: str | None = None,
    pred_box: Convention | None = None,
    pred_names: Names | None = None,
    pred_columns: str | None = None,
    pred_fix: str | Iterable[str] = (),
    class_map: Mapping[Any, Any] | Iterable[str] | str = (),
    classes: Iterable[str | int] | str = (),
    data_dir: PathLike | None = None,
) -> Dataset:
    """Reads labels and predictions, and pairs their images and classes.

    Args:
        gt, pred: A file, a folder or a zip; or boxes in memory, as `(N, 4)` corners with their classes and scores.
        images: A folder or a zip of photos.
        metadata: A CSV file with further fields of the images, as for `--metadata`.
        gt_format, gt_box, gt_names, gt_columns, gt_fix: As the `--gt-` flags; and likewise for `pred`.
        class_map, classes: As for `evaluate`, which then applies each unless it is given its own.
        data_dir: Where the app keeps its corrections, for `evaluate(labels="corrected")`.

    Returns:
        The data set. What looks wrong but can be read is in its `warnings`.

    Raises:
        InputError: A file or an option cannot be used.
    """
    settings = DEFAULTS.updated(class_map=class_map, classes=classes)
    gt_source = source_from("gt", gt, gt_format, gt_box, gt_names, gt_columns, gt_fix)
    pred_source = source_from("pred", pred, pred_format, pred_box, pred_names, pred_columns, pred_fix)
    run = open_run(with_metadata_at(gt_source, metadata), pred_source, photos_for(gt, gt_source, images))
    if settings == DEFAULTS:
        # Boxes without a class are whole as they are, and may still get their class map in `evaluate`.
        if NO_CLASS not in run.data.classes:
            require_comparable_classes((), [run.data])
    else:
        settings = checked_settings(settings, [run.data])
    # A copy that shares the arrays. If the entry held its own key, it would never be freed.
    data = copy(run.data if settings == DEFAULTS else run.evaluator.with_classes(settings).data)
    _evaluators[data], _loaded[data] = run.evaluator, _Loaded(run, settings, Path(data_dir) if data_dir else None)
    return data


def evaluate(
    data: Dataset,
    iou: float = DEFAULTS.iou,
    conf: float | None = None,
    *,
    protocol: str | None = None,
    rule: str | None = None,
    **settings: object,
) -> Result:
    """Matches predictions to objects. Overlaps are kept while `data` lives, so other thresholds are cheap.

    Args:
        data: What `load` returned.
        iou: A prediction may take an object if their IoU is `>= iou`.
        conf: A prediction counts if its score is `>= conf`. By default, all do.
        protocol, rule: How to match and average, as the flags of those names. By default "lvis" for labels with
            LVIS's lists of classes, and else "coco".
        settings: Any other flag that shapes a result, such as `labels="corrected"`, `nms="greedy_0.5"`,
            `class_map={"tv": "monitor"}`, `classes=["person", "car"]` or `where=["light=night", "area<1000"]`.

    Returns:
        The counts, the metrics and each box's verdict.

    Raises:
        InputError: A setting cannot be used.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"Expected what boxlens.load returns; found {type(data).__name__}.")
    loaded = _loaded.get(data)
    chosen = (loaded.settings if loaded else DEFAULTS).updated(
        iou=iou, conf=conf, protocol=protocol, rule=rule, **settings
    )
    if data not in _evaluators:
        # It gets a copy that shares the arrays. Holding `data` itself would keep this entry alive for ever.
        _evaluators[data] = Evaluator(copy(data))
    evaluator = _evaluators[data]
    if loaded and chosen.labels == CORRECTED:
        from boxlens.features.review.corrections import stored_corrections  # Slow to load.

        (evaluator,) = stored_corrections([loaded.run], chosen, loaded.data_dir)
    return result_of(evaluator.evaluate(checked_settings(chosen, [evaluator.data])))
