import json
import re

from playwright.sync_api import expect

import boxlens
from benchmarks.data import write_photo
from boxlens.core.nms_settings import Suppression
from boxlens.engine.suppression.stage import suppress
from boxlens.io.workspace import samples
from tests.browser.driver import serving, settle, slider, thumb_at, upload
from tests.browser.reading import (
    chip,
    choose,
    click_in_chart,
    expect_counts,
    expect_totals,
    explanation,
    open_tab,
    visit,
)
from tests.support import SAMPLES

RAW = samples().runs["raw-candidates.csv"].data
COINS = RAW.on_image(RAW.images.find("coins"))


def expect_after(page, data, threshold):
    counts = boxlens.evaluate(suppress(data, Suppression(threshold=threshold))).counts
    expect(page.get_by_role("status", name="Counts after")).to_contain_text(f"TP {counts.tp} · FP {counts.fp} ·")
    return counts


def test_the_samples_open_on_the_raw_candidates_and_inspect_gets_its_run_back(page, samples):
    visit(page, samples)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".card b").first).to_contain_text("boxes on person")
    expect(page.locator(".card").nth(2)).to_contain_text(re.compile("boxes on coin.*winner.*duplicate"))
    expect(page.locator(".card").nth(2)).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Inspect").click()
    expect_counts(page, (4, 2, 1))


def test_the_slider_is_followed_while_it_is_held(page, samples):
    visit(page, samples + "/duplicates")
    page.locator(".card").nth(2).click()
    expect(explanation(page)).to_contain_text("Suppressed: it overlaps")
    expect(page.get_by_role("slider")).to_have_count(3)  # The toolbar's two, and its own.
    settle(page)
    page.mouse.move(*thumb_at(page, "Suppression", 0.5))
    page.mouse.down()
    seen = set()
    for stop in (0.8, 0.9, 0.94):
        page.mouse.move(*thumb_at(page, "Suppression", stop), steps=6)
        threshold = float(slider(page, "Suppression").input_value())
        seen.add(expect_after(page, COINS, threshold))
    assert len(seen) == 3
    assert "try=" not in page.url
    listed = page.get_by_role("group", name="Extra boxes that survive").get_by_role("button")
    expect(listed).to_have_count(10)
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"try=greedy_{threshold}"))
    expect(listed).to_have_count(50)
    expect(explanation(page)).to_contain_text("Survives: it overlaps the winner")


def test_a_point_opens_its_lost_objects(page, indoor):
    visit(page, indoor + "/duplicates")
    open_tab(page, "What each threshold costs")
    click_in_chart(page, "Duplicates removed against objects lost", 0.3, 6)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Greedy NMS at 0.30, by class: 6 objects lost")
    expect(dialog.locator(".card")).to_have_count(6)
    sentence = dialog.locator(".card span").first.inner_text()
    assert sentence.startswith("Lost: ")
    dialog.locator(".card").first.click()
    expect(explanation(page)).to_contain_text(sentence)
    expect(slider(page, "Suppression")).to_have_value("0.3")


def test_applied_suppression_is_stated_everywhere_and_can_be_turned_off(new_page, samples):
    page, other = new_page(), new_page()
    after = suppress(RAW, Suppression())
    visit(page, samples + "/duplicates")
    open_tab(page, "Try suppression")
    page.get_by_role("button", name="Kept boxes").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="COCO results").click()
    assert len(json.loads(download.value.path().read_bytes())) == len(after.pred)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Apply to every page").click()
    for name in ("Duplicates", "Metrics", "Review", "Data", "Inspect"):
        settle(page)
        page.get_by_role("link", name=name).first.click()
        settle(page)
        expect(chip(page, "After Greedy NMS at 0.50, by class")).to_be_visible()
    visit(other, page.url)
    expect_totals(other, boxlens.evaluate(after).counts)
    other.get_by_role("row").filter(has_text="suppressed").first.click()
    expect(explanation(other).get_by_role("button", name="Suppressed by")).to_be_visible()
    chip(other, "NMS").click()
    expect_totals(other, boxlens.evaluate(RAW).counts)


