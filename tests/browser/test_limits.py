"""One visitor's refusal disturbs no other, on a server with a cap on its memory."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving, settle
from tests.browser.reading import expect_counts, visit
from tests.limits.support import FULL_SIZE, capped, write_pile

pytestmark = FULL_SIZE
SAMPLE_COUNTS = (4, 2, 1)


@pytest.fixture(scope="module")
def address(browser):
    with serving(command=capped(["-m", "boxlens", "app", "--no-browser", "--port"])) as address:
        yield address


def bring(page, address, files):
    visit(page, address + "/data")
    page.locator("input[type=file]").first.set_input_files(files)


def test_too_many_pairs_are_refused_for_one_visitor_alone(new_page, address, tmp_path):
    page, other = new_page(), new_page()
    visit(other, address)
    bring(page, address, write_pile(tmp_path, 6000, 6000)[1::2])
    other.reload()
    expect_counts(other, SAMPLE_COUNTS)
    expect(page.get_by_role("alert")).to_contain_text("limit of 20,000,000 pairs", timeout=120_000)
    for each in (page, other):
        visit(each, address)
        expect_counts(each, SAMPLE_COUNTS)


def test_an_image_that_is_too_crowded_to_inspect_still_has_its_metrics(page, address, tmp_path):
    bring(page, address, write_pile(tmp_path, 1001, 1000)[1::2])
    expect(page.get_by_role("heading", name="Open now")).to_be_visible(timeout=120_000)
    settle(page)
    page.get_by_role("button", name="Inspect the boxes").click()
    expect(page.get_by_role("alert")).to_contain_text("limit of 1,000,000 overlapping pairs", timeout=120_000)
    page.get_by_role("link", name="Metrics").click()
    settle(page)
    expect(page.get_by_text("1,000", exact=True).first).to_be_visible()


@pytest.mark.parametrize("sets", [40, 41])
def test_the_most_sets_in_one_upload(page, address, tmp_path, sets):
    gt, pred = write_pile(tmp_path, 1, 1)[1::2]
    runs = [tmp_path / f"run{number}.json" for number in range(sets - 1)]
    for run in runs:
        run.write_bytes(pred.read_bytes())
    bring(page, address, [gt, *runs])
    shown = page.get_by_role("heading", name="Open now") if sets == 40 else page.get_by_text("the limit is 40")
    expect(shown).to_be_visible(timeout=120_000)
