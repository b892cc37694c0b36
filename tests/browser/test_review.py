import csv
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving, settle
from tests.browser.proxy import Proxy
from tests.browser.reading import choose, open_tab, visit
from tests.browser.test_data import text_file, upload
from tests.features.review.support import GT, PRED


@pytest.fixture
def flags(tmp_path):
    return "--gt", GT, "--pred", PRED, "--data-dir", tmp_path / "data"


def suspect(page):
    return page.get_by_role("region", name="Suspect")


def expect_progress(page, text):
    expect(page.get_by_role("status", name="Progress")).to_contain_text(text)


def review(page, address, name=None, only=None):
    visit(page, address + "/review")
    if name:
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
    if only:
        choose(page, "Suspects", only)
        expect(suspect(page)).to_contain_text(only)


def download(page, name="Download the labels"):
    open_tab(page, "Download")
    with page.expect_download() as event:
        page.get_by_role("button", name=name).click()
    return event.value.path().read_bytes()


def last_action(page):
    return page.get_by_role("status", name="Last action")


@contextmanager
def locked(folder, how="EXCLUSIVE"):
    with closing(sqlite3.connect(folder / "reviews.sqlite", 20, isolation_level=None)) as database:
        database.execute(f"BEGIN {how}")
        yield


def test_a_review_by_keyboard_ends_in_a_corrected_file(page, flags):
    source = GT.read_bytes()
    with serving(*flags) as address:
        review(page, address, "<b>me</b>")
        expect(suspect(page)).to_contain_text("1 / 5")
        # Without waiting: keys that come early take their turn.
        for key in "32zz1nn":
            page.keyboard.press(key)
        expect(suspect(page)).to_contain_text("4 / 5")
        expect_progress(page, "1 of 5 decided · 1 fix")
        for key in "1111":
            page.keyboard.press(key)
        expect(page.get_by_text("All 5 suspects here are decided")).to_be_visible()
        page.keyboard.press("n")
        expect(suspect(page)).to_contain_text("<b>me</b>:")
        after = json.loads(download(page))
        expect(page.get_by_text("1 edited box loses its mask")).to_be_visible()
        expect(page.get_by_text("favour that model")).to_be_visible()
        assert after["annotations"][:14] == json.loads(source)["annotations"][:14]
        assert [(each["id"], each["category_id"], each["bbox"][2]) for each in after["annotations"][14:]] == [
            (114, 7, 60),
            (115, 3, 60),
            (116, 3, 60),
            (119, 3, 60),
        ]
        assert download(page, "Change list").decode().count("<b>me</b>") == 5
        page.get_by_role("radio", name="YOLO").click()
        expect(page.get_by_text("Each row holds the points of a shape")).to_be_visible()
        assert zipfile.ZipFile(io.BytesIO(download(page))).read("labels/missing.txt").count(b"\n") == 3
    assert GT.read_bytes() == source


def test_a_decision_outlives_a_killed_server(page, flags):
    with serving(*flags) as address:
        review(page, address, "first", only="Wrong class")
        page.keyboard.press("1")
        expect(page.get_by_role("status", name="Last action")).to_contain_text("Saved")
    # Leaving the block kills the process, with no chance to tidy up.
    with serving(*flags) as address:
        review(page, address)
        expect_progress(page, "1 of 5 decided · 1 fix")
        assert json.loads(download(page))["annotations"][14]["category_id"] == 7


def test_answers_go_on_without_a_connection_and_a_colleague_gets_the_link_and_the_counts(new_page, flags, tmp_path):
    page, colleague = new_page(), new_page()
    with serving(*flags) as address, Proxy().point_at(address) as proxy:
        review(page, proxy.address, "first")
        page.keyboard.type("nn")
        expect(page).to_have_url(re.compile("suspect=class.jpg%3AG3"))
        visit(colleague, page.url.replace(proxy.address, address))
        expect(suspect(colleague)).to_contain_text("class.jpg")
        with proxy.cut():
            # With no pause: each key acts on what the one before has left on the screen.
            page.keyboard.type("kbowl\n13")
            expect(last_action(page)).to_contain_text("Not saved yet. The server does not answer.")
            expect_progress(page, "0 of 5 decided")
            with page.expect_event("dialog") as leaving:
                page.close(run_before_unload=True)
            leaving.value.accept()
        visit(page := page.context.new_page(), proxy.address + "/review?tab=Decisions")
        expect(page.get_by_role("tabpanel", name="Decisions")).to_contain_text("changed “cat” to “bowl”")
        expect_progress(colleague, "2 of 5 decided · 1 fix")
    with closing(sqlite3.connect(tmp_path / "data/reviews.sqlite")) as database:
        assert database.execute("SELECT verdict FROM decisions").fetchall() == [("label_wrong",), ("unsure",)]


