import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import CHROMIUM, SCREEN, launch, serving
from tests.support import indoor_flags

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH or in BOXLENS_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def new_page(browser):
    """Separate browsers. None may raise an error or ask anything of another host."""
    contexts, faults = [], []

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("blob", "data") and address.hostname not in ("127.0.0.1", "localhost"):
            faults.append(request.url)

    def create(**options):
        contexts.append(browser.new_context(**{"viewport": SCREEN} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", check_request)
        return page

    yield create
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="package")
def samples(browser):
    with serving() as address:
        yield address


@pytest.fixture(scope="package")
def indoor(browser):
    with serving(*indoor_flags()) as address:
        yield address
