"""The JavaScript modules, as a real server hands them to a browser."""

import http.client
import os
import shutil
from urllib.parse import urlsplit

import pytest

from boxlens.app.server.modules import APP_FOLDER, module_url, with_imports
from tests.browser.driver import serving
from tests.browser.reading import visit
from tests.browser.test_launch import expect_first_picture
from tests.support import ROOT

MODULES = [path.relative_to(APP_FOLDER).as_posix() for path in sorted(APP_FOLDER.rglob("*.js"))]


def get(address, path):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", path)
    return connection.getresponse()


def test_every_module_loads_with_just_the_imports_that_python_finds(page, samples):
    for name in MODULES:
        page.goto(samples + module_url(name))
        loaded = page.evaluate(
            """async (url) => {
              await import(url);
              return performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
            }""",
            module_url(name),
        )
        assert {path for path in loaded if path.endswith(".js")} == set(map(module_url, with_imports(name)))


@pytest.mark.parametrize("name", ["shell.py", "server/modules.py", "server/passphrase.html", "web", "web/none.js"])
def test_only_modules_are_served(samples, name):
    assert get(samples, module_url("web/dom.js")).status == 200
    assert get(samples, module_url(name)).status == 404


def test_the_passphrase_guards_the_modules():
    with serving(env=os.environ | {"BOXLENS_PASSPHRASE": "green meadow"}) as address:
        assert get(address, module_url("web/dom.js")).status == 401


@pytest.mark.parametrize(("path", "module"), [("/", "pages/inspect/viewer.js"), ("/learn", "pages/learn/board.js")])
def test_a_pages_modules_arrive_without_waiting_for_streamlit(page, samples, path, module):
    page.route_web_socket("**", lambda never_answered: None)
    page.goto(samples + path)
    page.wait_for_function(
        "(urls) => urls.every((url) => performance.getEntriesByName(location.origin + url).length)",
        arg=[module_url(name) for name in with_imports(module)],
    )
    assert len(str(get(samples, path).headers)) < 3000


def test_a_browser_keeps_the_modules_between_visits(page, samples):
    for _ in range(2):
        visit(page, samples)
    transferred = page.evaluate(
        """(folder) => performance.getEntriesByType("resource")
          .filter(({ name }) => name.includes(folder)).map(({ transferSize }) => transferSize)""",
        module_url(""),
    )
    assert set(transferred) == {0}


def test_a_changed_module_moves_all_of_them_to_new_addresses(page, tmp_path):
    for name in ("src", "pages", "sample_images", ".streamlit"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "app.py", tmp_path)
    with (tmp_path / "src/boxlens/app/web/stage/lines.js").open("a") as module:
        module.write('document.body.dataset.upgraded = "yes";\n')
    with serving(cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "src")}) as address:
        visit(page, address)
        expect_first_picture(page)
        assert page.locator("body").get_attribute("data-upgraded") == "yes"
        assert get(address, module_url("web/dom.js")).status == 404
