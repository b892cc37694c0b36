import csv
import io
import os
import re

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageStat
from playwright.sync_api import expect

import boxlens
from boxlens.core.geometry import allowed_shift
from boxlens.engine.metrics.curves import curve, simplest_conf
from boxlens.io.workspace import samples
from boxlens.render.drawing.marks import STYLES
from tests.browser.driver import SCREEN, serving, settle, slider, thumb_at
from tests.browser.reading import choose, expect_counts, expect_totals, explanation, visit
from tests.support import evaluated, indoor_flags, needs_any_bytes_in_names

DATA = next(iter(samples().runs.values())).data
FINAL = samples().runs["detr-final.csv"].data
HORSES = DATA.on_image(DATA.images.find("horse"))


def painted(page):
    # A pixel of the photo may happen to have one of the colours.
    lines = page.locator(".stage").screenshot(style=".photo { visibility: hidden; }")
    colours = {colour for _, colour in Image.open(io.BytesIO(lines)).convert("RGB").getcolors(1 << 24)}
    return {key for key, style in STYLES.items() if ImageColor.getrgb(style.colour) in colours}


def on_screen(page, x, y):
    return page.locator(".viewer").evaluate(
        """({ viewer: { stage } }, [x, y]) => {
          const place = stage.canvas.getBoundingClientRect();
          return [place.x + stage.left + x * stage.scale, place.y + stage.top + y * stage.scale];
        }""",
        [x, y],
    )


def rings(page, plot):
    """The x and y of each, as shares of the axes."""
    circles = page.get_by_role("figure", name=plot).locator("circle")
    shares = [[float(each.get_attribute(name)[:-1]) / 100 for name in ("cx", "cy")] for each in circles.all()]
    return [share for x, down in shares for share in (x, 1 - down)]


def test_the_first_screen(page, samples):
    visit(page, samples)
    expect_counts(page, (4, 2, 1))
    assert {"tp", "duplicate", "missed"} <= painted(page)
    assert page.locator(".photo").evaluate("photo => photo.naturalWidth") == 1024
    stage = page.locator(".stage").bounding_box()
    assert stage["width"] * stage["height"] > 0.45 * SCREEN["width"] * SCREEN["height"]
    plots = [page.get_by_role("figure", name=name) for name in ("Precision against recall", "IoU against shift")]
    for part in (slider(page, "IoU"), slider(page, "Confidence"), page.get_by_role("status", name="Counts"), *plots):
        expect(part).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("name", "start", "stops"), [("IoU", 0.5, (0.925, 0.95)), ("Confidence", 0.7, (0.3, 0.99))])
def test_counts_follow_while_the_thumb_is_held(page, samples, name, start, stops):
    visit(page, samples)
    before, seen, key = page.url, set(), {"IoU": "iou", "Confidence": "conf"}[name]
    page.mouse.move(*thumb_at(page, name, start))
    page.mouse.down()
    for stop in stops:
        page.mouse.move(*thumb_at(page, name, stop), steps=5)
        settings = {"iou": 0.5, "conf": 0.7, key: float(slider(page, name).input_value())}
        seen.add(boxlens.evaluate(HORSES, **settings).counts)
        expect_counts(page, boxlens.evaluate(HORSES, **settings).counts)
        expect_totals(page, boxlens.evaluate(DATA, **settings).counts)
        results = [boxlens.evaluate(data, **settings) for data in (HORSES, DATA)]
        points = [rate for result in results for rate in (result.recall, result.precision)]
        assert rings(page, "Precision against recall") == pytest.approx(points, abs=0.001)
        assert rings(page, "IoU against shift")[1::2] == pytest.approx([settings["iou"]] * 2)
        sideways = allowed_shift(np.ptp(HORSES.gt.xyxy[0, ::2]), settings["iou"])
        said = re.search(r"G1, horse. This box may move ([\d.]+) px", page.locator(".tolerance").inner_text())
        assert float(said[1]) == pytest.approx(sideways, abs=0.5 if sideways >= 20 else 0.051)
    assert len(seen - {boxlens.Counts(4, 2, 1)}) == 2
    assert page.url == before
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"{key}={settings[key]}"))
    expect(page.locator(".stale")).to_have_count(0)


def test_the_legend_hides_and_shows(page, samples):
    visit(page, samples)
    entry = page.get_by_role("group", name="Legend").get_by_role("button", name="Duplicate")
    entry.click()
    settle(page)
    assert "duplicate" not in painted(page)
    expect_counts(page, (4, 2, 1))
    entry.click()
    assert "duplicate" in painted(page)
    page.get_by_role("status", name="Counts").get_by_role("button", name="Missed").click()
    assert painted(page) == {"missed"}


