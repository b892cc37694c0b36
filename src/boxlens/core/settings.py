"""Everything that shapes a result, as one frozen value.

A field that is declared with `setting` becomes a flag of the commands, a keyword of `boxlens.evaluate`, a key in the
app's links, a part of the report's command and a part of the cache keys, with no further code.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypeVar

from boxlens.core.class_settings import (
    ClassMap,
    ClassValues,
    class_conf_text,
    entry_text,
    parse_class_map,
    parse_class_values,
    parse_classes,
    renames_text,
)
from boxlens.core.conditions import Conditions, parse_conditions, where_text
from boxlens.core.errors import InputError
from boxlens.core.geometry import IOU_TYPES, IouType
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import PROTOCOL_NAMES, RULES, Protocol, choose, named
from boxlens.core.wording import listed, threshold_text

T = TypeVar("T")
ALL_SCORES = -math.inf
"""The confidence when none is given. An evaluation states it as 0, or lower if any score is."""
Query = dict[str, str | list[str]]
"""A link's keys and values. A repeated key has a list."""
ORIGINAL, CORRECTED = LABELS = ("original", "corrected")
_OVERLAPS = {"bbox": "shapes reduced to upright boxes", "obb": "rotated boxes", "segm": "masks"}


class Stage(Enum):
    """The stage of the pipeline that reads a setting. A stage is computed again only when its own settings change."""

    TRANSFORM = auto()
    OVERLAP = auto()
    MATCH = auto()
    COUNT = auto()
    SLICE = auto()
    AVERAGE = auto()


@dataclass(frozen=True)
class SettingInfo:
    """How one setting is read, written and explained."""

    stage: Stage
    help: str
    parse: Callable[[Any], Any]
    """From what a person gave to a hashable value. Raises `InputError`. A repeated setting gets all its entries."""
    write: Callable[[Any], str] = str
    """From the value, or from each entry of a repeated setting, to text that `parse` takes."""
    caption: Callable[[Any], str] | None = None
    """How pages, pictures and reports state it."""
    metavar: str | None = None
    text_type: type = str
    """What a flag's or a link's text is turned into before `parse`."""
    repeated: bool = False
    """The flag may be given several times, and the value is a tuple."""

    def texts(self, value: Any) -> list[str]:
        return [
            self.write(entry) for entry in (value if self.repeated else () if value in (None, ALL_SCORES) else (value,))
        ]


def setting(default: T, info: SettingInfo) -> T:
    return field(default=default, metadata={"info": info})


def _iou_threshold(value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"The IoU threshold must be above 0 and at most 1; found {value!r}.")
    return float(value)


def _confidence_threshold(value: object) -> float:
    if value is None:
        return ALL_SCORES
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"The confidence threshold must be a finite number; found {value!r}.")
    return float(value)


def _max_dets(value: object) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not 0 <= int(value) <= 10**9:
        raise InputError(f"The cap on predictions must be a whole number, or 0 for none; found {value!r}.")
    return int(value)


