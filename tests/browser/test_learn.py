import re

import pytest
from playwright.sync_api import expect

from boxlens.features.lessons.course import LESSONS
from tests.browser.driver import serving, settle
from tests.browser.reading import expect_counts, visit

PROJECTOR = {"width": 1280, "height": 720}


def working(page):
    return page.get_by_role("region", name="Working")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_screen(page, x, y):
    """Where a point of the picture is."""
    return page.locator(".board").evaluate(
        """({ board: { stage } }, [x, y]) => {
          const [place, [left, top]] = [stage.canvas.getBoundingClientRect(), stage.onScreen([x, y, x, y])];
          return [place.x + left, place.y + top];
        }""",
        [x, y],
    )


def test_the_fraction_follows_a_drag_and_the_link_keeps_it(new_page, samples):
    page, other = new_page(), new_page()
    visit(page, samples + "/learn")
    expect(working(page)).to_contain_text("45,325 / 50,218 = 0.9026")
    page.mouse.move(*on_screen(page, 640, 200))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 540, 200), steps=8)
    expect(working(page)).to_contain_text("182 × 175 = 31,850")
    assert "predictions=" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile("predictions=411_118_670_295"))
    page.mouse.move(*on_screen(page, 670, 295))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 611, 218), steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("predictions=411_118_611_218"))
    visit(other, page.url)
    expect(working(other)).to_contain_text("200 × 100 = 20,000")
    page.go_back()
    expect(working(page)).to_contain_text("182 × 175 = 31,850")


