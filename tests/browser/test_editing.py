"""Inspect's edit mode."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving, settle
from tests.browser.proxy import Proxy
from tests.browser.reading import expect_counts, expect_totals, visit
from tests.browser.test_review import download, last_action
from tests.io.support import photo, write

PREDICTIONS = """image,label,score,x1,y1,x2,y2
a.jpg,cat,0.9,22,20,82,80
a.jpg,dog,0.8,300,200,380,280
b.jpg,dog,0.7,200,100,300,200
"""
PHOTOS = {f"images/{name}": photo(400, 300) for name in ("a.jpg", "b.jpg")}
LABELS = {
    "images": [{"id": i, "file_name": name, "width": 400, "height": 300} for i, name in ((1, "a.jpg"), (2, "b.jpg"))],
    "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
    "annotations": [
        {"id": 10 + i, "image_id": 1, "category_id": 1, "bbox": [x, y, 60, 60], "iscrowd": 0, "note": "stays"}
        | ({"attributes": {"rotation": 20.0}} if i == 5 else {})
        for i, (x, y) in enumerate([(20, 20), (120, 20), (220, 20), (320, 20), (20, 120), (120, 120), (220, 120)])
    ],
}


def on_screen(page, point):
    return page.locator(".edit-mode").evaluate(
        """({ editor: { stage } }, [x, y]) => {
          const place = stage.canvas.getBoundingClientRect();
          return [place.x + stage.left + x * stage.scale, place.y + stage.top + y * stage.scale];
        }""",
        point,
    )


def click(page, *point):
    page.mouse.click(*on_screen(page, point))


def drag(page, start, stop):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, stop), steps=3)
    page.mouse.up()


def selected(page):
    return page.get_by_role("region", name="Selected box")


def edit(page, address):
    page.goto(address)
    page.get_by_role("button", name="Edit").click(timeout=90_000)
    expect(selected(page)).to_contain_text("Nothing is selected")
    settle(page)


def test_each_kind_of_edit_outlives_a_cut_connection_and_a_killed_server(page, tmp_path):
    write(tmp_path, {"gt.json": json.dumps(LABELS), "run.csv": PREDICTIONS} | PHOTOS)
    flags = "--gt", tmp_path / "gt.json", "--pred", tmp_path / "run.csv", "--images", tmp_path / "images"
    flags += "--data-dir", tmp_path / "data"
    with Proxy() as proxy:
        with serving(*flags) as address:
            edit(page, proxy.point_at(address).address)
            page.get_by_label("Your name").fill("first")
            expect(page.get_by_label("Class of the label").locator(":checked")).to_have_text("Change the class")
            click(page, 340, 240)
            page.keyboard.press("1")
            expect(last_action(page)).to_contain_text("Saved: added “dog”")
            expect_counts(page, (2, 0, 6))
            expect_totals(page, (2, 1, 6))
            expect(page).to_have_url(re.compile("labels=corrected"))
            click(page, 150, 50)
            drag(page, (150, 50), (160, 60))
            expect(last_action(page)).to_contain_text("Saved: moved")
            settle(page)
            with proxy.cut():
                click(page, 250, 50)
                drag(page, (280, 80), (290, 100))
                click(page, 350, 50)
                page.keyboard.type("kbowl\n")
                expect(selected(page)).to_contain_text("G4 “bowl”")
                click(page, 50, 150)
                page.keyboard.type("g")
                click(page, 150, 150)
                page.keyboard.type("ttttt")
                click(page, 250, 150)
                page.keyboard.type("dzy")
                click(page, 50, 50)
                page.keyboard.type("dzn")
                # This image has no label.
                drag(page, (20, 30), (70, 90))
                page.keyboard.type("kdog\n")
                expect(last_action(page)).to_contain_text("Not saved yet. The server does not answer.")
                proxy.point_at(None)
        with serving(*flags) as address:
            proxy.point_at(address)
            expect(last_action(page)).to_contain_text("Saved:", timeout=90_000)
            expect_counts(page, (0, 1, 1))
            settle(page)
            page.get_by_role("button", name="Download the labels").click()
            after = json.loads(download(page))
            changes = list(csv.DictReader(download(page, "Change list").decode("utf-8-sig").splitlines()))

    names = {each["id"]: each["name"] for each in after["categories"]}
    assert [(e["image_id"], names[e["category_id"]], e["bbox"], e["iscrowd"]) for e in after["annotations"]] == [
        (1, "cat", [20, 20, 60, 60], 0),
        (1, "cat", [130, 30, 60, 60], 0),
        (1, "cat", [220, 20, 70, 80], 0),
        (1, "bowl", [320, 20, 60, 60], 0),
        (1, "cat", [20, 120, 60, 60], 1),
        (1, "cat", pytest.approx([120, 120, 60, 60], abs=0.01), 0),
        (1, "dog", [300, 200, 80, 80], 0),
        (2, "dog", [20, 30, 50, 60], 0),
    ]
    assert after["annotations"][0] == LABELS["annotations"][0]
    assert after["annotations"][5]["attributes"]["rotation"] == pytest.approx(30, abs=0.01)
    assert [(each["id"], each["note"]) for each in after["annotations"][:6]] == [(10 + i, "stays") for i in range(6)]
    assert [(each["status"], each["reviewer"]) for each in changes] == [("applied", "first")] * 8
    assert json.loads((tmp_path / "gt.json").read_text()) == LABELS


def test_labels_are_made_from_a_models_boxes_while_a_colleague_looks_on(new_page, tmp_path):
    write(tmp_path, {"run.csv": PREDICTIONS} | PHOTOS)
    page, colleague = new_page(), new_page()
    with serving("--pred", tmp_path / "run.csv", "--images", tmp_path / "images", "--data-dir", tmp_path) as address:
        for each in (colleague, page):
            edit(each, address)
        # Nothing says which class the first box has, so it waits for one.
        drag(page, (150, 150), (200, 220))
        page.keyboard.press("n")
        expect(last_action(page)).to_contain_text("Your change is not saved")
        page.get_by_label("Class of the label").select_option("dog")
        page.keyboard.type("m")
        expect_counts(colleague, (2, 0, 1))
        expect(page.get_by_role("status", name="Totals")).to_contain_text("Labelled 1 image")
        # A correct prediction takes the place of its label, and makes no second one.
        click(page, 50, 50)
        drag(page, (50, 50), (54, 50))
        page.keyboard.type("ss")
        expect(selected(page)).to_contain_text("Prediction P1")
        page.keyboard.type("1nmz")
        expect(last_action(page)).to_contain_text("Undone: added “dog”")
        visit(page, address + "/review?tab=Download")
        expect(page.get_by_text("Open Images")).to_be_in_viewport(ratio=1)
        expect(page.get_by_text("no labels", exact=True)).to_have_count(0)
        after = json.loads(download(page))
    assert sorted(each["bbox"] for each in after["annotations"]) == [
        [22, 20, 60, 60],
        [150, 150, 50, 70],
        [300, 200, 80, 80],
    ]
