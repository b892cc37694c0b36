"""The Explore page. Every count is held to what `boxlens.evaluate` gives."""

import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

import boxlens
from boxlens.io.writers.registry import WRITERS
from tests.browser.driver import serving, settle, slider, thumb_at, upload
from tests.browser.reading import cards, chip, choose, expect_totals, explanation, selection, visit
from tests.support import SAMPLES

FILES = SAMPLES / "labels.json", SAMPLES / "detr-first-layer.csv"
DATA = boxlens.load(*FILES)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    flags = "--images", SAMPLES / "photos", "--data-dir", tmp_path_factory.mktemp("reviews")
    with serving("--gt", FILES[0], "--pred", FILES[1], *flags) as address:
        yield address


def value(page, facet, title):
    return page.get_by_role("group", name=facet, exact=True).get_by_role("button", name=re.compile(rf"^\W*{title} "))


def missed(iou=0.5, **settings):
    return boxlens.evaluate(DATA, iou, 0.5, **settings).trace().query("verdict == 'fn'")


def expect_selected(page, rows):
    expect(selection(page)).to_have_text(re.compile(rf"^{len(rows)} box(es)? on {rows.image.nunique()} image"))


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_bytes()


def test_filters_narrow_the_grid_the_sliders_are_live_and_a_link_keeps_it_all(page, server):
    visit(page, server + "/explore?conf=0.5")
    value(page, "Verdict", "Missed").click()
    expect_selected(page, missed())
    expect(cards(page).first.locator("span")).to_have_text(f"{missed().image.value_counts().max()} missed")
    expect(value(page, "Class", "person").locator(".count")).to_have_text(str((missed().label == "person").sum()))
    settle(page)

    page.mouse.move(*thumb_at(page, "IoU", 0.5))
    page.mouse.down()
    page.mouse.move(*thumb_at(page, "IoU", 0.85), steps=4)
    iou = float(slider(page, "IoU").input_value())
    assert len(missed(iou)) > len(missed())
    expect_selected(page, missed(iou))
    expect(cards(page).first.locator("span")).to_have_text(f"{missed(iou).image.value_counts().max()} missed")
    expect_totals(page, boxlens.evaluate(DATA, iou, 0.5).counts)
    assert "iou=0.5&" in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"iou={iou}&"))

    value(page, "Size", "large").click()
    expect(chip(page, "size = large")).to_be_visible()
    value(page, "Class", "person").click()
    wanted = missed(iou, where=["size=large", "class=person"])
    expect_selected(page, wanted)
    expect_totals(page, boxlens.evaluate(DATA, iou, 0.5, where=["size=large", "class=person"]).counts)
    settle(page)
    page.reload()
    expect_selected(page, wanted)
    page.get_by_role("button", name="Clear", exact=True).click()
    expect_totals(page, boxlens.evaluate(DATA, iou, 0.5).counts)


def test_sorted_crops_lead_to_inspect_whose_arrows_follow_them_and_back_returns(page, server):
    wrong = boxlens.evaluate(DATA, 0.5, 0.5).trace().query("verdict == 'fp'").sort_values("score")
    visit(page, server + "/explore?conf=0.5&verdict=fp")
    page.get_by_role("radio", name="Crops", exact=True).click()
    choose(page, "Order", "Lowest score first")
    expect(cards(page).first).to_have_attribute("title", re.compile(f"{wrong.image.iloc[0]} · {wrong.id.iloc[0]}\n"))
    address = page.url
    cards(page).first.click()
    expect(explanation(page)).to_contain_text(wrong.sentence.iloc[0])
    for image in wrong.image.unique()[1:3]:
        settle(page)
        page.get_by_role("button", name="Next image").click()
        expect(page).to_have_url(re.compile(f"image={image}"))
    for _ in range(3):
        settle(page)
        page.go_back()
    expect(page).to_have_url(address)
    expect_selected(page, wrong)
    expect(cards(page).first).to_be_focused()


