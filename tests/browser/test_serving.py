"""Serving a class: the passphrase, a reverse proxy with a path prefix, and visitors side by side."""

import http.client
import os
import re
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.driver import (
    free_port,
    owner_address,
    served,
    serving,
    settle,
    slider,
    thumb_at,
    upload,
    wait_for_port,
)
from tests.browser.reading import expect_counts, visit
from tests.browser.test_data import LABELS, PHOTO, PREDICTIONS, text_file
from tests.browser.test_launch import expect_first_picture
from tests.support import ROOT

SERVING_PAGE = (ROOT / "docs/serving.md").read_text("utf-8")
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
        pages = ("/", "/metrics", "/duplicates", "/compare", "/review", "/learn", "/data")
        for path in (*pages, photo, recount):
            assert (status(address, path), status(address, path, Cookie=f"{cookie}=0")) == (401, 401)
        assert status(address, "/uploads/a/b", "PUT") == 401
        assert status(address, "/_stcore/upload_file/a/b", "PUT") == 401
        with pytest.raises(InvalidStatus, match="403"):
            connect(address.replace("http", "ws") + "/_stcore/stream", proxy=None)
        (stranger := new_page()).goto(address + "/learn")
        expect(stranger.get_by_label("Passphrase")).to_be_visible()


@contextmanager
def forwarder(address):
    """Passes bytes on unchanged, as `ssh -L` or a router does. Gives its own address."""

    def pipe(source, sink):
        with suppress(OSError):
            while chunk := source.recv(65536):
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as server:
                threading.Thread(target=pipe, args=(server, self.request), daemon=True).start()
                pipe(self.request, server)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}"
        relay.shutdown()


def test_only_the_browser_with_the_token_may_pick_files_or_see_where_reviews_are(new_page, tmp_path):
    def what_it_is_offered(page, address):
        visit(page, address + "/data")
        expect(page.get_by_role("radio", name="Type boxes")).to_be_visible()
        has_picker = page.get_by_role("radio", name="On this computer").is_visible()
        visit(page, address + "/review?tab=Download")
        caption = page.get_by_text("The decisions are kept").inner_text()
        return has_picker, str(tmp_path) in caption

    with served("--data-dir", tmp_path) as (address, server), forwarder(address) as forwarded:
        owner, stranger = new_page(), new_page()
        visit(owner, owner_address(server) + "&image=cow.jpg")
        expect(owner).to_have_url(re.compile("image=cow.jpg"))
        assert "owner" not in owner.url
        assert "owner" not in owner.evaluate("document.cookie")
        visit(stranger, owner.url.replace(address, forwarded) + "&owner=guessed")
        assert what_it_is_offered(stranger, forwarded) == (False, False)
        assert what_it_is_offered(stranger, address) == (False, False)
        assert what_it_is_offered(owner, address) == (True, True)
        assert what_it_is_offered(owner, forwarded) == (True, True)


def test_another_site_cannot_open_the_stream(samples):
    stream = samples.replace("http", "ws") + "/_stcore/stream"
    with connect(stream, origin=samples, proxy=None):
        pass
    with pytest.raises(InvalidStatus, match="403"):
        connect(stream, origin=f"http://127.0.0.1:{free_port()}", proxy=None)


@contextmanager
def nginx(port, target, folder):
    """With the `location` block of docs/serving.md, and nothing else that bears on it. Gives its access log."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    recipe = re.search(r"```nginx\n(.*?)```", SERVING_PAGE, re.DOTALL)[1]
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
        f"http {{ access_log {folder}/access.log; {temporary} server {{ listen 127.0.0.1:{port};"
        f"location / {{ return 418; }} {recipe.replace('http://127.0.0.1:8501', target)} }} }}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", folder / "nginx.conf", "-e", folder / "error.log"]) as process:
        try:
            wait_for_port(port, process)
            assert process.poll() is None, (folder / "error.log").read_text()
            yield folder / "access.log"
        finally:
            process.terminate()


def test_the_documented_nginx_recipe_serves_everything_under_a_path(new_page, tmp_path):
    port, page = free_port(), new_page()
    documented = re.search(r"--public-url https://school.example(/\S+)", SERVING_PAGE)[1]
    public = f"http://127.0.0.1:{port}{documented}"
    with served("--public-url", public) as (address, server), nginx(port, address, tmp_path) as access_log:
        page.goto(public + "/review")
        enter(page, "not this")
        expect(page.get_by_role("alert")).to_have_text("That is not the passphrase.")
        enter(page, passphrase := server.printed("passphrase to give to others: (.+)")[1])
        expect(page.locator(".photo")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("link", name="Inspect").click()
        expect_first_picture(page)
        assert status(f"127.0.0.1:{port}", page.locator(".photo").get_attribute("src")) == 401
        with pytest.raises(InvalidStatus, match="403"):
            connect(public.replace("http", "ws") + "/_stcore/stream", proxy=None)
        with page.expect_response("**/answer/recount/*") as recount:
            page.mouse.click(*thumb_at(page, "IoU", 0.8))
        assert recount.value.json()
        expect(page).not_to_have_url(re.compile("iou=0.5&"))
        settle(page)
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="This picture").click()
        assert download.value.path().read_bytes().startswith(b"\x89PNG")

        visit(page, public + "/data")
        expect(page.get_by_role("radio", name="On this computer")).to_have_count(0)
        # Past nginx's own limit of 1 MB.
        photo = {"name": "cow.jpg", "mimeType": "image/jpeg", "buffer": PHOTO.read_bytes() + bytes(3 << 20)}
        upload(page, photo, text_file("a.txt", LABELS), text_file("b.txt", PREDICTIONS))
        page.get_by_role("button", name="Inspect the boxes").click()
        expect_counts(page, (1, 1, 1))
        expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1024)

        # The address as it is given out, with no slash at its end.
        (second := new_page()).goto(public)
        enter(second, passphrase)
        second.locator(".photo").wait_for(timeout=90_000)
        expect_first_picture(second)
        visit(owner := new_page(), f"{public}/data?{urlsplit(owner_address(server)).query}")
        expect(owner.get_by_role("radio", name="On this computer")).to_be_visible()
        assert re.findall(r'"\w+ (?!/favicon.ico)(\S+) \S+" 418 ', access_log.read_text()) == []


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
