import re

from playwright.sync_api import expect

from tests.browser.driver import settle, slider
from tests.browser.reading import choose, click_in_chart, explanation, open_tab, visit
from tests.browser.test_metrics import click_cell


def tile(page, title):
    return page.get_by_role("button", name=re.compile(f"^{title}"))


def test_from_a_broken_object_to_both_pictures_and_back_by_its_link(new_page, samples):
    visit(page := new_page(), samples + "/compare")
    expect(page.get_by_text("B is better in mAP and F1.")).to_be_visible()
    assert (
        page.get_by_text("cover different classes").bounding_box()["y"]
        < tile(page, "Objects").first.bounding_box()["y"]
    )
    tile(page, "Objects broken 2").click()
    expect(page.locator(".card")).to_have_count(2)
    lines = page.locator(".card span").first.inner_text().splitlines()
    assert "Found" in lines[0]
    assert "Missed" in lines[1]
    page.locator(".card").first.click()
    expect(explanation(page).locator("p")).to_have_text(lines)
    expect(page.get_by_role("region", name="Run B")).to_contain_text("detr-final.csv")

    a, b = (page.get_by_role("region", name=f"Run {letter}") for letter in "AB")
    a.get_by_role("button", name="Fit").click()
    b.get_by_role("button", name="Zoom in").click()
    expect(a.locator(".stage")).to_have_attribute("data-zoom", "1.60")
    assert a.locator(".sheet").get_attribute("style") == b.locator(".sheet").get_attribute("style")

    page.get_by_role("group", name="False positives new").get_by_role("button").first.click()
    expect(page).to_have_url(re.compile("box=P.*side=b"))
    lines = explanation(page).locator("p").all_text_contents()
    visit(other := new_page(), page.url)
    expect(explanation(other).locator("p")).to_have_text(lines)


def test_each_run_has_its_own_confidence(page, samples):
    visit(page, samples + "/compare?conf=0.5")
    slider(page, "Confidence").first.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"conf=0.51.*conf_b=0.5\b"))
    page.get_by_role("button", name="Best F1 for both").click()
    expect(page).to_have_url(re.compile(r"conf=0.891.*conf_b=0.82"))
    expect(tile(page, "Objects fixed 16")).to_be_visible()
    page.get_by_role("button", name="Swap").click()
    expect(page).to_have_url(re.compile(r"conf=0.82.*a=detr-final.*conf_b=0.891"))
    expect(tile(page, "Objects broken 16")).to_be_visible()
    open_tab(page, "Curves")
    click_in_chart(page, "AP against the IoU threshold", 0.75, 0.49)
    expect(page).to_have_url(re.compile("iou=0.75"))


def test_numbers_open_their_boxes(page, samples):
    visit(page, samples + "/compare")
    dialog = page.get_by_role("dialog")
    click_in_chart(page, "Differences with their intervals", 0.079, 1)
    expect(dialog).to_contain_text("objects broken, then objects fixed: 14 boxes")
    page.keyboard.press("Escape")
    open_tab(page, "By class")
    click_cell(page, 0, 30)
    expect(dialog).to_contain_text("dining table")
    page.keyboard.press("Escape")
    open_tab(page, "Summary")
    click_cell(page, 5, 230)
    expect(dialog).to_contain_text("A's false positives: 81 boxes")
    dialog.locator(".card").first.click()
    expect(explanation(page)).to_contain_text("A: P")
    expect(dialog).to_have_count(0)


def test_runs_that_cover_other_images_say_so(page, samples):
    visit(page, samples + "/compare")
    choose(page, "Run B", "raw-candidates")
    expect(page.get_by_text("Every figure is for the 3 images that both cover")).to_be_visible()
    choose(page, "Run B", "detr-first-layer")
    expect(page.get_by_text("There is no difference")).to_be_visible()
    expect(page.get_by_text("The runs cover different")).to_have_count(0)


def test_one_run_is_compared_with_itself_after_nms(page, indoor):
    visit(page, indoor + "/compare?try=greedy_0.3")
    page.get_by_role("button", name="Compare it with itself after Greedy NMS at 0.30").click()
    settle(page)
    expect(page.get_by_text("B fixes 0 objects and breaks 6.")).to_be_visible()
    tile(page, "Objects broken").click()
    expect(page.locator(".card")).to_have_count(6)
    expect(page.locator(".card").first).to_contain_text("was suppressed by")


def test_one_run_with_suppression_applied_opens_on_before_and_after(page, indoor):
    visit(page, indoor + "/compare?nms=greedy_0.3")
    expect(page.get_by_text("B fixes 0 objects and breaks 6.")).to_be_visible()
    expect(page.get_by_text("A is the same run without it.")).to_be_visible()


def test_chosen_runs_outlast_applying_a_suppression(page, samples):
    visit(page, samples + "/compare?a=detr-final.csv&b=detr-first-layer.csv")
    page.get_by_role("link", name="Duplicates").click()
    open_tab(page, "Try suppression")
    page.get_by_role("button", name="Apply to every page").click()
    settle(page)
    page.get_by_role("link", name="Compare").click()
    expect(page).to_have_url(re.compile("nms=greedy_0.5&a=detr-final.csv&b=detr-first-layer.csv"))
