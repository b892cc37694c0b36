import ast
import asyncio
import os
import re
import socket
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import streamlit as st
from starlette.responses import Response

from boxlens.app.pages.data import disk
from boxlens.app.server import launch, lifespan, scheduler, startup
from boxlens.app.server.access import Access, choose_access
from boxlens.app.server.gate import Gate
from boxlens.app.server.listening import Listening
from boxlens.app.server.media_store import MediaStore
from boxlens.app.server.scheduler import scheduled
from boxlens.cli import main
from boxlens.core.errors import InputError
from tests.support import ROOT


def test_by_default_nothing_leaves_this_machine():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["allowedHosts"] == ["localhost", "127.0.0.1"]
    assert config["browser"]["gatherUsageStats"] is False


@pytest.fixture(autouse=True)
def fresh_launch(monkeypatch):
    monkeypatch.delenv("BOXLENS_PASSPHRASE", raising=False)
    monkeypatch.setattr(launch, "current", launch.Launch())
    ips = [SimpleNamespace(ip=ip, is_IPv4=True) for ip in ("127.0.0.1", "169.254.3.4", "192.0.2.7")]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: [SimpleNamespace(ips=ips)])


def test_only_the_public_interface_of_streamlit_is_used():
    def is_public(name):
        first, *rest = name.split(".")
        private = {"runtime", "config", "web", "delta_generator", "elements", "proto", "logger", "cli"}
        is_command = hasattr(st, first) and not isinstance(getattr(st, first), type(os))
        is_module = first in ("errors", "components", "column_config", "typing")
        return (is_command or is_module) and first not in private and not any(p[0] == "_" for p in (first, *rest))

    used = set()
    for path in (ROOT / "app.py", *(ROOT / "pages").glob("*.py"), *(ROOT / "src").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                used |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Attribute) and re.fullmatch(r"(st|streamlit)(\.\w+)+", text := ast.unparse(node)):
                used.add(f"streamlit.{text.partition('.')[2]}")
    names = {name.removeprefix("streamlit.") for name in used if name.startswith("streamlit.")}
    assert {"App", "errors.StreamlitAPIException"} <= names
    assert not is_public("runtime.exists")
    assert sorted(name for name in names if not is_public(name)) == []


def test_pages_are_named_only_through_page_file():
    """A relative path would be looked for beside Streamlit's script, and fail only when its link is shown."""
    naming = [path.name for path in (ROOT / "src").rglob("*.py") if '_page.py"' in path.read_text("utf-8")]
    assert naming == ["navigation.py"]


def test_a_wildcard_host_is_shown_by_name_so_that_no_outside_address_is_looked_up():
    assert startup.streamlit_options(Listening("0.0.0.0", 8501))["browser.serverAddress"] == "localhost"


def test_a_public_address_gives_the_prefix_and_the_one_more_host():
    options = startup.streamlit_options(Listening("127.0.0.1", 8501, "https://school.example/a/b/"))
    assert options["server.baseUrlPath"] == "a/b"
    assert options["server.allowedHosts"] == ["localhost", "127.0.0.1", "school.example"]
    with pytest.raises(InputError, match="expected one such as"):
        Listening("127.0.0.1", 8501, "school.example/a")


@pytest.fixture
def start(monkeypatch, capsys):
    """Runs `boxlens app` up to where it would listen, and gives what it printed."""
    monkeypatch.setattr("boxlens.app.server.listening.free_port", lambda host, port: 8600)
    monkeypatch.setattr(startup, "run", lambda listening, address: None)

    def start(*flags, status=0):
        with pytest.raises(SystemExit, match=str(status)):
            main(["app", *flags])
        return capsys.readouterr().err

    return start


@pytest.mark.parametrize("variable", [None, "", "  "])
@pytest.mark.parametrize("flag", ["--host=0.0.0.0", "--host=::", "--host=192.0.2.7", "--public-url=http://a.example"])
def test_serving_others_makes_up_a_passphrase_and_prints_it(start, monkeypatch, flag, variable):
    if variable is not None:
        monkeypatch.setenv("BOXLENS_PASSPHRASE", variable)
    printed = re.search(r"The passphrase to give to others: ([a-z]{5} [a-z]{5} [a-z]{5})\n", start(flag))[1]
    assert launch.current.access.is_passphrase(printed.title().replace(" ", "", 1) + " ")
    assert not launch.current.access.is_passphrase("")
    assert printed not in start(flag)


def test_a_chosen_passphrase_is_not_printed_and_others_are_not_given_the_token(start, monkeypatch):
    monkeypatch.setenv("BOXLENS_PASSPHRASE", "s3cret")
    text = start("--host=0.0.0.0")
    assert "The address to give to others: http://192.0.2.7:8600\n" in text
    assert "and knows the passphrase" in text
    assert "s3cret" not in text
    assert launch.current.address_for_others == "http://192.0.2.7:8600"
    assert not launch.current.access.is_passphrase("S3cret")


