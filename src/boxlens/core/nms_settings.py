"""The methods of suppression, as data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from boxlens.core.arrays import Flags, Floats
from boxlens.core.errors import InputError
from boxlens.core.geometry import Measure
from boxlens.core.wording import threshold_text

LOWEST_SCORE = 0.001
"""Soft-NMS drops a box whose score it has lowered below this."""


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

    def __post_init__(self) -> None:
        if self.method.decay == "gaussian":
            if not 0.001 <= self.threshold <= 1000:
                raise InputError(f"Sigma must be from 0.001 to 1000; found {self.threshold!r}.")
        elif not 0 <= self.threshold <= 1:
            raise InputError(f"The NMS threshold must be from 0 to 1; found {self.threshold!r}.")

    def __str__(self) -> str:
        value = f"{'sigma' if self.method.decay == 'gaussian' else 'at'} {threshold_text(self.threshold)}"
        return f"{self.method.title} {value}, {'across classes' if self.agnostic else 'by class'}"

    @property
    def key(self) -> str:
        """For links and file names."""
        return f"{self.method.name}_{str(float(self.threshold)).removesuffix('.0')}" + "_agnostic" * self.agnostic

    @classmethod
    def from_key(cls, key: str) -> "Suppression":
        try:
            name, written = key.removesuffix("_agnostic").split("_")
            threshold = float(written)
        except ValueError:
            raise InputError(f"Unknown suppression {key!r}; expected METHOD_THRESHOLD, as in greedy_0.5.") from None
        return cls(method_named(name), threshold, key.endswith("_agnostic"))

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
