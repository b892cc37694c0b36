import os
import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from tests.browser.driver import serving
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
