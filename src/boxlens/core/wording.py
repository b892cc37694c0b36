"""Numbers, lists and paths as they are written in sentences."""

from collections.abc import Iterable

_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp437") for byte in range(128, 256)}


def legible(text: str) -> str:
    """A path's bytes that are not UTF-8, which no page or file can hold, become the characters that a zip has."""
    return text if text.isascii() else text.translate(_STRAY_BYTES)


def number_of(number: int, noun: str, plural: str | None = None) -> str:
    """As in "1 box" or "1,200 boxes"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int = 3) -> str:
    names = list(items)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def quoted(text: str, most: int = 60) -> str:
    return f'"{text}"' if len(text) <= most else f'"{text[:most]}…"'


def score_text(score: float) -> str:
    """Two decimals, or more where they would pass a score off as 0 or 1."""
    return f"{score:.2f}" if 0.01 <= score <= 0.99 or round(float(score), 2) not in (0, 1) else precise_text(score, 2)


def precise_text(value: float, decimals: int = 3) -> str:
    """Enough decimals to tell the value from a slider step, so that 0.4996 never reads "0.500, below 0.50"."""
    # NumPy's floats take twenty times as long to round, and most values need no rounding at all.
    value = float(value)
    if decimals > 2 and not (text := f"{value:.{decimals}f}").endswith("0"):
        return text
    while decimals < 8 and round(value, decimals) == round(value, 2) != round(value, 9):
        decimals += 1
    return f"{value:.{decimals}f}"


def threshold_text(value: float) -> str:
    return f"{value:.2f}" if round(value, 2) == value else repr(float(value))


def ap_name(class_index: int | None) -> str:
    """At one IoU threshold, for a class or for all. COCO's AP is over ten thresholds, and must not be taken for it."""
    return "mAP" if class_index is None else "AP"


def ratio_text(value: float | None) -> str:
    return "–" if value is None or value != value else f"{value:.3f}"