def test_a_selection_is_downloaded_and_sent_to_review(page, server):
    wanted = missed(where="class=person")
    visit(page, server + "/explore?conf=0.5&verdict=fn&class=person")
    page.get_by_role("button", name="Download").click()
    assert sorted(downloaded(page, "The list of").decode().split()) == sorted(wanted.image.unique())
    page.get_by_text("Only the labels of the chosen boxes").click()
    button = f"Download {len(wanted)} labels"
    written = json.loads(downloaded(page, button))
    assert sorted(each["bbox"][0] for each in written["annotations"]) == sorted(wanted.x1)
    expect(page.get_by_role("radiogroup", name="Format").get_by_role("radio")).to_have_count(len(WRITERS))
    page.get_by_role("radio", name="VOC").click()
    settle(page)
    archive = zipfile.ZipFile(io.BytesIO(downloaded(page, button)))
    assert sum(archive.read(name).count(b"<object>") for name in archive.namelist()) == len(wanted)
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Send to Review").click()
    page.get_by_role("button", name=f"Send {len(wanted)} boxes").click()
    expect(page.get_by_role("combobox", name="Suspects")).to_have_value(f"From Explore ({len(wanted)})")
    expect(page).to_have_url(re.compile("suspect="))
    assert re.search(r"suspect=([^&]+)", page.url)[1].replace("%3A", ":") in set(wanted.image + ":" + wanted.id)


def test_fields_come_from_a_dropped_table_and_from_the_photos(page, server, tmp_path):
    (table := tmp_path / "scenes.csv").write_text("image,place\nhorse.jpg,outside\ncow.jpg,outside\nlost.jpg,inside\n")
    visit(page, server + "/data?conf=0.5")
    upload(page, table)
    page.get_by_role("button", name="Add to the open data").click()
    expect(page.get_by_text('has 1 row that fits no image: "lost.jpg"')).to_be_visible()
    expect(page.get_by_text(f"has no row for {len(DATA.images) - 2} images")).to_be_visible()
    page.get_by_role("link", name="Explore").click()
    page.locator("summary", has_text="Place").click()
    expect(value(page, "Place", r"\(missing\)")).to_be_visible()
    value(page, "Place", "outside").click()
    expect(selection(page)).to_contain_text("on 2 images")
    expect(cards(page)).to_have_count(2)
    chip(page, "place = outside").click()

    expect(page.locator("summary", has_text="Brightness")).to_have_count(0)
    page.get_by_role("button", name="More filters").click()
    page.get_by_role("button", name="Add brightness and blur").click()
    expect(page.locator("summary", has_text="Blur")).to_be_attached()
    condition = page.get_by_role("textbox", name="Apply a condition")
    condition.fill("brightness<0.4")
    condition.press("Enter")
    dark = boxlens.evaluate(boxlens.load(*FILES, SAMPLES / "photos"), conf=0.5, where="brightness<0.4").counts
    assert 0 < dark.tp < boxlens.evaluate(DATA, conf=0.5).counts.tp
    expect_totals(page, dark)


@pytest.mark.slow
def test_of_100000_images_without_photos_only_those_in_view_are_loaded(page, tmp_path):
    rows = [f"{number:06}.jpg,cat,10,10,50,{40 + number % 50}" for number in range(100_000)]
    (tmp_path / "gt.csv").write_text("\n".join(["image,label,x1,y1,x2,y2", *rows]))
    (tmp_path / "pred.csv").write_text("\n".join(["image,label,x1,y1,x2,y2,score", *(f"{row},0.9" for row in rows)]))
    asked = []
    page.on("request", lambda request: asked.extend(map(int, re.findall(r"&count=(\d+)", request.url))))
    with serving("--gt", tmp_path / "gt.csv", "--pred", tmp_path / "pred.csv") as address:
        visit(page, address + "/explore?sort=name")
        expect(selection(page)).to_have_text("100,000 boxes on 100,000 images")
        expect(cards(page).first.locator("img")).not_to_have_js_property("naturalWidth", 0)
        page.locator(".grid").evaluate("grid => grid.scrollTop = (grid.scrollHeight - grid.clientHeight) / 2")
        expect(page.get_by_role("button", name="050000.jpg")).to_be_in_viewport()
        page.get_by_role("button", name="050000.jpg").press("End")
        expect(page.get_by_role("button", name="099999.jpg")).to_be_in_viewport(ratio=0.9)
        page.reload()
        expect(page.get_by_role("button", name="099999.jpg")).to_be_in_viewport()
        assert page.locator(".cell").count() < 60
        assert sum(asked) < 300
