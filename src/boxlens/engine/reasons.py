"""The reasons that a box can get, and the table that holds them."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints

NEAR = 0.1
"""Below this IoU, two boxes have nothing to do with each other."""


class Reason(IntEnum):
    """Within each verdict, in the order in which they are tried."""

    verdict: str
    key: str

    def __new__(cls, value: int, verdict: str = "", key: str = "") -> "Reason":
        member = int.__new__(cls, value)
        member._value_, member.verdict, member.key = value, verdict, key
        return member

    MATCHED = 0, "tp", "matched"
    DUPLICATE = 1, "fp", "duplicate"
    WRONG_CLASS = 2, "fp", "wrong_class"
    LOOSE = 3, "fp", "loose"
    LOOSE_WRONG_CLASS = 4, "fp", "loose_wrong_class"
    BACKGROUND = 5, "fp", "background"
    IN_CROWD = 6, "ignored", "crowd"
    ON_DIFFICULT = 7, "ignored", "difficult"
    UNCHECKED = 8, "ignored", "unchecked"
    NOT_EXHAUSTIVE = 9, "ignored", "not_exhaustive"
    UNJUDGED = 10, "unjudged", "no_labels"
    BELOW_CONF = 11, "below_conf", "below_conf"
    SUPPRESSED = 12, "suppressed", "suppressed"
    OUTSIDE = 13, "outside", "outside"

    FOUND = 14, "tp", "matched"
    MISS_BELOW_CONF = 15, "fn", "below_conf"
    MISS_NEIGHBOUR = 16, "fn", "neighbour"
    MISS_WRONG_CLASS = 17, "fn", "wrong_class"
    MISS_LOOSE = 18, "fn", "loose"
    MISS_NOTHING_NEAR = 19, "fn", "nothing_near"
    CROWD = 20, "ignored", "crowd"
    DIFFICULT = 21, "ignored", "difficult"
    OBJECT_OUTSIDE = 22, "outside", "outside"

    @property
    def of_object(self) -> bool:
        return self >= Reason.FOUND


REASONS = tuple(Reason)
"""By code; faster than `Reason(code)`."""
ERRORS = tuple(reason for reason in Reason if reason.verdict in ("fp", "fn"))


@dataclass(frozen=True, eq=False)
class Findings:
    """Why some predictions, or some objects, got their verdicts. Boxes are rows of the data set, and -1 is none."""

    box: Ints
    reason: Ints
    partner: Ints
    """For a prediction, the object that it matched or came nearest to; and the reverse for an object."""
    iou: Floats
    rival: Ints
    """For a prediction, the one that took its object. For an object, the one that its prediction went to."""
    rival_iou: Floats

    def __len__(self) -> int:
        return len(self.box)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Findings":
        return Findings(*(getattr(self, column.name)[rows] for column in fields(self)))

    @staticmethod
    def of(box: Ints, reason: Reason | Ints, partner: Ints | int = -1, iou: Floats | float = 0.0) -> "Findings":
        size = len(box)
        return Findings(
            box, np.full(size, reason), np.full(size, partner), np.full(size, iou), np.full(size, -1), np.zeros(size)
        )

    @staticmethod
    def joined(*parts: "Findings") -> "Findings":
        return Findings(*(np.concatenate([getattr(p, column.name) for p in parts]) for column in fields(Findings)))

    def put(self, update: "Findings") -> None:
        """Overwrite rows of a table that has one row for each box."""
        for column in fields(self):
            getattr(self, column.name)[update.box] = getattr(update, column.name)