def test_picture_and_table_are_linked_both_ways(page, samples):
    visit(page, samples + "/?image=cow.jpg&conf=0.5")
    page.mouse.move(*on_screen(page, 600, 450))
    expect(explanation(page)).to_contain_text("Correct: this box takes cow")
    page.mouse.click(*on_screen(page, 600, 450))
    selected = page.locator("tr[aria-selected=true]")
    expect(selected).to_contain_text("Correct: this box takes cow")
    expect(explanation(page).get_by_role("img")).to_be_visible()
    expect(page.get_by_text(re.compile(r"This box may move \d+ px sideways"))).to_be_attached()
    page.keyboard.press("Escape")
    expect(selected).to_have_count(0)
    page.get_by_role("row").filter(has_text="Not counted").first.click()
    expect(explanation(page)).to_contain_text("Not counted")
    assert "below" in painted(page)


def test_zoom_and_pan(page, samples):
    visit(page, samples + "/?image=colosseum.jpg")
    before = on_screen(page, 512, 600)
    page.mouse.move(*before)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(page.locator(".stage")).to_have_attribute("data-zoom", "1.31")
    assert on_screen(page, 512, 600) == pytest.approx(before, abs=1)
    page.mouse.down()
    page.mouse.move(before[0] - 90, before[1] - 200, steps=3)
    page.mouse.up()
    assert on_screen(page, 512, 600) == pytest.approx([before[0] - 90, before[1] - 200], abs=1.5)
    page.get_by_role("button", name="Fit").click()
    assert on_screen(page, 512, 600) == pytest.approx(before)


def test_keys_thumbnails_order_and_class(page, samples):
    visit(page, samples)
    page.mouse.click(*thumb_at(page, "IoU", 0.5))
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile("image=colosseum.jpg&iou=0.5&"))
    page.get_by_role("button", name="cow.jpg").click()
    expect(page).to_have_url(re.compile("image=cow.jpg"))
    choose(page, "Order", "Worst first")
    errors = [(c := boxlens.evaluate(DATA.on_image(image), conf=0.7).counts).fp + c.fn for image in range(12)]
    first, second = (DATA.images[image].name for image in np.argsort(np.negative(errors), kind="stable")[:2])
    expect(page).to_have_url(re.compile(f"image={first}"))
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(f"image={second}"))
    choose(page, "Class", "bird")
    expect(page).to_have_url(re.compile("image=chicken.jpg.*class=bird"))
    expect(page.get_by_role("group", name="Images").get_by_role("button")).to_have_count(2)
    expect_counts(page, boxlens.evaluate(DATA.on_image(DATA.images.find("chicken")), conf=0.7).counts)


def test_an_open_download_menu_follows_the_image(page, samples):
    visit(page, samples)
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("button", name="This picture")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=ireland"))
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="This picture").click()
    assert download.value.suggested_filename == "ireland-boxes.png"


@needs_any_bytes_in_names
def test_a_damaged_photo_is_named_even_in_a_folder_whose_name_is_not_utf_8(page, tmp_path):
    (photos := tmp_path / os.fsdecode(b"B\xe4ren")).mkdir()
    (photos / "a.jpg").write_bytes(HORSES.images[0].photo.read()[:9000])
    for side, line in (("gt", "cat 1 1 50 50"), ("pred", "cat 0.9 1 1 50 50")):
        (tmp_path / side).mkdir()
        (tmp_path / side / "a.txt").write_text(line)
    with serving("--gt", tmp_path / "gt", "--pred", tmp_path / "pred", "--images", photos) as address:
        visit(page, address)
        expect(page.locator(".no-photo")).to_contain_text("a.jpg: is damaged")
        expect_counts(page, (1, 0, 0))


def test_the_list_the_strip_and_the_downloads_follow_the_arrow_keys(page, indoor):
    names = sorted(path.stem for path in indoor_flags()[1].iterdir())
    visit(page, f"{indoor}/?image={names[17]}")
    for position in (18, 19, 20):
        page.keyboard.press("ArrowRight")
        expect(page.get_by_role("combobox", name="Image")).to_have_value(names[position])
        strip = page.get_by_role("group", name="Images").get_by_role("button")
        expect(strip.nth(6)).to_have_attribute("title", names[position])
        assert strip.evaluate_all("all => all.map((each) => each.title)") == names[position - 6 : position + 7]
    settle(page)
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Trace of this image").click()
    assert download.value.suggested_filename == f"{names[20]}-trace.csv"


