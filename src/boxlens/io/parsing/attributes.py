"""What annotation tools say through a shape's free attributes."""

import math
from collections.abc import Mapping

from boxlens.io.parsing.splits import split_in

CROWD_NAMES = frozenset({"iscrowd", "is_crowd", "crowd"})
SCORE_NAMES = ("score", "confidence")


def as_number(value: object) -> float:
    """NaN for anything else, such as the word "high"."""
    if value is None:
        return math.nan
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan


def as_track(value: object) -> int:
    """-1 for anything but a whole number."""
    number = as_number(value)
    return int(number) if 0 <= number < 2**53 and number.is_integer() else -1


def image_fields(written: dict[str, object]) -> dict[str, object]:
    """The field "split" is boxlens's own, and holds nothing but a split's name."""
    if "split" not in written:
        return written
    value, others = written["split"], {name: held for name, held in written.items() if name != "split"}
    return others | ({"split": split} if (split := split_in(str(value))) else {"subset": value})


def rotation_in(attributes: Mapping[str, object]) -> float:
    """Degrees, or NaN if unreadable. CVAT's COCO and VOC exports store a box unturned, and its angle like this."""
    degrees = as_number(attributes.get("rotation") or 0)
    return degrees if math.isfinite(degrees) else math.nan
