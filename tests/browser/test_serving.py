"""Serving a class: the passphrase, a reverse proxy with a path prefix, and visitors side by side."""

import http.client
import os
import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.driver import serving, settle, slider, thumb_at
from tests.browser.reading import expect_counts, visit
from tests.browser.test_data import LABELS, PREDICTIONS, text_file, upload
from tests.browser.test_launch import expect_first_picture

GUARDED = {"env": os.environ | {"BOXLENS_PASSPHRASE": "grüne Wiese"}}


def enter(page, passphrase):
    page.get_by_label("Passphrase").fill(passphrase)
    page.keyboard.press("Enter")


def status(address, path, method="GET", **headers):
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def test_the_passphrase_guards_pages_photos_uploads_and_the_stream(new_page):
    with serving(**GUARDED) as address:
        page = new_page()
        page.goto(address + "/?image=horse.jpg&conf=0.7&box=P9")
        enter(page, "grune wiese")
        expect(page.get_by_role("alert")).to_have_text("That is not the passphrase.")
        enter(page, "gru\u0308ne Wiese ")
        expect_first_picture(page)
        expect(page.get_by_role("region", name="Explanation")).to_contain_text("P9")
        photo = page.locator(".photo").get_attribute("src")
        (cookie,) = (each["name"] for each in page.context.cookies() if each["name"].startswith("boxlens_pass"))
        recount = page.locator(".viewer").evaluate("({ viewer }) => viewer.data.recount")
        for path in ("/", "/metrics", "/duplicates", "/compare", "/review", "/learn", "/data", photo, recount):
            assert (status(address, path), status(address, path, Cookie=f"{cookie}=0")) == (401, 401)
        assert status(address, "/_stcore/upload_file/a/b", "PUT") == 401
        with pytest.raises(InvalidStatus, match="403"):
            connect(address.replace("http", "ws") + "/_stcore/stream", proxy=None)
        (stranger := new_page()).goto(address + "/learn")
        expect(stranger.get_by_label("Passphrase")).to_be_visible()


@contextmanager
def proxy(target):
    """Passes on what is asked for under /school/boxlens, unchanged, and nothing else. `target` is filled in later."""

    def pipe(source, sink):
        with suppress(OSError):
            while chunk := source.recv(65536):
                if chunk.startswith((b"GET /", b"PUT /", b"POST /")) and b" /school/boxlens" not in chunk[:21]:
                    strays.append(chunk.split(b" ")[1])
                    break
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", target[0])) as server:
                threading.Thread(target=pipe, args=(server, self.request), daemon=True).start()
                pipe(self.request, server)

    strays = []
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}/school/boxlens"
        relay.shutdown()
    assert strays == []


def test_behind_a_proxy_with_a_prefix_photos_uploads_and_downloads_work(page):
    with proxy(target := []) as public, serving("--public-url", public, **GUARDED) as address:
        target.append(int(address.rpartition(":")[2]))
        page.goto(public + "/review")
        enter(page, "grüne Wiese")
        expect(page.locator(".photo")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("link", name="Inspect").click()
        expect_first_picture(page)
        with page.expect_response("**/recount/*") as recount:
            page.mouse.click(*thumb_at(page, "IoU", 0.8))
        assert recount.value.json()["totals"]
        expect(page).not_to_have_url(re.compile("iou=0.5&"))
        settle(page)
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="This picture").click()
        assert download.value.path().read_bytes().startswith(b"\x89PNG")
        visit(page, public + "/data")
        upload(page, text_file("a.txt", LABELS), text_file("b.txt", PREDICTIONS))
        page.get_by_role("button", name="Inspect the boxes").click()
        expect_counts(page, (1, 1, 1))


def test_one_visitors_sliders_and_upload_do_not_reach_another(new_page, samples):
    first, second = new_page(), new_page()
    visit(second, samples)
    visit(first, samples)
    slider(first, "IoU").press("End")
    visit(first, samples + "/data")
    upload(first, text_file("a.txt", LABELS), text_file("b.txt", PREDICTIONS))
    second.reload()
    settle(second)
    expect_first_picture(second)
    visit(first, samples)
    expect_counts(first, (1, 1, 1))
