"""The drop zone, and what the server does with uploads."""

import sys
import time
import zipfile

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driver import served, settle, upload
from tests.browser.reading import expect_counts, visit
from tests.browser.test_data import LABELS, PHOTO, PREDICTIONS, inspect, text_file, write_folder

TWO_FILES = (text_file("a.txt", LABELS), text_file("b.txt", PREDICTIONS))


def boxlens_after(*statements):
    """The command for `served`, with some of the server's constants changed."""
    script = "; ".join([*statements, "import boxlens.cli", "boxlens.cli.main()"])
    return sys.executable, "-c", script, "app", "--no-browser", "--port"


SHORT_GRACE = "import boxlens.app.server.startup as startup; startup.RECONNECT_SECONDS = 5"


def open_data_page(page, address):
    visit(page, address + "/data")
    page.locator(".drop-zone[aria-busy=false]").wait_for()


def rows(page):
    return page.get_by_role("list", name="Uploaded files").get_by_role("listitem")


def test_a_folder_and_a_file_are_dragged_onto_the_page(page, samples, tmp_path):
    folder = write_folder(tmp_path / "farm")
    (folder / "cow.jpg").rename(tmp_path / "cow.jpg")
    # More than a browser lists at a time.
    for number in range(120):
        (folder / f"truth/{number}.txt").write_text("")
    (folder / ".git").mkdir()
    (folder / ".git/HEAD").write_text("not to be sent")
    open_data_page(page, samples)
    dragged = {"items": [], "files": [str(folder), str(tmp_path / "cow.jpg")], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        if step == "drop":
            expect(page.locator(".target.dragging")).to_be_visible()
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 1000, "y": 600, "data": dragged})
    expect(rows(page)).to_contain_text(["farm/122 files", "cow.jpg"])
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    expect(page.locator(".target.dragging")).to_have_count(0)


def test_files_are_chosen_and_removed_with_the_keyboard(page, samples):
    with page.expect_file_chooser() as chooser:
        open_data_page(page, samples)
        page.get_by_role("button", name="Choose files").focus()
        page.keyboard.press("Enter")
    chooser.value.set_files([text_file("<b>bad.json", "[{"), *TWO_FILES])
    expect(page.get_by_role("alert")).to_contain_text("bad.json, line 1")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Remove <b>bad.json")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Labels: 2 boxes")).to_be_visible()
    expect(rows(page)).to_contain_text(["a.txt", "b.txt"])
    expect(page.get_by_role("button", name="Choose files")).to_be_focused()
    page.get_by_role("button", name="Remove all").click()
    expect(rows(page)).to_have_count(0)
    inspect(page)
    expect_counts(page, (1, 1, 1))


def test_a_slow_upload_shows_progress_and_can_be_stopped(page, samples, tmp_path):
    (tmp_path / "large.zip").write_bytes(bytes(20 << 20))
    open_data_page(page, samples)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 300_000}
    devtools.send("Network.emulateNetworkConditions", slow)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "large.zip")
    expect(page.get_by_role("progressbar", name="Upload")).not_to_have_js_property("value", 0)
    expect(page.get_by_text("of 20 MB")).to_be_visible()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_role("progressbar", name="Upload")).to_be_hidden()
    upload(page, *TWO_FILES)
    expect(rows(page)).to_contain_text(["a.txt", "b.txt"])
    expect(rows(page)).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_too_large_a_file_is_refused_and_the_others_open(page, samples, tmp_path):
    with (tmp_path / "video.zip").open("wb") as sparse:
        sparse.truncate(5 << 29)
    for name, text in (("a.txt", LABELS), ("b.txt", PREDICTIONS)):
        (tmp_path / name).write_text(text)
    open_data_page(page, samples)
    upload(page, *sorted(tmp_path.iterdir()))
    refusal = "video.zip was not uploaded. It is 2.5 GB, and the limit is 2 GB a file."
    expect(page.get_by_role("alert")).to_have_text(refusal)
    expect(page.get_by_text("Labels: 2 boxes")).to_be_visible()


def test_a_full_server_refuses_a_whole_folder_and_has_room_again_afterwards(page, tmp_path):
    folder = write_folder(tmp_path / "farm")
    for name in "ab":
        (folder / f"{name}.jpg").write_bytes(bytes(3 << 20))
    small_machine = "import psutil, types; psutil.virtual_memory = lambda: types.SimpleNamespace(total=10 << 20)"
    with served(command=boxlens_after(small_machine)) as (address, _):
        visit(page, address + "/data")
        upload(page, folder, folder=True)
        expect(page.get_by_role("alert")).to_contain_text("farm was not uploaded")
        expect(page.get_by_role("alert")).to_contain_text("No room on the server")
        expect(rows(page)).to_have_count(0)
        (folder / "b.jpg").unlink()
        upload(page, folder, folder=True)
        expect(page.get_by_text("Labels: 2 boxes")).to_be_visible()


