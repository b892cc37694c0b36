import socket
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from streamlit.web.server.starlette import starlette_server

from boxlens.app.pages.data import disk
from boxlens.app.server import housekeeping, scheduler, startup
from boxlens.app.server.listening import Listening
from boxlens.app.server.scheduler import scheduled
from boxlens.cli import main
from boxlens.core.errors import InputError
from tests.support import ROOT


def test_by_default_nothing_leaves_this_machine():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["allowedHosts"] == ["localhost", "127.0.0.1"]
    assert config["browser"]["gatherUsageStats"] is False


def test_a_wildcard_host_is_shown_by_name_so_that_no_outside_address_is_looked_up():
    assert "--browser.serverAddress=localhost" in startup.flags(Listening("0.0.0.0", 8501), open_browser=False)


@pytest.mark.parametrize(
    ("passphrase", "words"),
    [("", ("Anyone who can reach it can see", "set BOXLENS_PASSPHRASE")), ("s3cret", ("and knows the passphrase",))],
)
def test_serving_others_gives_the_address_and_says_who_can_see_the_data(monkeypatch, passphrase, words):
    ips = [SimpleNamespace(ip=ip, is_IPv4=True) for ip in ("127.0.0.1", "169.254.3.4", "192.0.2.7")]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: [SimpleNamespace(ips=ips)])
    monkeypatch.setenv("BOXLENS_PASSPHRASE", passphrase)
    text = "\n".join(Listening("0.0.0.0", 8600).announcement())
    assert "The address to give to others: http://192.0.2.7:8600\n" in text
    assert all(word in text for word in words)
    assert "s3cret" not in text


def test_a_public_address_gives_the_prefix_and_the_one_more_host():
    flags = startup.flags(Listening("127.0.0.1", 8501, "https://school.example/a/b/"), open_browser=False)
    assert {"--server.baseUrlPath=a/b", "--server.allowedHosts=school.example"} <= set(flags)
    assert "--server.allowedHosts=*" not in flags
    with pytest.raises(InputError, match="expected one such as"):
        Listening("127.0.0.1", 8501, "school.example/a")


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        ("127.0.0.1", {"Host": "localhost:8501"}, True),
        ("::1", {"Host": "[::1]:8501"}, True),
        ("0.0.0.0", {"Host": "localhost:8501"}, False),
        (None, {"Host": "localhost:8501"}, False),
        ("127.0.0.1", {"Host": "class.example"}, False),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "X-Forwarded-For": "192.0.2.1"}, False),
    ],
)
def test_only_a_person_at_this_machine_may_pick_its_files(address, headers, local, monkeypatch):
    monkeypatch.setattr(
        startup, "st", SimpleNamespace(context=SimpleNamespace(headers=headers), get_option=lambda _: address)
    )
    assert startup.is_local_visitor() == local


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


def test_a_browser_that_stays_away_is_closed(monkeypatch):
    monkeypatch.setattr(housekeeping, "_rounds_away", {"here": 0, "gone": 0, "back": 0})
    closed, active = [], {"here"}
    runtime = SimpleNamespace(is_active_session=active.__contains__, close_session=closed.append)
    for _ in range(3):
        housekeeping.sweep(runtime)
    assert not closed
    active.add("back")
    housekeeping.sweep(runtime)
    assert closed == ["gone"]


def test_answers_are_not_held_back_on_the_socket(monkeypatch):
    monkeypatch.setattr(starlette_server, "_bind_socket", starlette_server._bind_socket)
    startup._send_at_once()
    with starlette_server._bind_server_socket("127.0.0.1", "127.0.0.1", 0, 1)[0] as listener:
        assert listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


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
