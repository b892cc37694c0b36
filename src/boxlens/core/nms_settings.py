"""The methods of suppression, as data."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from boxlens.core.arrays import Flags, Floats
from boxlens.core.class_settings import ClassValues, parse_class_values
from boxlens.core.errors import InputError
from boxlens.core.geometry import Measure
from boxlens.core.wording import listed, threshold_text

LOWEST_SCORE = 0.001
"""Soft-NMS drops a box whose score it has lowered below this."""
OFF = math.inf
"""The threshold of a class that is left alone."""
# A name may hold commas, so only one that follows a value ends an entry.
_CLASS_ENTRY = re.compile(r"(.+?=\s*(?:off|[-+.\deE]+)|.+)\s*(?:,|$)", re.DOTALL)


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    measure: Measure = "iou"
    parameter: str = "NMS IoU"
    usual: float = 0.5
    decay: Literal["linear", "gaussian"] | None = None
    plus_one: bool = False


METHODS = {
    method.name: method
    for method in (
        Method("greedy", "Greedy NMS", "Remove a box whose IoU with a more confident one is above this"),
        Method(
            "soft-linear",
            "Soft-NMS, linear",
            "Multiply a box's score by 1 − IoU where its IoU with a more confident one is above this",
            usual=0.3,
            decay="linear",
            plus_one=True,
        ),
        Method(
            "soft-gaussian",
            "Soft-NMS, Gaussian",
            "Multiply a box's score by exp(−IoU² / sigma) for each more confident one that it touches",
            parameter="sigma",
            decay="gaussian",
            plus_one=True,
        ),
        Method(
            "diou",
            "DIoU-NMS",
            "Remove a box whose IoU with a more confident one, less their centres' distance, is above this",
            "diou",
            "NMS DIoU",
        ),
        Method(
            "containment",
            "Containment",
            "Remove the less confident of two boxes when more than this share of the smaller lies in the other",
            "containment",
            "share inside",
            usual=0.8,
        ),
    )
}


@dataclass(frozen=True)
class Suppression:
    method: Method = METHODS["greedy"]
    threshold: float = 0.5
    """Sigma, for a Gaussian decay."""
    agnostic: bool = False
    by_class: ClassValues = ()
    """The classes that have a threshold of their own. `reach`, `acts_on` and `factor` are for the others."""

    def __post_init__(self) -> None:
        if self.agnostic and self.by_class:
            raise InputError("Suppression across classes has one threshold, so it cannot take one for each class.")
        for threshold in (self.threshold, *dict(self.by_class).values()):
            if threshold == OFF and self.by_class:
                continue
            if self.method.decay == "gaussian":
                if not 0.001 <= threshold <= 1000:
                    raise InputError(f"Sigma must be from 0.001 to 1000; found {threshold!r}.")
            elif not 0 <= threshold <= 1:
                raise InputError(f"The NMS threshold must be from 0 to 1; found {threshold!r}.")

    def __str__(self) -> str:
        return self.title(2)

    def title(self, most_classes: int) -> str:
        if self.by_class:
            own = listed((f"{name} {_shown(threshold)}" for name, threshold in self.by_class), most_classes)
            return f"{self.method.title} by class ({own}; others {_shown(self.threshold)})"
        value = f"{'sigma' if self.method.decay == 'gaussian' else 'at'} {threshold_text(self.threshold)}"
        return f"{self.method.title} {value}, {'across classes' if self.agnostic else 'by class'}"

    @property
    def key(self) -> str:
        """For links and flags."""
        shared = f"{self.method.name}_{_written(self.threshold)}" + "_agnostic" * self.agnostic
        return ",".join([shared, *(f"{name}={_written(threshold)}" for name, threshold in self.by_class)])

    @classmethod
    def from_key(cls, key: str) -> "Suppression":
        shared, _, own = key.partition(",")
        try:
            name, written = shared.removesuffix("_agnostic").split("_")
            threshold = OFF if written == "off" else float(written)
        except ValueError:
            raise InputError(f"Unknown suppression {key!r}; expected METHOD_THRESHOLD, as in greedy_0.5.") from None
        by_class = parse_class_thresholds(_CLASS_ENTRY.findall(own))
        return cls(method_named(name), threshold, shared.endswith("_agnostic"), by_class)

    def threshold_of(self, class_name: str) -> float:
        return dict(self.by_class).get(class_name, self.threshold)

    @property
    def uniform(self) -> "Suppression":
        """With one threshold for all classes."""
        return replace(self, threshold=self.method.usual if self.threshold == OFF else self.threshold, by_class=())

    @property
    def reach(self) -> float:
        """Boxes that overlap by no more than this leave each other alone."""
        return 0.0 if self.method.decay == "gaussian" else self.threshold

    def acts_on(self, overlap: Floats) -> Flags:
        return overlap > self.reach

    def factor(self, overlap: Floats) -> Floats:
        """What a soft method multiplies a score by."""
        return np.exp(-(overlap**2) / self.threshold) if self.method.decay == "gaussian" else 1 - overlap


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}; expected one of {', '.join(METHODS)}.")
    return METHODS[name]


def parse_class_thresholds(value: object) -> ClassValues:
    return parse_class_values(value, "NMS threshold", {"off": OFF})


def _shown(threshold: float) -> str:
    return "off" if threshold == OFF else threshold_text(threshold)


def _written(threshold: float) -> str:
    return "off" if threshold == OFF else str(float(threshold)).removesuffix(".0")
