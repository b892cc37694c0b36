"""Where a person is on one page, as keys of its address."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from boxlens.core.settings import Query
from boxlens.io.parsing.numbers import number_in

T = TypeVar("T")


@dataclass
class Place:
    """A page's own keys, such as its selection or its open gallery.

    What a page sets here goes into the address. Back, Forward, a reload and a link fill it before the page runs, so
    the page reads it on every run. A link can hold anything, so each reader has a default.
    """

    query: Query = field(default_factory=dict)

    def set(self, **values: object) -> None:
        """None or an empty list removes a key. A list or a tuple repeats it."""
        for key, value in values.items():
            texts = [str(each) for each in (value if isinstance(value, list | tuple) else [value]) if each is not None]
            if texts:
                self.query[key] = texts if len(texts) > 1 else texts[0]
            else:
                self.query.pop(key, None)

    def get_all(self, key: str) -> list[str]:
        value = self.query.get(key, [])
        return [value] if isinstance(value, str) else value

    def get(self, key: str) -> str | None:
        return next(reversed(self.get_all(key)), None)

    def choice(self, key: str, options: Iterable[T], default: T) -> T:
        """The option whose text the key holds."""
        text = self.get(key)
        return next((option for option in options if str(option) == text), default)

    def number(self, key: str, low: float, high: float, default: float) -> float:
        with suppress(ValueError):
            return number_in(self.get(key) or "", low, high)
        return default

    def close_dialog(self) -> None:
        """Back returns to an open dialog, but the menu leads to the page without it."""
        if self.get("gallery"):
            self.set(gallery=None, of=None)
