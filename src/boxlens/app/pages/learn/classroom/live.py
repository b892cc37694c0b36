"""The WebSocket on which a page is sent its whole view whenever that changes. What a page does comes by POST."""

import asyncio
from contextlib import suppress

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from boxlens.app.pages.learn.classroom.members import find_member
from boxlens.app.server import classrooms
from boxlens.features.classroom.room import Member, Room
from boxlens.features.classroom.views import view_of

# A page that hears nothing for longer connects again. connection.js has the same number.
_HEARTBEAT_SECONDS = 10
# Changes that come faster, as while the teacher drags a box, are sent as one.
_PAUSE_SECONDS = 0.05


async def _send_views(socket: WebSocket, room: Room, member: Member) -> None:
    is_stale = asyncio.Event()
    is_stale.set()
    member.watchers.add(notify := is_stale.set)
    try:
        while True:
            if member is room.teacher:
                classrooms.keep_running(room)
            if not is_stale.is_set():
                await socket.send_text("{}")
            else:
                is_stale.clear()
                await socket.send_text(msgspec.json.encode(view_of(room, member)).decode())
                await asyncio.sleep(_PAUSE_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(is_stale.wait(), _HEARTBEAT_SECONDS)
    except (WebSocketDisconnect, RuntimeError):
        # uvicorn raises the second for a socket that has just been closed.
        return
    finally:
        member.watchers.discard(notify)


async def follow(socket: WebSocket) -> None:
    await socket.accept()
    if not (found := find_member(socket)):
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.send_json({"ended": True})
            await socket.close()
        return
    sending = asyncio.create_task(_send_views(socket, *found))
    try:
        await socket.receive()
    finally:
        sending.cancel()
