"""From a model and photos to its boxes, in the app. The models find a red rectangle twice, at IoU 0.8."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driver import owner_address, served, settle, slider, upload
from tests.browser.reading import cards, chip, expect_counts, open_tab, visit
from tests.features.models.graphs import RED, ULTRALYTICS, write_model, write_photo


@pytest.fixture
def files(tmp_path):
    return [write_model(tmp_path / "m.onnx"), *(write_photo(tmp_path / f"photos/{name}.png") for name in "ab")]


def totals(page):
    return page.get_by_role("status", name="Totals")


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def visit_as_owner(page, server, path=""):
    page.goto(owner_address(server))
    if path:
        go(page, path)


def test_a_dropped_model_shows_a_duplicate_as_nms_is_loosened_and_labels_then_judge_it(page, files, tmp_path):
    with served() as (_, server):
        visit_as_owner(page, server, "Data")
        upload(page, *files)
        page.get_by_role("button", name="Run m.onnx on 2 photos").click()
        page.get_by_text("What the model saw").click()
        expect(page.get_by_alt_text("What the model saw of a.png")).to_be_visible()

        page.get_by_role("button", name="Find duplicates").click()
        after = page.get_by_role("status", name="Counts after")
        expect(page.get_by_role("status", name="Counts before")).to_have_text("2 boxes")
        expect(after).to_have_text("1 box")
        expect(slider(page, "Suppression")).to_have_value("0.7")
        slider(page, "Suppression").fill("0.85")
        expect(after).to_have_text("2 boxes")
        page.get_by_role("button", name="Apply to every page").click()
        expect(chip(page, "NMS at 0.85")).to_be_visible()
        open_tab(page, "Found twice")
        expect(cards(page).first).to_contain_text(re.compile("2 boxes on red thing.*winner.*duplicate"))

        rows = "".join(f"{name}.png,red thing,{','.join(map(str, RED))}\n" for name in "ab")
        (tmp_path / "labels.csv").write_text(f"image,label,x1,y1,x2,y2\n{rows}")
        go(page, "Data")
        upload(page, tmp_path / "labels.csv")
        page.get_by_role("button", name="Use as the labels of the open data").click()
        page.get_by_role("button", name="Inspect the boxes").click()
        expect_counts(page, (1, 0, 0))
        chip(page, "NMS").click()
        expect_counts(page, (1, 1, 0))


def test_two_models_at_launch_are_two_runs_with_live_confidence(new_page, files, tmp_path):
    other = write_model(tmp_path / "new/m.onnx", metadata=ULTRALYTICS | {"names": ["a", "b", "brick"]})
    with served("--model", files[0], "--model", other, "--images", tmp_path / "photos") as (address, _):
        visit(page := new_page(), address)
        expect(totals(page).locator("[data-count=kept]").first).to_have_text("2")
        expect(page.get_by_role("button", name="red thing: 1, score 0.90")).to_be_visible()
        slider(page, "Confidence").fill("0.05")
        expect(totals(page).locator("[data-count=kept]").first).to_have_text("4")
        expect(page).to_have_url(re.compile("conf=0.05"))
        go(page, "Compare")
        expect(page.get_by_role("button", name="Another class")).to_contain_text("4")
        page.get_by_role("button", name="Another class").click()
        expect(cards(page)).to_have_count(4)
        with page.expect_download() as download:
            page.keyboard.press("Escape")
            page.get_by_role("button", name="Report").click()
        report = download.value.path().read_text("utf-8")
        assert "boxlens predict --model new/m.onnx" in report
        assert str(tmp_path) not in report


def test_a_long_run_shows_its_first_pictures_and_only_the_owner_can_stop_it(new_page, files, tmp_path):
    (tmp_path / "photos/aa.jpg").write_bytes(b"broken")
    for number in range(20_000):
        (tmp_path / f"photos/more{number}.png").hardlink_to(files[1])
    with served("--model", files[0], "--images", tmp_path / "photos") as (address, server):
        owner, visitor = new_page(), new_page()
        visit_as_owner(owner, server)
        visitor.goto(address)
        for page in (owner, visitor):
            expect(page.get_by_text("of 20,003 photos")).to_be_visible()
            expect(page.get_by_alt_text("What the model saw of a.png")).to_be_visible()
            expect(page.get_by_text("aa.jpg: is damaged")).to_be_visible()
        expect(visitor.get_by_role("button", name="Stop")).to_have_count(0)
        owner.get_by_role("button", name="Stop, and open what is done").click()
        for page in (owner, visitor):
            expect(page.get_by_role("status", name="Counts")).to_contain_text("Predictions 1")
        owner.get_by_role("link", name="2 warnings").click()
        expect(owner.get_by_text("The run was stopped after")).to_be_visible()
        assert not workers_of(server)


def workers_of(server):
    return [each for each in psutil.Process(server.pid).children() if "models.worker" in " ".join(each.cmdline())]


def test_a_visitor_may_run_no_model(page, files):
    with served() as (address, _):
        visit(page, f"{address}/data")
        upload(page, *files)
        expect(page.get_by_text("only the person who started boxlens may run one")).to_be_visible()
        expect(page.get_by_role("button", name="Run m.onnx")).to_have_count(0)


def test_an_allowed_visitors_model_that_is_refused_leaves_the_app_as_it_was(page, files):
    write_model(files[0], lambda box: {"answer": box[None]}, {})
    with served("--allow-visitor-models") as (address, _):
        visit(page, f"{address}/data")
        upload(page, *files)
        page.get_by_role("button", name="Run m.onnx").click()
        expect(
            page.get_by_text(re.compile(r"Inputs: images, float \[1, 3, 320, 320\]. Outputs: answer"))
        ).to_be_visible()
        expect(page.get_by_role("list", name="Uploaded files")).to_contain_text("a.png")
        go(page, "Inspect")
        expect_counts(page, (4, 2, 1))
