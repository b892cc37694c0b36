import json

from playwright.sync_api import expect

from tests.browser.driver import serving, settle
from tests.browser.reading import open_tab, visit
from tests.cli.test_kept_records import RECORDS


def test_the_download_keeps_records_and_notices_a_changed_source(page, tmp_path):
    source = tmp_path / "raw.json"
    source.write_text(json.dumps(RECORDS))
    with serving("--pred", source) as address:
        visit(page, address + "/duplicates")
        open_tab(page, "Try suppression")
        page.get_by_role("button", name="Kept boxes").click()
        expect(page.get_by_text("left out: id, segmentation, keypoints, track_id")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="COCO results").click()
        assert json.loads(download.value.path().read_bytes()) == RECORDS[::2]
        page.keyboard.press("Escape")
        settle(page)
        source.write_text(json.dumps(RECORDS[1:]))
        page.get_by_role("button", name="Kept boxes").click()
        expect(page.get_by_text("has changed since it was opened")).to_be_visible()
        expect(page.get_by_role("button", name="COCO results")).to_have_count(0)
