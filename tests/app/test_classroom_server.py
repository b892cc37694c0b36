"""The address that a class gives out, and the end of one that its teacher has left."""

import asyncio
from types import SimpleNamespace

import pytest
from starlette.requests import Request

from boxlens.app.pages.learn.classroom.invitation import invitations
from boxlens.app.server import classrooms, launch
from boxlens.app.server.listening import Listening
from boxlens.features.classroom.room import Room


@pytest.mark.parametrize(
    ("listening", "host", "typed"),
    [
        (Listening("127.0.0.1", 8501), "localhost:8501", ["localhost:8501/class"]),
        (Listening("0.0.0.0", 8501), "localhost:8501", ["192.0.2.7:8501/class", "192.0.2.8:8501/class"]),
        (Listening("0.0.0.0", 8501), "192.0.2.8:8501", ["192.0.2.8:8501/class", "192.0.2.7:8501/class"]),
        (
            Listening("127.0.0.1", 8501, "https://school.example/b"),
            "localhost:8501",
            ["https://school.example/b/class"],
        ),
    ],
)
def test_students_are_given_an_address_that_works_beyond_the_teachers_computer(monkeypatch, listening, host, typed):
    ips = [SimpleNamespace(ip=ip, is_IPv4=True) for ip in ("127.0.0.1", "192.0.2.7", "192.0.2.8")]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: [SimpleNamespace(ips=ips)])
    monkeypatch.setattr(launch.current, "listening", listening)
    request = Request({"type": "http", "path": "/", "headers": [(b"host", host.encode())]})
    found = invitations(request, Room("BCDFGH", "teacher", []))
    assert [each.typed for each in found] == typed
    assert {each.is_local for each in found} == {not listening.is_shared}


def test_a_class_ends_only_once_its_teacher_has_been_gone_for_long(monkeypatch):
    async def has_ended_after(*idle_seconds):
        room = classrooms.ROOMS.start(Room("BCDFGH", "teacher", []))
        for seconds in idle_seconds:
            monkeypatch.setattr(classrooms, "IDLE_SECONDS", seconds)
            classrooms.keep_running(room)
        await asyncio.sleep(0.01)
        return room.has_ended

    assert not asyncio.run(has_ended_after(0, 3600))
    assert asyncio.run(has_ended_after(3600, 0))
    assert "BCDFGH" not in classrooms.ROOMS.by_code
