"""No path of the server reaches a visitor: not on a page, on the wire, in a link or in a download."""

import json
import re
import shutil
from urllib.parse import quote

from playwright.sync_api import expect

from tests.browser.driver import owner_address, served, settle, upload
from tests.browser.reading import expect_counts, visit
from tests.browser.test_data import PHOTO, text_file
from tests.support import ROOT


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.suggested_filename.encode() + started.value.path().read_bytes()


def test_a_visitor_learns_no_path_and_the_owners_labels_keep_theirs(new_page, tmp_path):
    (photos := tmp_path / "marguerite/farm/photos").mkdir(parents=True)
    shutil.copy(PHOTO, photos)
    (photos / "damaged.jpg").write_text("no photo")
    names = [f"{photos}/{name}.jpg" for name in ("cow", "damaged", "lost")]
    gt = {
        "images": [{"id": i, "file_name": name, "width": 1024, "height": 768} for i, name in enumerate(names)],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 1, "bbox": [260, 280, 680, 420]}],
        "categories": [{"id": 1, "name": "cow"}],
    }
    (labels := photos.with_name("gt.json")).write_text(json.dumps(gt))
    (run := photos.with_name("run.csv")).write_text(
        f"image,label,score,x1,y1,x2,y2\n{names[0]},cow,0.9,260,280,940,700\n"
    )
    page, received = new_page(), []
    page.on("websocket", lambda stream: stream.on("framereceived", lambda frame: received.append(frame)))
    with served("--gt", labels, "--pred", run, "--images", photos, "--data-dir", photos.parent) as (address, server):
        visit(page, address)
        page.get_by_role("button", name="Download").click()
        received.append(download(page, "Trace of all images"))
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Metrics").click()
        settle(page)
        received.append(download(page, "Report"))
        page.get_by_role("link", name="Duplicates").first.click()
        page.get_by_role("tab", name="Try suppression").click()
        settle(page)
        page.get_by_role("button", name="Kept boxes").click()
        received.append(kept := download(page, re.compile("^CSV")))
        assert b"cow.jpg,cow" in kept
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Data").click()
        expect(page.get_by_text("cannot be shown. photos/damaged.jpg")).to_be_visible()
        upload(page, text_file("other.csv", "image,label,score,x1,y1,x2,y2\nx.jpg,cow,0.9,0,0,9,9\n"))
        page.get_by_role("button", name="Add to the open data").click()
        expect(page.get_by_role("alert").filter(has_text="No image in other.csv")).to_contain_text("cow.jpg")
        visit(page, address + "/review?tab=Download")
        received.append(corrected := download(page, "Download the labels"))
        assert b'"file_name": "cow.jpg"' in corrected
        everything = b"".join(received).replace(b"\\", b"")
        assert [secret for secret in ("marguerite", str(ROOT)) if secret.encode() in everything] == []

        visit(owner := new_page(), f"{owner_address(server)}&image={quote(names[2])}")
        expect_counts(owner, (0, 0, 0))
        assert "image=lost.jpg" in owner.url
        visit(owner, address + "/review?tab=Download")
        assert names[0].encode() in download(owner, "Download the labels")
