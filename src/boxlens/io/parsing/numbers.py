"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.errors import InputError
from boxlens.core.wording import quoted

# East Asian keyboards type the signs in full width, like the digits.
NUMBER = re.compile(r"[-+−－＋]?(?:(?:\d[\d.,．，]*|[.,．]\d+)(?:e[-+]?\d+)?[%％]?|nan|inf|infinity)", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_SPELLING = str.maketrans("−－＋．，％０１２３４５６７８９\u00a0\u202f'’", "--+.,%0123456789    ")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^\d{mark}]\d*)?") for mark in ",. "}


def number_in(text: str, low: float, high: float) -> float:
    """Parses a number from a link or a control. Raises `ValueError` unless `low <= number <= high`, so for NaN too."""
    if not low <= (number := float(text)) <= high:
        raise ValueError(f"expected a number from {low:g} to {high:g}")
    return number


def parse_numbers(cells: Sequence[str], place: Callable[[int], str]) -> Floats:
    """Parses the numeric cells of one file together, since only together do they show the decimal mark.

    Args:
        cells: N texts.
        place: Given a cell's position, names its file and line for a message.

    Returns:
        `(N,)`, with NaN for a cell that is empty or says "n/a" or the like.

    Raises:
        InputError: A cell is not a number, or a comma could mark either decimals or thousands.
    """
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        texts = [cell.translate(_SPELLING).strip() for cell in cells]
    decimal = _decimal_mark(texts, place)
    numbers = np.empty(len(texts))
    for index, text in enumerate(texts):
        try:
            numbers[index] = _number(text, decimal)
        except ValueError:
            raise InputError(f"{place(index)}: expected a number, found {quoted(cells[index])}.") from None
    return numbers


def _decimal_mark(texts: list[str], place: Callable[[int], str]) -> str | None:
    """ "." or ","; None where both occur as decimal marks, so that neither can be a thousands separator."""
    unclear = [i for i, text in enumerate(texts) if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text)]
    skip = set(unclear)
    ends = (re.search(r"([.,])\d+(?:[eE][-+]?\d+)? ?%?$", text) for i, text in enumerate(texts) if i not in skip)
    marks = {end[1] for end in ends if end and end.string.count(end[1]) == 1}
    if len(marks) == 1:
        return marks.pop()
    for index in unclear:
        if "," in texts[index]:
            raise InputError(
                f"{place(index)}: the comma in {texts[index]} may mark decimals or thousands. "
                "Save the numbers without thousands separators, and with a decimal point."
            )
    return None if marks else "."


def _number(text: str, decimal: str | None) -> float:
    if text.lower() in _MISSING:
        return np.nan
    if text.endswith("%"):
        return float(f"{_number(text[:-1].strip(), decimal) / 100:.15g}")
    for mark, grouped in _GROUPED.items():
        if decimal not in (mark, None) and grouped.fullmatch(text):
            text = text.replace(mark, "")
    return float(text.replace(",", "."))


def look_like_fractions(numbers: Floats) -> bool:
    """Whether these coordinates seem to be fractions of the image size.

    No real box in pixels lies within the first pixel or so. The limit is above 1 because detectors overshoot the
    image a little.
    """
    known = numbers[np.isfinite(numbers)]
    return bool(known.size and np.abs(known).max() <= 1.5 and (known % 1 != 0).any())


def trailing_numbers(words: Sequence[str]) -> int:
    """How many words at the end are numbers. The first word is the class, whatever it looks like."""
    return len(list(takewhile(NUMBER.fullmatch, words[:0:-1])))
