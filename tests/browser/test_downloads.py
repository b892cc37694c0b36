"""Labels and predictions on their way back to an annotation tool."""

import io
import json
import zipfile

from playwright.sync_api import expect

from boxlens.io.writers.registry import export
from tests.browser.driver import serving, settle
from tests.browser.test_review import download, expect_progress, review
from tests.features.review.support import GT, PRED
from tests.io.support import labels_at


def test_a_fix_goes_back_to_cvat_and_predictions_go_to_label_studio(page, tmp_path):
    source = export(labels_at(GT), "cvat").files["annotations.xml"]
    (labels := tmp_path / "task.xml").write_bytes(source := source.replace(b'z_order="0"', b'z_order="4"'))
    with serving("--gt", labels, "--pred", PRED, "--data-dir", tmp_path / "data") as address:
        review(page, address, "first", only="Wrong class")
        page.keyboard.press("1")
        expect_progress(page, "1 fix")
        pairs = zip(source.splitlines(), download(page).splitlines(), strict=True)
        ((before, after),) = (pair for pair in pairs if pair[0] != pair[1])
        assert after == before.replace(b'"cat"', b'"dog"')
        expect(page.get_by_role("radio", name="CVAT (as opened)")).to_be_checked()

        page.get_by_text("as pre-annotations").click()
        settle(page)
        page.get_by_role("radiogroup", name="Tool").get_by_role("radio", name="Label Studio").click()
        settle(page)
        archive = zipfile.ZipFile(io.BytesIO(download(page, "Download the predictions")))
        results = [each for task in json.loads(archive.read("tasks.json")) for each in task["predictions"][0]["result"]]
        assert len(results) == len(PRED.read_text().splitlines()) - 1