def test_dragging_a_corner_choosing_a_class_and_adding_a_box(page, flags):
    with serving(*flags) as address:
        review(page, address, only="Loose box")
        left, top, scale = page.locator(".queue").evaluate(
            """({ queue: { stage } }) => {
              const { x, y } = stage.canvas.getBoundingClientRect();
              return [x + stage.left, y + stage.top, stage.scale];
            }"""
        )
        page.mouse.move(left + 150 * scale, top + 90 * scale)
        page.mouse.down()
        page.mouse.move(left + 170 * scale, top + 80 * scale, steps=3)
        page.mouse.up()
        page.get_by_label("Class of the label").select_option("dog")
        page.keyboard.press("n")
        expect(page.get_by_role("status", name="Last action")).to_contain_text("not saved")
        page.keyboard.press("1")
        expect_progress(page, "1 fix")
        for key in "na1":
            page.keyboard.press(key)
        expect_progress(page, "2 fixes")
        boxes = json.loads(download(page))["annotations"]
        assert (boxes[15]["bbox"], boxes[15]["category_id"]) == ([120, 40, 50, 40], 7)
        assert (len(boxes), boxes[-1]["image_id"]) == (20, 14)


def test_two_reviewers_at_once_see_their_conflict_and_settle_it(new_page, flags):
    with serving(*flags) as address:
        first, second = new_page(), new_page()
        for page, name in ((first, "first"), (second, "second")):
            review(page, address, name, only="Labelled twice")
        first.keyboard.press("1")
        expect_progress(first, "1 fix")
        second.keyboard.press("2")
        expect(suspect(second)).to_contain_text(re.compile("Conflict.*first: deleted.*second: kept"))
        # The same key again is no way to overrule a colleague.
        second.keyboard.press("2")
        expect(second.get_by_role("button", name="1 conflict between reviewers")).to_be_visible()
        second.get_by_role("button", name="1 conflict between reviewers").click()
        assert len(json.loads(download(first))["annotations"]) == 19
        expect(first.get_by_text("Reviewers disagree on 1 suspect")).to_be_visible()
        suspect(second).get_by_role("button", name="Keep this").first.click()
        expect_progress(second, "1 fix")


def test_labels_alone_are_checked_by_eye_and_given_a_new_class(page, tmp_path):
    with serving("--data-dir", tmp_path) as address:
        visit(page, address + "/data")
        upload(page, text_file("labels.csv", "image,label,x1,y1,x2,y2\na.jpg,cat,0,0,50,50\na.jpg,cat,60,0,99,50\n"))
        page.get_by_role("button", name="Open without predictions").click()
        settle(page)
        page.get_by_role("link", name="Review").first.click()
        page.get_by_role("button", name="Check every label by eye").click()
        expect(suspect(page)).to_contain_text("1 / 2")
        page.get_by_label("Class of the label").select_option(label="New class…")
        page.keyboard.type("1 lynx")
        page.keyboard.press("Enter")
        page.get_by_role("tab", name="Download").click()
        expect(page.get_by_role("status", name="Last action")).to_contain_text("Your change is not saved")
        for key in "12":
            page.keyboard.press(key)
        expect_progress(page, "2 of 2 decided · 1 fix")
        assert [row["class"] for row in csv.DictReader(download(page).decode("utf-8-sig").splitlines())] == [
            "1 lynx",
            "cat",
        ]
        page.get_by_role("link", name="Metrics").click()
        expect(page.get_by_text("Without the 1 fix")).to_be_visible()


def test_the_samples_are_private_and_a_box_comes_from_inspect(new_page, samples):
    page, other = new_page(), new_page()
    visit(page, samples + "/?image=horse.jpg&box=G1")
    page.keyboard.press("r")
    expect(suspect(page)).to_contain_text("horse.jpg")
    page.keyboard.press("d")
    expect_progress(page, "1 fix")
    page.reload()
    expect_progress(page, "1 fix")
    review(other, samples)
    expect_progress(other, "0 fixes")


