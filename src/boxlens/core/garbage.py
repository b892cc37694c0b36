"""When Python searches for garbage. Imports and readers make many objects that stay, and it finds none among them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL = gc.get_threshold()


@contextmanager
def rare_collections() -> Iterator[None]:
    """For a command. It saves a twentieth of `eval`'s time."""
    gc.set_threshold(250_000)
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL)


def settle_collections() -> None:
    """For a server that has started. A collection stops every visitor, so it leaves out what exists by now."""
    gc.freeze()
    # More than a page's run makes, so that most of its objects are gone before any search meets them.
    gc.set_threshold(10_000)