def test_compare_shows_the_tuned_run_before_and_after(new_page, samples):
    visit(page := new_page(), samples + "/duplicates")
    open_tab(page, "What each threshold costs")
    page.get_by_role("button", name="Try this setting").click()
    settle(page)
    page.get_by_role("button", name="Apply to every page").click()
    settle(page)
    page.get_by_role("link", name="Compare").click()
    expect(page).to_have_url(re.compile("nms=greedy_0.15&a=raw-candidates.csv&b=after-nms"))
    expect(page.get_by_text("suppression is on for B only")).to_be_visible()
    expect(page.get_by_text("B fixes 0 objects and breaks 2.")).to_be_visible()
    chip(page, "NMS").click()
    expect(page.get_by_text("B is better in mAP and F1.")).to_be_visible()

    visit(other := new_page(), samples + "/compare?nms=greedy_0.15")
    expect(other.get_by_text("Both runs are suppressed")).to_be_visible()


def test_the_link_to_compare_overrides_the_chosen_runs(page, samples):
    visit(page, samples + "/compare?a=detr-final.csv&b=detr-first-layer.csv&run=raw-candidates.csv&conf=0&conf_b=0.9")
    page.get_by_role("link", name="Duplicates").click()
    open_tab(page, "Try suppression")
    page.get_by_role("button", name="Open in Compare").click()
    expect(page).to_have_url(re.compile("/compare.*a=raw-candidates.csv&b=after-nms$"))
    expect(page.get_by_role("button", name="Duplicates gone 254")).to_be_visible()


def test_a_click_straight_after_the_slider_takes_what_it_shows(page, samples):
    visit(page, samples + "/duplicates?run=raw-candidates.csv&image=coins.jpg&conf=0&tab=Try+suppression")

    def step_and_click(key, threshold):
        """In one go, so that the server has no time to answer in between."""
        slider(page, "Suppression").evaluate(
            """(range, [key, threshold]) => {
              range.focus();
              for (const value of [0.4, threshold]) {
                range.value = value;
                range.dispatchEvent(new Event("input"));
              }
              const button = [...document.querySelectorAll(`.st-key-${key} button`)].find((each) => each.offsetParent);
              button.focus();
              button.click();
            }""",
            [key, threshold],
        )

    step_and_click("apply", 0.31)
    expect(chip(page, "After Greedy NMS at 0.31")).to_be_visible()
    settle(page)
    step_and_click("kept", 0.9)
    with page.expect_download() as download:
        page.get_by_role("button", name="COCO results").click()
    assert download.value.suggested_filename == "kept-greedy_0.9.json"
    assert len(json.loads(download.value.path().read_bytes())) == len(suppress(RAW, Suppression(threshold=0.9)).pred)


def test_predictions_alone(page, samples):
    visit(page, samples + "/data")
    upload(page, SAMPLES / "raw-candidates.csv")
    page.get_by_role("button", name="Open without labels").click()
    expect(page.get_by_text("0 with a photo")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_text(re.compile(r"extra boxes on \d+ clusters"))).to_be_visible()
    open_tab(page, "Try suppression")
    choose(page, "Method", "Soft-NMS, Gaussian")
    expect(page.get_by_text("After Soft-NMS, Gaussian sigma 0.50")).to_be_visible()
    expect(page.get_by_role("status", name="Counts after")).to_have_text(re.compile(r"^\d+ boxes$"))


def test_a_link_keeps_the_tab_and_zooming_brings_the_full_photo(new_page, tmp_path):
    write_photo(tmp_path / "a.jpg", (3000, 2000))
    (tmp_path / "a.txt").write_text("cat 0.9 0 0 90 90\ncat 0.8 5 0 95 90")
    with serving("--pred", tmp_path / "a.txt", "--images", tmp_path) as address:
        page, other = new_page(), new_page()
        visit(page, address + "/duplicates")
        open_tab(page, "Try suppression")
        visit(other, page.url)
        expect(other.locator(".photo").last).to_have_js_property("naturalWidth", 2048)
        other.get_by_role("button", name="Zoom in").first.dblclick()
        expect(other.locator(".photo").last).to_have_js_property("naturalWidth", 3000)


def test_the_lists_are_in_sight_beside_the_pictures(page, samples):
    visit(page, samples + "/duplicates")
    open_tab(page, "Try suppression")
    listed = page.get_by_role("group", name="Suppressed")
    expect(listed).to_be_in_viewport(ratio=1)
    expect(listed.get_by_role("button").nth(2)).to_be_in_viewport()
    expect(explanation(page)).to_be_in_viewport(ratio=1)