def test_no_passphrase_is_asked_for_on_this_machine_or_with_the_flag(start, monkeypatch):
    assert "Only this machine can reach it." in start()
    assert not launch.current.access.passphrase
    assert "Anyone who can reach it can see" in start("--host=0.0.0.0", "--no-passphrase")
    assert not launch.current.access.passphrase
    monkeypatch.setenv("BOXLENS_PASSPHRASE", "s3cret")
    assert "Remove one of them" in start("--host=0.0.0.0", "--no-passphrase", status=2)


@pytest.mark.parametrize(
    ("changed", "is_guarded"),
    [
        ({}, False),
        ({"server.baseUrlPath": "class"}, False),
        ({"server.address": "0.0.0.0"}, True),
        ({"server.address": None}, True),
        ({"server.allowedHosts": ["school.example"]}, True),
        ({"server.allowedHosts": []}, True),
        ({"browser.serverAddress": "school.example"}, True),
    ],
)
def test_streamlit_run_makes_up_a_passphrase_when_it_serves_others(monkeypatch, capsys, changed, is_guarded):
    monkeypatch.setattr(st, "get_option", (startup.streamlit_options(Listening("127.0.0.1", 8600)) | changed).get)
    lifespan.follow_streamlit_options()
    printed, access = capsys.readouterr().err, launch.current.access
    assert bool(access.passphrase) == is_guarded
    assert access.passphrase in printed
    assert access.owner_token in printed


@pytest.mark.parametrize(
    ("arrived_at", "no_passphrase", "status"),
    [("127.0.0.1", False, 200), ("192.0.2.7", False, 403), ("192.0.2.7", True, 200)],
)
def test_a_server_that_listens_more_widely_than_it_was_told_lets_nobody_in(arrived_at, no_passphrase, status):
    async def send(message):
        sent.append(message)

    sent, launch.current.access = [], choose_access(False, no_passphrase)
    scope = {
        "type": "http",
        "method": "GET",
        "path": "/",
        "query_string": b"",
        "headers": [],
        "server": (arrived_at, 1),
    }
    asyncio.run(Gate(Response())(scope, None, send))
    assert sent[0]["status"] == status


def test_the_token_on_the_browsers_command_line_works_once():
    access = Access()
    opened = access.one_time_token
    tried = (opened, opened, "", "None", "é", access.owner_token, access.owner_token)
    assert [access.redeem(token) for token in tried] == [True, False, False, False, False, True, True]


def test_media_is_replaced_in_its_slot_and_bounded():
    store = MediaStore(max_bytes=1000)
    first, second, third = (store.put("photo", bytes([number]) * 100, "image/jpeg") for number in range(3))
    assert [bool(store.get(name)) for name in (first, second, third)] == [False, True, True]
    names = [store.put(number, bytes([number]) * 200, "image/jpeg") for number in range(20)]
    assert [bool(store.get(name)) for name in names] == [False] * 15 + [True] * 5
    assert store.get(store.put("large", bytes(5000), "application/json")).content == bytes(5000)
    store.clear()
    assert not store.get(names[-1])


def test_a_busy_port_is_a_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(SystemExit, match="2"):
        main(["app", "--no-browser", "--port", str(busy.getsockname()[1])])
    assert "Cannot listen on 127.0.0.1" in capsys.readouterr().err


def test_picks_cannot_leave_the_folder(tmp_path):
    root = tmp_path / "root"
    (root / "data").mkdir(parents=True)
    (root / "data/gt.json").write_text("[]")
    (tmp_path / "secret.json").write_text("[]")
    assert [file.name for file in disk.picked_files(root, ["data/", "data/gt.json"])] == ["data/gt.json"]
    (root / "link").symlink_to(tmp_path)
    assert disk.entries(root) == ["./", "data/", "data/gt.json"]
    for pick in ("../secret.json", str(tmp_path), "link/secret.json", "./"):
        with pytest.raises(InputError, match="leads outside"):
            disk.picked_files(root, [pick])


def test_a_long_script_lets_the_others_by_one_at_a_time(monkeypatch):
    inside, most = set(), []

    def script(number):
        with scheduled():
            inside.add(number)
            time.sleep(0.01)
            most.append(len(inside))
            inside.remove(number)

    with scheduled():
        monkeypatch.setattr(scheduler, "_LONG_SECONDS", 60)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(script, range(8)))
    assert most == [1] * 8


def test_scripts_take_turns_but_nobody_waits_for_a_long_one():
    order, started, done = [], threading.Event(), threading.Event()

    def long_script():
        with scheduled(), scheduled():
            started.set()
            order.append("long started")
            assert done.wait(60)
            order.append("long ended")

    (thread := threading.Thread(target=long_script)).start()
    started.wait()
    with scheduled():
        order.append("short")
    done.set()
    thread.join()
    assert order == ["long started", "short", "long ended"]