def test_a_match_is_stepped_through_and_edited_by_keyboard(page, samples):
    visit(page, samples + "/learn?lesson=matching")
    press(page, "Next →")
    expect(working(page)).to_contain_text("P1. Correct")
    page.keyboard.press("ArrowRight")
    expect(working(page)).to_contain_text("P2. Duplicate: P1 (0.90) took this cat first.")
    for key in ("PageDown", "PageDown", "PageDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(working(page)).to_contain_text(re.compile("P3. Correct.*150%"))
    page.get_by_role("spinbutton", name="Score of P2").fill("0.95")
    page.keyboard.press("Enter")
    expect(working(page).get_by_role("row").nth(1)).to_contain_text(re.compile("P2.*TP G1"))
    page.get_by_role("application").focus()
    for key in ("Enter", "ArrowRight", "ArrowRight", "ArrowRight", "Shift+ArrowUp"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("~2_0_6_3.5_0.95_cat~.*step=3"))


def test_a_finger_drags_a_box(browser, samples):
    with browser.new_context(viewport={"width": 820, "height": 1180}, has_touch=True) as context:
        page = context.new_page()
        visit(page, samples + "/learn?lesson=threshold")
        touch = context.new_cdp_session(page)
        for kind, xs in (("touchStart", [500]), ("touchMove", [560]), ("touchMove", [528]), ("touchEnd", [])):
            points = [dict(zip("xy", on_screen(page, x, 300), strict=True)) for x in xs]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        expect(working(page)).to_contain_text("(294 − 98) / (294 + 98) = 0.500")


def test_a_malformed_link_falls_back_with_a_notice(page, samples):
    visit(page, samples + "/learn?lesson=matching&step=2&predictions=0_0_4")
    expect(page.get_by_role("alert")).to_contain_text("“predictions” cannot be used")
    expect(page.get_by_text("0 of 3")).to_be_visible()
    press(page, "Next →")
    expect(page.get_by_role("alert")).to_have_text("")


def test_own_data_starts_where_inspect_is_and_leaves_it_there(page, samples):
    visit(page, samples)
    page.get_by_role("link", name="Learn").click()
    press(page, "5. Matching")
    press(page, "Your data")
    for _ in range(7):
        page.keyboard.press("PageDown")
    expect(working(page)).to_contain_text("TP 4 + FN 1 = 5 objects")
    page.get_by_role("combobox", name="Image").select_option("cow.jpg")
    expect(working(page)).to_contain_text("still free 3 = 3 objects")
    page.get_by_role("link", name="Inspect").click()
    expect_counts(page, (4, 2, 1))


def test_an_exercise_is_marked_and_its_answers_download(page, samples):
    visit(page, samples + "/learn?lesson=mark&number=3")
    page.get_by_role("row", name="P1").get_by_role("button", name="TP").click()
    expect(working(page)).to_contain_text(re.compile(r"(Right|Wrong).*P1\. "))
    sentence = working(page).locator(".sentence").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Answers").click()
    assert download.value.suggested_filename == "boxlens-3-answers.html"
    assert sentence in download.value.path().read_text("utf-8")


_NAMES_AND_LOOKS = """({ board: { stage } }) => stage.boxes.map(({ id, xyxy, state: { style } }) => {
  const [c, [x1, y1, x2, y2]] = [stage.captions.find(({ box }) => box.id === id), stage.onScreen(xyxy)];
  const isInSight = c && c.x1 >= 0 && c.y1 >= 0 && c.x2 <= stage.width && c.y2 <= stage.height;
  const isCovered = c && stage.captions.some((d) => d !== c
    && c.x1 < d.x2 && d.x1 < c.x2 && c.y1 < d.y2 && d.y1 < c.y2);
  const isAtBox = c && c.x1 <= x2 + 1 && x1 <= c.x2 + 1 && c.y1 <= y2 + 1 && y1 <= c.y2 + 1;
  return { id, isNamed: Boolean(isInSight && !isCovered && isAtBox), colour: style.colour, dash: String(style.dash) };
})"""


def test_every_box_of_an_exercise_is_named_and_looks_different_at_every_width(page, samples):
    visit(page, samples + "/learn?lesson=mark&number=0")
    page.emulate_media(reduced_motion="reduce")
    for number in range(1, 41):
        page.get_by_role("spinbutton", name="Exercise number").fill(str(number))
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Sheet")).to_have_attribute("download", f"boxlens-{number}-sheet.html")
        for width in (390, 320, 1366) if number % 5 == 0 else (390,):
            page.set_viewport_size({"width": width, "height": 768})
            page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            boxes = page.locator(".board").evaluate(_NAMES_AND_LOOKS)
            assert [box["id"] for box in boxes if not box["isNamed"]] == [], (number, width)
            asked = [box for box in boxes if box["id"][0] == "P"]
            assert len({box["colour"] for box in asked}) == len({box["dash"] for box in asked}) == 5


def shared_link(page):
    press(page, "Share")
    return page.get_by_role("dialog", name="Share")


def test_an_exercise_keeps_its_number_and_is_shared_under_the_address_for_others(page, samples):
    visit(page, samples + "/learn?lesson=mark&number=3")
    press(page, "Guess the IoU")
    expect(page).to_have_url(re.compile("lesson=guess&number=3"))
    expect(shared_link(page).get_by_text("only on this computer")).to_be_visible()
    with serving("--public-url", "https://school.example/box", "--no-passphrase") as address:
        visit(page, address + "/box/learn?lesson=mark&number=3")
        expect(shared_link(page)).to_contain_text("https://school.example/box/learn?lesson=mark&number=3")
        expect(page.get_by_text("only on this computer")).to_be_hidden()
        page.context.grant_permissions(["clipboard-read"])
        press(page, "Copy")
        assert page.evaluate("navigator.clipboard.readText()") == page.get_by_label("Link", exact=True).inner_text()


@pytest.mark.parametrize("lesson", LESSONS)
def test_every_preset_fits_a_projector(page, samples, lesson):
    page.set_viewport_size(PROJECTOR)
    visit(page, f"{samples}/learn?lesson={lesson}")
    for preset in LESSONS[lesson].presets:
        page.get_by_role("group", name="Presets").get_by_role("button", name=preset.title, exact=True).click()
        for _ in range(4):
            page.keyboard.press("PageDown")
        settle(page)
        expect(page.locator(".takeaway")).to_be_in_viewport(ratio=1)
        overflow = working(page).evaluate("w => [w.scrollWidth - w.clientWidth, w.scrollHeight - w.clientHeight]")
        assert overflow == [0, 0], preset.key
