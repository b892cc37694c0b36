"""The live classes of this server. They are changed only on its event loop, so they need no locks."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boxlens.app.server.media import under_prefix
from boxlens.core.errors import InputError
from boxlens.features.classroom.rooms import Rooms

if TYPE_CHECKING:
    from boxlens.features.classroom.room import Room
    from boxlens.features.classroom.steps import Step

ROOMS = Rooms()
IDLE_SECONDS = 4 * 3600
"""A class ends when its teacher's page has been closed for so long."""


@dataclass(frozen=True)
class _Lease:
    loop: asyncio.AbstractEventLoop
    timer: asyncio.TimerHandle


_leases: dict[Room, _Lease] = {}


def url(*parts: str) -> str:
    return under_prefix("/".join(("/class", *parts)))


def keep_running(room: Room) -> None:
    """Starts the time after which the class ends by itself, or starts it again."""
    if lease := _leases.get(room):
        lease.timer.cancel()
    if not room.has_ended:
        loop = asyncio.get_running_loop()
        _leases[room] = _Lease(loop, loop.call_later(IDLE_SECONDS, end, room))


def end(room: Room) -> None:
    if lease := _leases.pop(room, None):
        lease.timer.cancel()
    ROOMS.end(room)


def add_from_script(room: Room, steps: Sequence[Step]) -> None:
    """`room.add`, for Streamlit's threads."""

    async def add() -> None:
        room.add(steps)

    if not (lease := _leases.get(room)):
        raise InputError("The class has ended.")
    asyncio.run_coroutine_threadsafe(add(), lease.loop).result()
