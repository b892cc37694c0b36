"""The figures that other tools would print for the open data, and the search among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from boxlens.core.protocols import ULTRALYTICS_VERSIONS, protocols_for, ultralytics_title
from boxlens.core.settings import DEFAULTS, Settings
from boxlens.core.wording import ap_name, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.methods import Method, Metric, figure
from boxlens.engine.metrics.official import definitions
from boxlens.features.other_tools.typed import TypedFigure

_RATES: dict[Metric, str] = {"precision": "precision", "recall": "recall", "f1": "F1"}
_SAME = 1e-12
_OURS_ALONE = ("nms", "where", "ignore", "classes", "class_map")


@dataclass(frozen=True)
class ToolFigure:
    protocol: str
    """As `--protocol` takes it."""
    key: str
    tool: str
    """The protocol's title, with all the versions that give this value."""
    name: str
    method: Method
    value: float

    @property
    def title(self) -> str:
        return f"{self.name} of {self.tool}"

    @property
    def address(self) -> str:
        return f"{self.protocol}:{self.key}"


def method_at(ours: Evaluation, address: str) -> Method:
    """That of the figure with this `address`. Raises `LookupError` or `ValueError` if there is none."""
    protocol, key = address.split(":")
    return _methods(ours.at(protocol=protocol, rule=None), None)[key][1]


def _methods(under: Evaluation, class_index: int | None) -> dict[str, tuple[str, Method]]:
    """By key, the titles and methods of one protocol's figures: its tool's own, then those that follow the sliders."""
    protocol, iou, max_dets = under.protocol, under.iou, under.settings.max_dets
    found = dict(definitions(protocol))
    if protocol.capped_at(max_dets) != protocol.cap:
        cap = f"with a cap of {max_dets:,}" if max_dets else "without a cap"
        found |= {
            f"{key}-capped": (f"{name} {cap}", how) for key, (name, how) in definitions(protocol, max_dets).items()
        }
    for each in dict.fromkeys((0.5, iou)):
        found[f"map-{each}"] = (
            f"{ap_name(class_index)} at IoU {threshold_text(each)}",
            Method(protocol, "ap", (each,)),
        )
    for metric, name in _RATES.items():
        counted = Method(protocol, metric, (iou,), scores="counted")
        found[f"pooled-{metric}"] = (f"{name} at the sliders' thresholds", replace(counted, pooled=True))
        found[f"mean-{metric}"] = (f"mean {name} of the classes at the sliders' thresholds", counted)
    return found


def tool_figures(ours: Evaluation, class_index: int | None = None) -> list[ToolFigure]:
    """Each defined figure of each protocol, the likeliest to have been printed first."""
    data, found = ours.data, list[ToolFigure]()
    for protocol in protocols_for(data.has_class_lists):
        for key, (name, method) in _methods(ours.at(protocol=protocol.name, rule=None), class_index).items():
            if (value := figure(ours, method, class_index)) is not None:
                found.append(ToolFigure(protocol.name, key, protocol.title, name, method, value))

    def unlikeliness(each: ToolFigure) -> tuple[bool, bool, bool]:
        method, likely = each.method, "ultralytics" if data.from_ultralytics else data.default_protocol
        is_part = bool(method.size or method.frequency or method.top)
        return not _is_printed(each), is_part, method.protocol.official != likely

    return sorted(_with_versions_joined(found), key=unlikeliness)


def _is_printed(found: ToolFigure) -> bool:
    """Whether the protocol's own tool prints it. The VOC devkit prints only its mAP."""
    method = found.method
    return method.scores != "counted" and not (method.protocol.official and found.key.startswith("map-"))


def _with_versions_joined(found: list[ToolFigure]) -> Iterator[ToolFigure]:
    """Neighbouring versions of Ultralytics that agree on a figure become one entry."""
    yield from (each for each in found if each.protocol not in ULTRALYTICS_VERSIONS)
    by_address = {each.address: each for each in found}
    for key in dict.fromkeys(each.key for each in found if each.protocol in ULTRALYTICS_VERSIONS):
        versions = [by_address[f"{name}:{key}"] for name in ULTRALYTICS_VERSIONS]
        for _, group in groupby(versions, lambda each: round(each.value / _SAME)):
            same = list(group)
            yield replace(same[-1], tool=ultralytics_title(same[0].protocol, same[-1].protocol))


def matching(figures: list[ToolFigure], typed: TypedFigure) -> list[ToolFigure]:
    """Those that would be printed so. One that no tool prints is named only if no other is."""
    fitting = [each for each in figures if typed.fits(each.value)]
    return list(filter(_is_printed, fitting)) or fitting


def nearest(figures: list[ToolFigure], typed: TypedFigure) -> ToolFigure | None:
    return min(filter(_is_printed, figures), key=lambda each: abs(each.value - typed.value), default=None)


def under_other_settings(
    as_read: Evaluator, ours: Evaluation, typed: TypedFigure, class_name: str | None
) -> tuple[str, ToolFigure] | None:
    """Another tool may lack our transforms, or overlap another shape. The first such change that gives the figure."""
    for change, settings in _other_settings(ours.settings, as_read):
        other = as_read.evaluate(settings)
        if class_name in (None, *other.data.classes):
            class_index = None if class_name is None else other.data.classes.index(class_name)
            if found := [*filter(_is_printed, matching(tool_figures(other, class_index), typed))]:
                return change, found[0]
    return None


def _other_settings(settings: Settings, as_read: Evaluator) -> Iterator[tuple[str, Settings]]:
    """Each drops one more, in an order that leaves no setting naming a class that is gone."""
    fewer, dropped = settings, list[str]()
    for name in _OURS_ALONE:
        if captions := settings.captions(name):
            fewer, dropped = replace(fewer, **{name: getattr(DEFAULTS, name)}), dropped + captions
            yield "without " + " and ".join(f'"{each}"' for each in dropped), fewer
    if settings.iou_type not in (None, "bbox"):
        yield "on upright boxes", replace(settings, iou_type="bbox")
    elif all(boxes.mask is not None for boxes in (as_read.data.gt, as_read.data.pred)):
        yield "on masks", replace(settings, iou_type="segm")
