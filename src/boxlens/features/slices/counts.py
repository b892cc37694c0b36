"""The counts that a slice has."""

from boxlens.core.conditions import Slice
from boxlens.engine.metrics.counts import Counts


def defined_counts(counts: Counts, chosen: Slice) -> dict[str, int | None]:
    """By title. None for errors that cannot be in the slice, since 0 would read as a perfect score."""
    return {
        "TP": counts.tp,
        "FP": counts.fp if chosen.has_precision else None,
        "FN": counts.fn if chosen.has_recall else None,
    }


def counts_text(counts: Counts, chosen: Slice) -> str:
    """As in "TP 4 · FP 2 · FN 1"."""
    defined = defined_counts(counts, chosen)
    return " · ".join(f"{title} {number:,}" for title, number in defined.items() if number is not None)
