import os
import signal
import subprocess
import sys
import zipfile

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.driver import free_port, serving
from tests.browser.reading import expect_counts, visit
from tests.support import ROOT


def expect_first_picture(page):
    expect_counts(page, (4, 2, 1))
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1024)


def test_streamlit_run_with_a_deep_link_and_a_path_prefix(page, tmp_path):
    command = (sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true", "--server.port")
    with serving("--server.baseUrlPath=class/a", command=command, cwd=tmp_path) as address:
        visit(page, address + "/class/a/metrics")
        expect(page.get_by_role("button", name="Correct (TP)")).to_be_visible()
        page.get_by_role("link", name="Inspect").click()
        expect_first_picture(page)


def test_a_built_wheel_runs_outside_the_checkout(page, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    process = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import boxlens.io.workspace as l; print(l.SITE)"], text=True, **process
    )
    assert where.startswith(str(tmp_path))
    with serving(**process) as address:
        visit(page, address)
        expect_first_picture(page)


def test_boxlens_alone_opens_the_owners_browser_and_ends_quietly_on_ctrl_c(page, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o700)
    command = [sys.executable, "-m", "boxlens", "--port", str(free_port())]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | {"BROWSER": str(browser)}, **streams) as server:
        try:
            visit(page, next(line for line in server.stdout if line.startswith("opened ")).split()[1])
            expect_first_picture(page)
            page.get_by_role("link", name="Data").click()
            expect(page.get_by_role("radio", name="On this computer")).to_be_visible()
            server.send_signal(signal.SIGINT)
            assert (server.wait(60), server.stdout.read()) == (0, "")
        finally:
            server.kill()


def test_options_meant_for_other_streamlit_apps_do_not_apply(tmp_path):
    for folder in ("home", "work"):
        (tmp_path / folder / ".streamlit").mkdir(parents=True)
        (tmp_path / folder / ".streamlit/config.toml").write_text(
            f'browser.gatherUsageStats = true\nserver.baseUrlPath = "{folder}"\ntheme.textColor = "#123456"\n'
        )
    variables = {"HOME": str(tmp_path / "home"), "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"}
    # No browser, which would act on the option if this failed.
    with (
        serving(cwd=tmp_path / "work", env=os.environ | variables) as address,
        connect(address.replace("http", "ws") + "/_stcore/stream", proxy=None) as stream,
    ):
        stream.send(BackMsg(rerun_script={}).SerializeToString())
        session = next(m.new_session for m in map(ForwardMsg.FromString, stream) if m.HasField("new_session"))
    assert not session.config.gather_usage_stats
    assert (session.custom_theme.text_color, session.custom_theme.light.primary_color) == ("", "#2563EB")
    assert session.main_script_path.endswith(".py")
    assert str(ROOT) not in str(session)