def test_the_photo_of_typed_boxes_is_replaced_by_the_next(page, samples):
    open_data_page(page, samples)
    page.get_by_role("radio", name="Type boxes").click()
    expect(page.get_by_role("button", name="Choose a photo")).to_be_visible()
    upload(page, PHOTO.with_name("horse.jpg"))
    upload(page, PHOTO)
    expect(rows(page)).to_contain_text(["cow.jpg"])
    expect(rows(page)).to_have_count(1)
    page.get_by_role("button", name="Open these boxes").click()
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    expect(page.get_by_role("img", name="The boxes as they were read")).to_have_js_property("naturalWidth", 640)


def test_another_browser_can_neither_fetch_the_photo_nor_add_files(new_page, samples, tmp_path):
    page, other = new_page(), new_page()
    visit(other, samples)
    open_data_page(page, samples)
    with page.expect_request("**/uploads/*/*") as sent:
        upload(page, write_folder(tmp_path / "farm"), folder=True)
    assert other.request.put(sent.value.url, data="x").status == 404
    assert page.request.put(sent.value.url, data="x").status == 204
    assert page.request.put(sent.value.url.partition("?")[0] + "?name=../x", data="x").status == 400
    inspect(page)
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1024)
    photo = samples + page.locator(".photo").get_attribute("src")
    assert (page.request.get(photo).status, other.request.get(photo).status) == (200, 404)


def test_a_browser_that_refuses_cookies_can_still_upload_and_see_its_photo(page, samples, tmp_path):
    page.goto(samples + "/data", wait_until="commit")
    page.context.clear_cookies()
    settle(page)
    upload(page, write_folder(tmp_path / "farm"), folder=True)
    inspect(page)
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1024)
    assert not [cookie for cookie in page.context.cookies() if cookie["name"].startswith("boxlens")]


def test_an_upload_outlasts_a_reload_and_a_closed_tab_while_another_is_open(page):
    with served(command=boxlens_after(SHORT_GRACE)) as (address, _):
        visit(page, address + "/data")
        upload(page, *TWO_FILES)
        inspect(page)
        expect_counts(page, (1, 1, 1))
        page.reload()
        expect_counts(page, (1, 1, 1))
        visit(tab := page.context.new_page(), address)
        page.close()
        tab.wait_for_timeout(7000)
        tab.reload()
        expect_counts(tab, (1, 1, 1))


@pytest.mark.parametrize("last_page", ["Data", "Inspect", "Duplicates"])
def test_an_upload_is_freed_when_its_browser_has_gone(page, tmp_path, last_page):
    with zipfile.ZipFile(tmp_path / "farm.zip", "w") as archive:
        for name, content in (("truth/cow.txt", LABELS), ("run/cow.txt", PREDICTIONS), ("a.jpg", bytes(200 << 20))):
            archive.writestr(name, content)

    def megabytes():
        return psutil.Process(server.pid).memory_info().rss >> 20

    with served(command=boxlens_after(SHORT_GRACE)) as (address, server):
        visit(page, address)
        before = megabytes()
        page.get_by_role("link", name="Data").click()
        upload(page, tmp_path / "farm.zip")
        expect(page.get_by_text("Labels: 2 boxes")).to_be_visible()
        page.get_by_role("link", name=last_page).click()
        settle(page)
        assert megabytes() > before + 150
        page.close()
        assert any(time.sleep(0.5) or megabytes() < before + 100 for _ in range(80))


# Prints each second how many data sets of 777 labels the server holds. It keeps only weak references, since a list of
# all objects would save them from a collection that came just then.
COUNT_BOXES = """
import threading, time, weakref
from boxlens.core.dataset import Dataset
found, make = weakref.WeakSet(), Dataset.__init__
def make_and_note(self, *args, **options):
    make(self, *args, **options)
    if len(self.gt) == 777:
        found.add(self)
Dataset.__init__ = make_and_note
def count():
    while not time.sleep(1):
        print(f"{time.time():.0f}: {len(found)} data sets", flush=True)
threading.Thread(target=count, daemon=True).start()
"""


@pytest.mark.parametrize("last_page", ["Inspect", "Explore", "Metrics", "Duplicates", "Compare", "Review"])
def test_the_boxes_read_from_an_upload_are_freed_too(page, last_page):
    def data_sets():
        return int(server.printed(r"(?s).*: (\d+) data sets")[1])

    with served(command=boxlens_after(SHORT_GRACE, f"exec({COUNT_BOXES!r})")) as (address, server):
        visit(page, address + "/data")
        upload(page, text_file("a.txt", "cow 1 2 30 40\n" * 777), text_file("b.txt", PREDICTIONS))
        page.get_by_role("link", name=last_page, exact=False).first.click()
        settle(page)
        assert any(time.sleep(0.5) or data_sets() for _ in range(20))
        page.close()
        assert any(time.sleep(0.5) or not data_sets() for _ in range(30))
