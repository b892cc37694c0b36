"""A data set judged at one pair of thresholds."""

import html
import math
from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.protocols import DEFAULT, choose
from boxlens.engine.matcher import matcher_for
from boxlens.engine.metrics.average_precision import class_aps, coco_summary, mean_of_known
from boxlens.engine.metrics.breakdown import GROUP_COLUMNS, Group, by_image
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.reasons import Evaluation
from boxlens.render.trace import COLUMNS, trace_rows

if TYPE_CHECKING:
    import pandas as pd
    from PIL import Image

_NOTEBOOK_SIDE = 1024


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
            f'<div class="tex2jax_ignore mathjax_ignore"><table><caption>{html.escape(self._evaluation.settings)}'
            f"</caption><tr>{header}</tr><tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr></table>"
            f"{warnings}</div>"
        )

    @property
    def protocol(self) -> str:
        return self._evaluation.matcher.protocol.name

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
        return mean_of_known(class_aps(self._evaluation.matcher, self.iou))

    @property
    def coco(self) -> dict[str, float | None] | None:
        """COCO's twelve numbers, or None under another protocol."""
        protocol = self._evaluation.matcher.protocol
        return dict(self._evaluation.data.derived(coco_summary, protocol)) if protocol.coco_summary else None

    def trace(self) -> "pd.DataFrame":
        """One row for every prediction and every object, with its verdict, reason and sentence."""
        import pandas as pd  # Slow to load, and the command line does without it.

        return pd.DataFrame(trace_rows(self._evaluation), columns=list(COLUMNS))

    def draw(self, image: str | int | None = None, size: int | None = None) -> "Image.Image":
        """An image, by name or position, with its verdicts. By default, the one with the most errors.

        `size` is the longer side in pixels; by default the photo's, up to 1,024.
        """
        from boxlens.render.drawing.pictures import (
            LARGEST_SIDE,
            Pictures,
            visible,  # Slow to load.
        )

        evaluation = self._evaluation
        index, pictures = self._image_index(image), evaluation.data.derived(Pictures)
        if size is not None and not (isinstance(size, Integral) and 16 <= size <= LARGEST_SIDE):
            raise InputError(f"The size must be a whole number from 16 to {LARGEST_SIDE}; found {size!r}.")
        marks = visible(pictures.marks(index, evaluation.matcher.protocol, self.iou, self.conf))
        longest = int(size or min(pictures.natural_size(index), _NOTEBOOK_SIDE))
        return pictures.whole(index, marks, longest, footnote=evaluation.settings)

    def _image_index(self, image: object) -> int:
        data = self._evaluation.data
        if image is None:
            return int(by_image(self._evaluation.matcher, self.iou, self.conf)[0][0])
        if isinstance(image, str):
            return data.find_image(image)
        if not isinstance(image, Integral) or not 0 <= int(image) < len(data.images):
            raise InputError(f"Expected an image's name, or a position below {len(data.images)}; found {image!r}.")
        return int(image)

    def to_dict(self) -> dict[str, Any]:
        """What `boxlens eval --json` prints."""
        return {
            "protocol": self.protocol,
            "rule": self._evaluation.matcher.protocol.rule.name,
            **({"suppression": stage} if (stage := self._evaluation.data.suppression) else {}),
            "iou": self.iou,
            "conf": self.conf,
            "counts": asdict(self.counts),
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "map": self.map,
            **({"coco": self.coco} if self.coco else {}),
            "warnings": self._evaluation.data.warnings,
        }


def check_thresholds(iou: float, conf: float) -> None:
    if not isinstance(iou, Real) or not 0 < float(iou) <= 1:
        raise InputError(f"The IoU threshold must be above 0 and at most 1; found {iou!r}.")
    if not isinstance(conf, Real) or not math.isfinite(conf):
        raise InputError(f"The confidence threshold must be a finite number; found {conf!r}.")


def diagnose(data: Dataset, iou: float, conf: float, protocol: str, rule: str | None) -> Evaluation:
    if not isinstance(data, Dataset):
        raise InputError(f"Expected what boxlens.load returns; found {type(data).__name__}.")
    check_thresholds(iou, conf)
    return Evaluation(matcher_for(data, choose(protocol, rule)), float(iou), float(conf))


def result_of(evaluation: Evaluation) -> Result:
    return Result(count(evaluation.matcher, evaluation.iou, evaluation.conf), evaluation)


def evaluate(
    data: Dataset, iou: float = 0.5, conf: float = 0.0, *, protocol: str = DEFAULT.name, rule: str | None = None
) -> Result:
    """Match the predictions that score `conf` or more to objects that they overlap by `iou` or more.

    Overlaps are kept with `data`, so calling this again with other thresholds is cheap.
    """
    return result_of(diagnose(data, iou, conf, protocol, rule))