def thumbnail_pictures(page):
    return page.locator(".thumbnails canvas").evaluate_all("all => all.map((each) => each.toDataURL())")


def test_the_thumbnails_follow_a_released_slider_without_waiting_for_the_rerun(new_page, samples):
    page, linked, passing = new_page(), new_page(), [True]

    def hold_back(browser_side):
        server_side = browser_side.connect_to_server()
        browser_side.on_message(lambda message: passing and server_side.send(message))

    page.route_web_socket("**/_stcore/stream", hold_back)
    visit(page, samples)
    before = thumbnail_pictures(page)
    passing.clear()
    for name, value in (("IoU", 0.9), ("Confidence", 0.2)):
        with page.expect_response("**/answer/recount/*"):
            page.mouse.click(*thumb_at(page, name, value))
        expect(page.locator(".thumbnails")).not_to_have_class(re.compile("stale"))
    iou, conf = (float(slider(page, name).input_value()) for name in ("IoU", "Confidence"))
    counts = boxlens.evaluate(DATA, iou=iou, conf=conf).counts
    expect_totals(page, (counts.tp, counts.fp, counts.fn))
    assert "iou=0.5&" in page.url
    visit(linked, f"{samples}/?iou={iou}&conf={conf}")
    assert before != thumbnail_pictures(page) == thumbnail_pictures(linked)


def test_slow_thumbnails_take_one_connection_and_do_not_hold_up_the_photo(page, samples):
    held, thumbnails = [], re.compile(r"/media/\w+-\d+\.jpg")
    page.route(thumbnails, lambda route: held.append(route))
    visit(page, samples)
    expect(page.locator(".photo")).not_to_have_js_property("naturalWidth", 0)
    assert len(held) == 1
    page.unroute(thumbnails)
    expect(page.locator(".thumbnails button[style*=url]")).to_have_count(len(DATA.images))
    settle(page)
    lemons = Image.open(io.BytesIO(page.locator(".thumbnails button").nth(2).screenshot())).convert("L")
    assert ImageStat.Stat(lemons).mean[0] > 130


def test_a_recount_is_refused_without_its_page_or_its_numbers(page, samples):
    visit(page, samples)
    url = samples + page.locator(".viewer").evaluate("({ viewer }) => viewer.data.recount")
    statuses = {
        f"{url}?iou=0.9&conf=0.1&position=11": 200,
        f"{url}0?iou=0.9&conf=0.1&position=11": 404,
        f"{url}?iou=0.9&conf=0.1&position=12": 400,
        f"{url}?iou=nan&conf=0.1&position=0": 400,
        url: 400,
    }
    assert {each: page.request.get(each).status for each in statuses} == statuses
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=ireland.jpg&iou=0.5&conf=0.7"))


def test_an_arrow_key_counts_from_an_image_that_is_still_on_its_way(page, samples):
    visit(page, samples)
    page.get_by_role("radio", name="Picture").click()
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1100)
    page.route("**/media/*.json", lambda route: None)
    with page.expect_request("**/media/*.json"):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=ireland"))
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=italy"))


def test_another_page_straight_after_an_arrow_key_opens(page):
    with serving() as address:
        for milliseconds in (0, 20, 45):
            visit(page, address)
            page.get_by_role("link", name="Metrics").evaluate(
                """(link, milliseconds) => {
                  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
                  setTimeout(() => link.click(), milliseconds);
                }""",
                milliseconds,
            )
            expect(page.get_by_role("tab", name="Curves")).to_be_visible()
            settle(page)
            expect(page).to_have_url(re.compile("/metrics"))


def test_a_link_shows_the_same_and_browsers_stay_apart(new_page, samples):
    first, second, third = new_page(), new_page(), new_page()
    visit(first, samples + "/?image=italy&iou=0.6&conf=0.25&box=G3&run=detr-final.csv&protocol=voc")
    visit(second, first.url)
    for page in (first, second):
        expect_counts(
            page, boxlens.evaluate(FINAL.on_image(FINAL.images.find("italy")), 0.6, 0.25, protocol="voc").counts
        )
        expect(explanation(page)).to_contain_text("G3 · label")
    visit(third, samples)
    expect_counts(third, (4, 2, 1))