def test_two_uploaded_sets_of_labels_are_compared_swapped_and_survive_a_reload(new_page, samples):
    page, header = new_page(), "image,label,x1,y1,x2,y2\n"
    files = (
        text_file("labels-a.csv", header + "a.jpg,cat,0,0,50,50\na.jpg,cat,60,0,99,50\n"),
        text_file("labels-b.csv", header + "a.jpg,cat,0,0,50,51\na.jpg,dog,60,0,99,50\n"),
    )

    def open_both(page):
        visit(page, samples + "/data")
        upload(page, *files)
        page.get_by_role("button", name="Compare these two sets").click()
        expect(page.get_by_text("Other labels: 2 boxes")).to_be_visible()
        settle(page)
        page.get_by_role("link", name="Review").click()

    open_both(page)
    expect(suspect(page)).to_contain_text("Labelled “cat” (G2), but labels-b.csv says “dog”")
    page.keyboard.press("1")
    expect_progress(page, "1 fix")
    for tab in ("Decisions", "Download", "Agreement"):
        open_tab(page, tab)
        assert not re.search(
            r"(?i)confidence|\bm?AP\b|score|model", page.get_by_role("tabpanel", name=tab).inner_text()
        )
    expect(page.get_by_role("button", name="Agreement 0.500")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Agreement 0.500")).to_be_visible()
    page.get_by_role("button", name="Swap the sets").click()
    expect(suspect(page)).to_contain_text("Labelled “dog” (G2), but labels-a.csv says “cat”")
    expect_progress(page, "0 fixes")

    open_both(tomorrow := new_page())
    expect_progress(tomorrow, "1 of 1 decided")


@pytest.mark.parametrize("how", ["EXCLUSIVE", "IMMEDIATE"])
def test_under_a_lock_an_answer_is_not_saved_and_then_saved_once_by_itself(page, flags, tmp_path, how):
    with serving(*flags) as address:
        review(page, address, "first")
        with locked(tmp_path / "data", how):
            page.keyboard.press("1")
            expect(last_action(page)).to_contain_text("Not saved")
            open_tab(page, "Download")
            expect(page.get_by_role("alert").filter(has_text="Not saved yet")).to_be_visible()
            expect(page.get_by_text("--data-dir")).to_have_count(0)
            open_tab(page, "Queue")
            expect_progress(page, "0 of 5 decided")
        expect(last_action(page)).to_contain_text("Saved:")
        expect(suspect(page)).to_contain_text("2 / 5")
        expect_progress(page, "1 of 5 decided")
        with locked(tmp_path / "data", how):
            page.keyboard.press("z")
            expect(last_action(page)).to_contain_text("Not saved")
        expect(last_action(page)).to_contain_text("Undone:")
        expect_progress(page, "0 of 5 decided")
    with closing(sqlite3.connect(tmp_path / "data/reviews.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM decisions").fetchone() == (1,)


def test_a_suspect_with_an_unsaved_answer_is_not_asked_again(page, flags, tmp_path):
    with serving(*flags) as address:
        review(page, address, "first")
        expect(page).to_have_url(re.compile("suspect="))
        at_first = page.url
        with locked(tmp_path / "data", "IMMEDIATE"):
            page.keyboard.press("1")
            expect(last_action(page)).to_contain_text("Not saved")
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(at_first + "&reopened")
            expect(suspect(page)).to_contain_text("2 / 5")
        expect_progress(page, "1 of 5 decided")


def test_a_review_that_is_opened_under_a_lock_says_so_and_opens_by_itself(page, flags, tmp_path):
    with serving(*flags) as address:
        with locked(tmp_path / "data"):
            page.goto(address + "/review")
            expect(page.get_by_text("The review opens as soon as")).to_be_visible()
            expect(page.get_by_text("--data-dir")).to_have_count(0)
        expect(suspect(page)).to_contain_text("1 / 5")
        expect(page.get_by_text("has locked")).to_have_count(0)


def test_a_namesake_in_another_browser_cannot_undo(new_page, flags):
    with serving(*flags) as address:
        first, second = new_page(), new_page()
        review(first, address, "same")
        first.keyboard.press("1")
        expect(first.get_by_role("button", name="Undo")).to_be_enabled()
        review(second, address, "same")
        expect_progress(second, "1 of 5 decided")
        expect(second.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_source_that_is_edited_keeps_its_edits_and_the_fixes_and_a_changed_label_is_listed(page, tmp_path):
    source = tmp_path / "labels.json"
    source.write_bytes(GT.read_bytes())
    flags = "--gt", source, "--pred", PRED, "--data-dir", tmp_path / "data"
    with serving(*flags) as address:
        review(page, address)
        expect(suspect(page)).to_contain_text("1 / 5")
        for key in "11111":
            page.keyboard.press(key)
        expect_progress(page, "5 fixes")
        open_tab(page, "Download")
        expect(page.get_by_role("button", name="Download the labels")).to_be_visible()
        # While the tab is open.
        edited = GT.read_text().replace('"category_id": 3', '"category_id": 7', 1).replace("[122, 41", "[123, 41")
        source.write_text(edited)
        boxes = {each["id"]: each for each in json.loads(download(page))["annotations"]}
        assert (boxes[100]["category_id"], boxes[114]["category_id"], boxes[117]["bbox"][0]) == (7, 7, 123)
        expect(page.get_by_text("The source has changed since it was opened")).to_be_visible()
        expect(page.get_by_text("twice.jpg: deleted “cat”")).to_be_visible()
        assert download(page, "Change list").decode().count("label changed") == 1
    with serving(*flags) as address:
        review(page, address)
        expect_progress(page, "4 fixes")
        page.get_by_role("button", name="1 decision not applied").click()
        expect(page.get_by_role("tabpanel", name="Decisions")).to_contain_text("twice.jpg: deleted “cat”")


def test_the_overview_is_large_and_shows_only_while_the_photo_is_zoomed(page, indoor):
    review(page, indoor)
    overview = page.get_by_role("img", name="Where in the photo this is")
    expect(overview).to_be_in_viewport(ratio=1)
    assert overview.bounding_box()["width"] >= 200
    page.keyboard.press("0")
    expect(overview).to_be_hidden()
