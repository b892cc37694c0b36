"""One metric of A and of B, and how it reads in a table."""

from dataclasses import dataclass

from boxlens.core.wording import ratio_text

LEVEL = 0.95
FEWEST_IMAGES = 5
"""With fewer images, the resamples are so alike that the interval would be misleadingly narrow."""
COLUMNS = ("A", "B", "B − A", f"{LEVEL:.0%} interval", "Reading")
CLASS_COLUMNS = (
    "Class",
    "Objects",
    "Fixed",
    "Broken",
    "F1 A",
    "F1 B",
    "Δ F1",
    "AP A",
    "AP B",
    "Δ AP",
    COLUMNS[3],
    "AP reading",
)

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    title: str
    a: float | None
    b: float | None
    interval: Interval | None = None
    """The bootstrap interval of B - A, which holds the middle `LEVEL` of the resamples."""
    too_few_images: bool = False
    is_count: bool = False

    @property
    def change(self) -> float | None:
        return None if self.a is None or self.b is None else self.b - self.a

    @property
    def within_noise(self) -> bool | None:
        return None if self.interval is None else self.interval[0] <= 0 <= self.interval[1]

    @property
    def reading(self) -> str:
        """The difference in a word or two, such as "B better" or "within noise"."""
        if self.change == 0:
            return "same"
        if self.interval is None:
            return "too few images" if self.too_few_images and self.change else ""
        return "within noise" if self.within_noise else "B better" if self.interval[0] > 0 else "B worse"

    @property
    def cells(self) -> tuple[str, str, str, str, str]:
        """The table row, in the order of `COLUMNS`."""
        if self.is_count:
            return f"{self.a:,}", f"{self.b:,}", f"{self.change:+,}" if self.change else "0", "", self.reading
        interval = " to ".join(map(_signed, self.interval or ()))
        return ratio_text(self.a), ratio_text(self.b), _signed(self.change), interval, self.reading

    def to_dict(self) -> dict[str, object]:
        spread = {} if self.is_count else {"interval": self.interval, "within_noise": self.within_noise}
        return {"a": self.a, "b": self.b, "difference": self.change, **spread}


def _signed(value: float | None) -> str:
    """Adds decimals until a non-zero value shows a digit, so that an interval does not seem to touch zero."""
    if not value:
        return ratio_text(value)
    return f"{value:+.{next((n for n in range(3, 7) if round(value, n)), 7)}f}"


@dataclass(frozen=True)
class ClassDifference:
    class_index: int
    name: str
    objects: int
    fixed: int
    broken: int
    f1: Difference
    ap: Difference

    @property
    def cells(self) -> tuple[str, ...]:
        """The table row, in the order of `CLASS_COLUMNS`."""
        numbers = (f"{number:,}" for number in (self.objects, self.fixed, self.broken))
        return self.name, *numbers, *self.f1.cells[:3], *self.ap.cells
