"""How much one source may hold. Readers check as early as they can count, and assembly checks whatever was read."""

from boxlens.core.errors import InputError

MAX_BOXES = {"gt": 2_000_000, "pred": 6_000_000}
"""By role."""
MAX_IMAGES = 500_000
MAX_CLASSES = 20_000


def check_count(shown: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{shown}: holds more than the limit of {limit:,} {what}.")


def check_box_count(shown: str, count: int, role: str) -> None:
    check_count(shown, count, MAX_BOXES[role], "labels" if role == "gt" else "predictions")