def test_back_returns_to_the_last_image(page, samples):
    visit(page, samples)
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("image=ireland"))
    settle(page)
    page.go_back()
    expect_counts(page, (4, 2, 1))


def test_a_broken_link_says_so(page, samples):
    visit(page, samples + "/?image=nope&iou=much&conf=nan")
    expect(page.get_by_text("does not have")).to_contain_text('image "nope"')
    expect_counts(page, (4, 2, 1))


def test_a_click_on_a_curve_sets_the_confidence(page, samples):
    visit(page, samples)
    points = curve(evaluated(HORSES))
    precision, recall, _ = points.rates
    area = page.get_by_role("figure", name="Precision against recall").locator("> svg").bounding_box()
    for point in (len(points) - 1, 1):
        page.mouse.click(area["x"] + area["width"] * recall[point], area["y"] + area["height"] * (1 - precision[point]))
        expect_counts(page, points.counts(point))
    expect(page).to_have_url(re.compile(f"conf={simplest_conf(evaluated(HORSES), points.conf[1])}$"))
    page.get_by_role("button", name="confidence", exact=True).click()
    assert rings(page, "Precision, recall and F1 against confidence")[1:4:2] == pytest.approx([precision[1], recall[1]])


def test_the_picture_view_and_the_downloads(page, samples):
    visit(page, samples)
    page.get_by_role("radio", name="Picture").click()
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1100)
    for key, image in (("ArrowRight", "ireland"), ("ArrowLeft", "horse")):
        page.keyboard.press(key)
        expect(page).to_have_url(re.compile(f"image={image}"))
    settle(page)
    page.get_by_role("button", name="Download").click()
    files = {}
    for label in ("This picture", "Trace of this image", "Trace of all images"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        files[label] = download.value.path().read_bytes()
    assert Image.open(io.BytesIO(files["This picture"])).size == (1024, 664)
    for label, data in (("Trace of this image", HORSES), ("Trace of all images", DATA)):
        rows = list(csv.DictReader(files[label].decode("utf-8-sig").splitlines()))
        assert [row["verdict"] for row in rows] == list(boxlens.evaluate(data, conf=0.7).trace().verdict)


def test_the_indoor_counts_and_the_bed(page, indoor):
    visit(page, indoor + "/?image=2007_000123.jpg")
    expect_totals(page, (266, 228, 420))
    explanation(page).get_by_role("button", name="Duplicate").click()
    expect(explanation(page)).to_contain_text(
        "P4 (0.71) took this bed first. This box fits better (IoU 0.985 against 0.506)"
    )
    slider(page, "IoU").fill("0.75")
    expect(explanation(page)).to_contain_text("Correct: this box takes bed")
    expect_totals(page, (124, 370, 562))
    slider(page, "IoU").fill("0.5")
    slider(page, "Confidence").fill("0.5")
    expect_totals(page, (133, 52, 553))


def test_scores_outside_zero_to_one_and_no_photo(page, tmp_path):
    (tmp_path / "gt.txt").write_text("cat 0 0 10 10\ncat 20 0 30 10\n")
    (tmp_path / "pred.txt").write_text("cat 2.5 0 0 10 10\ncat -1.25 20 0 30 10\n")
    with serving("--gt", tmp_path / "gt.txt", "--pred", tmp_path / "pred.txt") as address:
        visit(page, address)
        expect_counts(page, (2, 0, 0))
        expect(page.get_by_text("No photo")).to_be_visible()
        slider(page, "Confidence").fill("-1.24")
        expect_counts(page, (1, 0, 1))
        page.mouse.click(*thumb_at(page, "Confidence", 2.5))
        expect(slider(page, "Confidence")).to_have_value("2.5")
        expect_counts(page, (1, 0, 1))


def test_the_keys_outlive_a_render_that_a_newer_one_overtook(page, samples):
    # The components' scripts load only when the test says so, by which time two renders are waiting for them.
    page.add_init_script(
        """const Plain = Blob;
        window.loaded = new Promise((resolve) => (window.load = resolve));
        window.Blob = class extends Plain {
          constructor(parts, options) {
            super(options?.type === "text/javascript" ? ["await window.loaded;", ...parts] : parts, options);
          }
        };"""
    )
    page.goto(samples + "/?image=horse.jpg")
    choose(page, "Order", "Worst first")
    page.evaluate("window.load()")
    expect(page.locator(".position")).to_have_text("1 / 12")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".position")).to_have_text("2 / 12")