def _one_of(noun: str, names: Collection[str]) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if not isinstance(value, str) or value not in names:
            raise InputError(f"Unknown {noun} {value!r}; expected one of {', '.join(names)}.")
        return value

    return parse


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Values from people go through `updated`, which checks them. `dataclasses.replace` checks nothing."""

    protocol: str | None = setting(
        None,
        SettingInfo(
            Stage.OVERLAP,
            f"How to match and average: {', '.join(PROTOCOL_NAMES)}. "
            "Default: lvis for labels that have LVIS's lists of classes, and else coco.",
            lambda name: named(name).name,
            metavar="NAME",
        ),
    )
    """An evaluation states its data's default."""
    rule: str | None = setting(
        None,
        SettingInfo(
            Stage.OVERLAP, f"Another matching rule: {', '.join(RULES)}.", _one_of("rule", RULES), metavar="NAME"
        ),
    )
    max_dets: int | None = setting(
        None,
        SettingInfo(
            Stage.AVERAGE,
            "The cap on predictions in the protocol's official figures; 0 for none. "
            "Default: 100 an image and class for coco, and 300 an image for lvis and ultralytics.",
            _max_dets,
            caption=lambda most: f"official figures capped at {most:,}" if most else "official figures without a cap",
            metavar="N",
            text_type=int,
        ),
    )
    labels: str | None = setting(
        None,
        SettingInfo(
            Stage.TRANSFORM,
            "The labels as in their files, or with the corrections that were made in the app. Default: original.",
            _one_of("version of the labels", LABELS),
            caption=lambda labels: f"{labels} labels",
            metavar="|".join(LABELS),
        ),
    )
    """None is the original too, but is not stated. The corrections themselves come with the data."""
    iou_type: IouType | None = setting(
        None,
        SettingInfo(
            Stage.TRANSFORM,
            "What is overlapped: upright boxes, rotated boxes or masks. "
            "Default: obb if both sides have rotated boxes, segm if a side has only masks, and else bbox.",
            _one_of("IoU type", IOU_TYPES),
            caption=lambda iou_type: _OVERLAPS[iou_type],
            metavar="|".join(IOU_TYPES),
        ),
    )
    """An evaluation states its data's default, unless the data has only upright boxes."""
    iou: float = setting(
        0.5,
        SettingInfo(
            Stage.MATCH,
            "The overlap that a match needs.",
            _iou_threshold,
            caption=lambda iou: f"IoU ≥ {threshold_text(iou)}",
            text_type=float,
        ),
    )
    conf: float = setting(
        ALL_SCORES,
        SettingInfo(
            Stage.COUNT,
            "The lowest score that is kept. Default: all are.",
            _confidence_threshold,
            caption=lambda conf: f"confidence ≥ {threshold_text(conf)}",
            text_type=float,
        ),
    )
    class_conf: ClassValues = setting(
        (),
        SettingInfo(
            Stage.COUNT,
            "That class's confidence, in place of --conf, by its name after --class-map.",
            lambda value: parse_class_values(value, "confidence"),
            write=lambda entry: f"{entry[0]}={entry[1]!r}",
            caption=lambda class_conf: f"confidence by class: {class_conf_text(class_conf)}",
            metavar="NAME=VALUE",
            repeated=True,
        ),
    )
    class_map: ClassMap = setting(
        (),
        SettingInfo(
            Stage.TRANSFORM,
            "Rename or merge classes, on both sides. '*=object' ignores classes.",
            parse_class_map,
            write=entry_text,
            caption=lambda class_map: f"class map: {renames_text(class_map)}",
            metavar="FROM=TO",
            repeated=True,
        ),
    )
    classes: tuple[str, ...] = setting(
        (),
        SettingInfo(
            Stage.TRANSFORM,
            "Judge only this class, by its name after --class-map.",
            parse_classes,
            caption=lambda classes: f"only {listed(classes)}",
            metavar="NAME",
            repeated=True,
        ),
    )
    ignore: Conditions = setting(
        (),
        SettingInfo(
            Stage.TRANSFORM,
            "Treat these labels as crowd regions, as in occlusion=2: never missed, and boxes on them are not counted.",
            parse_conditions,
            caption=lambda ignore: f"ignoring {' or '.join(each.title for each in ignore)}",
            metavar="FIELD=VALUE",
            repeated=True,
        ),
    )
    nms: Suppression | None = setting(
        None,
        SettingInfo(
            Stage.TRANSFORM,
            "Suppress first, as in greedy_0.5 or diou_0.4_agnostic. By class: greedy_0.5,cat=0.3,dog=off.",
            lambda value: value if isinstance(value, Suppression) else Suppression.from_key(str(value)),
            write=lambda nms: nms.key,
            caption=lambda nms: f"after {nms}",
            metavar="SETTING",
        ),
    )
    where: Conditions = setting(
        (),
        SettingInfo(
            Stage.SLICE,
            "Count only this slice, as in light=night, size!=large or 'area<1000'. All boxes are matched first.",
            parse_conditions,
            caption=lambda where: f"where {where_text(where)}",
            metavar="CONDITION",
            repeated=True,
        ),
    )

    def __str__(self) -> str:
        """What every page and export states."""
        return " · ".join([f"Protocol: {self.effective_protocol.title}", *self.captions(*SETTINGS)])

    def captions(self, *names: str) -> list[str]:
        """How the named settings are stated, leaving out those that are off."""
        stated = ((SETTINGS[name].caption, getattr(self, name)) for name in names)
        return [caption(value) for caption, value in stated if caption and value not in (None, (), ALL_SCORES)]

    @cached_property
    def effective_protocol(self) -> Protocol:
        """The named protocol, under `rule` if one is given. VOC's extra pixel is for upright boxes alone."""
        protocol = choose(self.protocol, self.rule)
        return protocol if self.iou_type in (None, "bbox") else replace(protocol, plus_one=False)

    def updated(self, **values: object) -> "Settings":
        """A copy with the values that a person gave, as flags or as keywords. Raises `InputError`."""
        if unknown := values.keys() - SETTINGS.keys():
            raise InputError(f"Unknown setting {min(unknown)!r}; expected one of {', '.join(SETTINGS)}.")
        parsed: dict[str, Any] = {
            name: None if value is None and getattr(DEFAULTS, name) is None else SETTINGS[name].parse(value)
            for name, value in values.items()
        }
        return replace(self, **parsed)

    def of_stages(self, *stages: Stage) -> "Settings":
        """A cache key: the settings that these stages read, with all others at their defaults."""
        return Settings(**{name: getattr(self, name) for name, info in SETTINGS.items() if info.stage in stages})

    def at_confidence(self, conf: float) -> "Settings":
        """With `conf` as the one thing that decides which predictions count. It may be infinite."""
        return replace(self.of_stages(*(stage for stage in Stage if stage != Stage.COUNT)), conf=conf)

    def to_flags(self, without: Collection[str] = ()) -> list[str]:
        """The words of a command that asks for these settings."""
        texts = ((name, info.texts(getattr(self, name))) for name, info in SETTINGS.items() if name not in without)
        return [word for name, entries in texts for entry in entries for word in (flag_of(name), entry)]

    def to_query(self, start: "Settings") -> Query:
        """For a link into an app that opens with `start`. An empty value turns off a setting that `start` has."""
        query: Query = {}
        for name, info in SETTINGS.items():
            if not getattr(self, name) == getattr(start, name) == getattr(DEFAULTS, name):
                texts = info.texts(getattr(self, name)) or [""]
                query[name] = texts if len(texts) > 1 else texts[0]
        return query

    def with_query(self, query: Mapping[str, str | Sequence[str]]) -> tuple["Settings", list[str]]:
        """A copy with the settings that a link names, and the keys whose values were refused."""
        settings, refused = self, []
        for name in (name for name in SETTINGS if name in query):
            info, given = SETTINGS[name], query[name]
            try:
                values = [info.text_type(text) for text in ([given] if isinstance(given, str) else given) if text]
                settings = settings.updated(**{name: values if info.repeated else values[-1] if values else None})
            except ValueError:
                refused.append(name)
        return settings, refused


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


SETTINGS: dict[str, SettingInfo] = {each.name: each.metadata["info"] for each in fields(Settings)}
DEFAULTS = Settings()
CLASS_SETTINGS = ("class_map", "classes")
FIELD_SETTINGS = ("ignore", "where")
BESIDE_MATCHING = tuple(name for name in SETTINGS if name not in ("protocol", "rule", "max_dets", "iou", "labels"))
"""The settings that mean something without labels."""
