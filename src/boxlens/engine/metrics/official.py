"""The figures that a protocol's own tool prints. They are over all scores, and follow neither threshold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from boxlens.core.arrays import in_parallel
from boxlens.core.protocols import FREQUENCIES, Cap, Protocol
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import SIZES, ranking_of
from boxlens.engine.metrics.methods import TEN_THRESHOLDS, Method, class_figures, figure, marked_ignore, misread_labels

Definitions = Mapping[str, tuple[str, Method]]
"""By its key in JSON: a figure's title, and how it is computed."""


@dataclass(frozen=True)
class Tool:
    title: str
    program: str
    heading: str
    about: str
    headline: str
    """The key of the figure that people quote."""


_OVER_TEN = "Over all classes and scores, and over IoU 0.50 to 0.95 unless named."
TOOLS = {
    "coco": Tool("COCO", "pycocotools", "COCO's twelve numbers", _OVER_TEN, "ap"),
    "lvis": Tool("LVIS", "the LVIS API", "LVIS's figures", _OVER_TEN, "ap"),
    "ultralytics": Tool(
        "Ultralytics",
        "Ultralytics",
        "Ultralytics' four figures",
        "Means over the classes. Precision and recall are at IoU 0.50 and the confidence of the best smoothed F1.",
        "map50_95",
    ),
}
_OTHER_OVERLAP = {
    "obb": "Ultralytics overlaps rotated boxes by ProbIoU, an approximation, so what it prints differs from these.",
    "segm": "Ultralytics may overlap masks at a lower resolution, so what it prints can differ from these.",
}


def definitions(protocol: Protocol, max_dets: int | None = None) -> Definitions:
    """Empty for a protocol whose tool prints only the mAP that every page shows."""
    cap = protocol.capped_at(max_dets)
    if not protocol.official:
        return {}
    ap = Method(protocol, "ap", TEN_THRESHOLDS, cap)
    if protocol.official == "ultralytics":
        at_half = replace(ap, thresholds=(0.5,))
        return {
            "precision": ("Precision", replace(at_half, metric="precision", scores="peak")),
            "recall": ("Recall", replace(at_half, metric="recall", scores="peak")),
            "map50": ("mAP50", at_half),
            "map50_95": ("mAP50-95", ap),
        }
    ap = replace(ap, marks=protocol.official)
    ar, all_kept = replace(ap, metric="recall"), f"AR{cap.most}" if cap else "AR"
    if protocol.official == "coco":
        own = {f"ar{top}": (f"AR{top}", replace(ar, top=top)) for top in (1, 10)} | {"ar100": (all_kept, ar)}
    else:
        own = {f"ap_{each}": (f"AP {each}", replace(ap, frequency=each)) for each in FREQUENCIES}
    return {
        "ap": ("AP", ap),
        **{f"ap{level}": (f"AP{level}", replace(ap, thresholds=(level / 100,))) for level in (50, 75)},
        **{f"ap_{size}": (f"AP {size}", replace(ap, size=size)) for size in SIZES},
        **own,
        **{f"ar_{size}": (f"AR {size}", replace(ar, size=size)) for size in SIZES},
        **({"ar": (all_kept, ar)} if protocol.official == "lvis" else {}),
    }


def gate_name(protocol: Protocol, key: str) -> str:
    """A figure's key among all others. `precision` and `recall` alone are those at the thresholds."""
    return f"{protocol.official}_{key}" if key in ("precision", "recall") else key


@dataclass(frozen=True, eq=False)
class OfficialFigures:
    """Get them from `official_figures`. Each part is computed when first read."""

    evaluation: Evaluation
    key: str
    """Of `TOOLS`, and in JSON."""
    definitions: Definitions

    @property
    def tool(self) -> Tool:
        return TOOLS[self.key]

    @property
    def titles(self) -> dict[str, str]:
        return {key: title for key, (title, _) in self.definitions.items()}

    @cached_property
    def values(self) -> dict[str, float | None]:
        """None for an undefined figure, which pycocotools prints as -1."""
        # Each size is a match of its own, and they can be made side by side.
        by_size = {method.size: method for _, method in self.definitions.values()}
        list(in_parallel(partial(figure, self.evaluation), [*by_size.values()], self.evaluation.is_heavy))
        return self.of_class(None)

    def of_class(self, class_index: int | None) -> dict[str, float | None]:
        return {key: figure(self.evaluation, method, class_index) for key, (_, method) in self.definitions.items()}

    @cached_property
    def by_class(self) -> dict[str, dict[str, float]]:
        """For each class with objects, where the tool prints such a table."""
        if self.key != "ultralytics":
            return {}
        table = np.column_stack([class_figures(self.evaluation, method) for _, method in self.definitions.values()])
        rows = zip(self.evaluation.data.classes, table.tolist(), strict=True)
        return {name: dict(zip(self.definitions, row, strict=True)) for name, row in rows if not np.isnan(row).any()}

    @property
    def headline(self) -> Method:
        return self.definitions[self.tool.headline][1]

    @cached_property
    def notes(self) -> list[str]:
        """Where they see this data differently from every other figure, or from the tool."""
        return [*self._cap_notes(self.headline.cap), *self._label_notes()]

    def _cap_notes(self, cap: Cap | None) -> Iterator[str]:
        evaluation, tool = self.evaluation, self.tool
        if cap and (cut := int((~ranking_of(evaluation.evaluator, evaluation.protocol).within(cap)).sum())):
            start = f"As in {tool.program}, " * (cap == evaluation.protocol.cap)
            yield (
                f"{start}{tool.heading} see only {cap}, which leaves out {cut:,} here. "
                "The counts, mAP and each class's AP use all."
            )

    def _label_notes(self) -> Iterator[str]:
        data, start = self.evaluation.data, f"As in {self.tool.program}, {self.tool.heading}"
        misread = misread_labels(data, self.headline.marks) & data.gt.inside
        ignored = misread & marked_ignore(data)
        if ignored.any():
            marked = f"{number_of(int(ignored.sum()), 'label that is', 'labels that are')} marked ignore"
            how = "count as objects the {}" if self.key == "coco" else "excuse only one prediction for each of the {}"
            yield f"{start} {how.format(marked)}."
        if crowds := int((misread & ~ignored).sum()):
            marked = f"{number_of(crowds, 'label that is', 'labels that are')} marked iscrowd"
            yield f"{start} count as objects the {marked}."
        if self.key == "lvis" and not data.has_class_lists:
            yield "These labels lack LVIS's lists of classes, so every image counts as labelled for every class."
        if self.key == "ultralytics" and data.iou_type in _OTHER_OVERLAP:
            yield _OTHER_OVERLAP[data.iou_type]


def official_figures(evaluation: Evaluation) -> OfficialFigures | None:
    """None under VOC's protocols, and under another rule than a protocol's own."""
    protocol = evaluation.protocol
    if not protocol.official:
        return None
    return OfficialFigures(evaluation, protocol.official, definitions(protocol, evaluation.settings.max_dets))
