"""The classes on one server, their codes, and the limit on guessing a code."""

from __future__ import annotations

import hmac
import secrets
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from cachetools import TTLCache

from boxlens.core.errors import InputError

# Every page asks whether a class is running, and must not wait for the lessons to be imported.
if TYPE_CHECKING:
    from boxlens.features.classroom.room import Room

MOST_CLASSES = 20
CODE_LENGTH = 6
# With no vowels, a code spells no word, and has no letter that looks like a digit.
CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"
WRONG_CODES_AN_ADDRESS = 120
"""In a minute. A school's phones often share one address, and each of thirty may mistype a few times."""
WRONG_CODES_IN_ALL = 600


class TooManyGuessesError(InputError):
    pass


def clean_code(typed: str) -> str:
    return "".join(filter(str.isalnum, typed[: 4 * CODE_LENGTH])).upper()


class Rooms:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.by_code: dict[str, Room] = {}
        # By address and code, so that thirty phones which ask for a class that has ended are one guess.
        self._wrong: TTLCache[tuple[str, str], bool] = TTLCache(WRONG_CODES_IN_ALL, 60, clock)

    def led_by(self, teacher: str) -> Room | None:
        return next((room for room in list(self.by_code.values()) if room.teacher.token == teacher), None)

    def unused_code(self) -> str:
        while (code := "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))) in self.by_code:
            pass
        return code

    def start(self, room: Room, is_owner: bool = False) -> Room:
        """Returns the class that its teacher leads already, if there is one: a browser leads one at a time.

        Visitors' classes cannot keep the server's owner from starting one.
        """
        if running := self.led_by(room.teacher.token):
            return running
        if len(self.by_code) >= MOST_CLASSES and not is_owner:
            raise InputError(f"This boxlens already has {MOST_CLASSES} classes. One must end before another starts.")
        self.by_code[room.code] = room
        return room

    def end(self, room: Room) -> None:
        self.by_code.pop(room.code, None)
        room.end()

    def guess(self, code: str, address: str, key: str = "") -> Room | None:
        """The class with this code, for somebody who is not in it yet.

        Raises:
            TooManyGuessesError: For right and wrong codes alike, so that the refusal tells nothing.
        """
        room = self.by_code.get(code)
        if room and hmac.compare_digest(key.encode(errors="replace"), room.key.encode()):
            return room
        own = sum(known == address for known, _ in self._wrong)
        if own >= WRONG_CODES_AN_ADDRESS or len(self._wrong) >= WRONG_CODES_IN_ALL:
            raise TooManyGuessesError("Too many wrong codes have been tried. Scan the QR code, or wait a minute.")
        if not room:
            self._wrong[address, code] = True
        return room
