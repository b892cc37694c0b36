"""A figure as a person types or pastes it."""

import re
from dataclasses import dataclass

from boxlens.core.errors import InputError

_NUMBER = re.compile(r"(?<![\w.@-])(\d*[.,]\d+|\d+)\s*(%?)\.?$", re.ASCII)
# Ultralytics overlaps in single precision, and sums in another order.
_FINEST = 1e-7


@dataclass(frozen=True)
class TypedFigure:
    value: float
    """From 0 to 1."""
    decimals: int
    """Of `value`, as far as they were typed."""

    def fits(self, exact: float) -> bool:
        """Whether a tool that rounds would print `exact` so."""
        return abs(exact - self.value) <= 0.5 * 10.0**-self.decimals + _FINEST

    def __str__(self) -> str:
        return f"{self.value:.{self.decimals}f}"


def parse_figure(text: str) -> TypedFigure:
    """Takes 0.485, 0,485, 48.5 and 48.5%, also at the end of a pasted line. Raises `InputError`."""
    if match := _NUMBER.search(text.strip()[-100:]):
        number = match[1].replace(",", ".")
        value, decimals = float(number), len(number.partition(".")[2])
        if match[2] or value > 1:
            value, decimals = value / 100, decimals + 2
        if value <= 1:
            # Ultralytics prints a figure of 1.000 as 1, and 0.500 as 0.5.
            return TypedFigure(value, min(decimals, 12) if decimals > 1 else 3)
    raise InputError("Type a figure from 0 to 1, such as 0.485, or a percentage, such as 48.5.")
