"""Whole journeys across the pages. At each stop, the screen equals `boxlens eval` with the settings in the link."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from boxlens.app.server.modules import module_url
from boxlens.app.widgets.streamlit_page import SELECTORS
from tests.browser.driver import serving, settle, slider, thumb_at, upload
from tests.browser.oracle import expect_as_eval, printed_by
from tests.browser.proxy import Proxy
from tests.browser.reading import cards, chip, choose, explanation, open_tab, visit
from tests.browser.test_toolbar import by_finger
from tests.support import SAMPLES


@pytest.fixture
def files(tmp_path):
    """A copy of the samples that a test may change."""
    shutil.copytree(SAMPLES / "photos", tmp_path / "photos")
    shutil.copy(SAMPLES / "labels.json", tmp_path)
    shutil.copy(SAMPLES / "detr-first-layer.csv", tmp_path / "run.csv")
    return tmp_path


SAMPLE_FLAGS = "--gt", SAMPLES / "labels.json", "--pred", SAMPLES / "detr-first-layer.csv"
# Streamlit closes its list of pages after a choice only in a browser that says it is a phone's.
PHONE = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"


def flags_of(folder, run="run.csv"):
    return "--gt", folder / "labels.json", "--pred", folder / run, "--images", folder / "photos"


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()
    expect(page).to_have_url(re.compile(rf"/{name.lower().removeprefix('inspect')}\?"))
    settle(page)


def raise_iou(page, to):
    slider(page, "IoU").press("ArrowRight")
    expect(page).to_have_url(re.compile(f"iou={to}&"))


def strip(page, text):
    return page.locator("[class*=st-key-banner-]", has_text=text)


def history_length(page):
    settle(page)
    return page.evaluate("history.length")


def test_back_forward_and_reload_return_to_each_place(page, samples):
    page.goto(samples + "/?iou=0.6&conf=0.05")
    expect(page).to_have_url(re.compile("image="))
    stops, start = [], history_length(page)

    def stop():
        expect_as_eval(page, SAMPLE_FLAGS)
        stops.append(page.url)
        assert history_length(page) == start + len(stops) - 1, stops

    stop()
    page.get_by_role("link", name="Metrics").click()
    expect(page.get_by_role("tab", name="Confusion")).to_be_visible()
    stop()
    open_tab(page, "Confusion")
    stop()
    page.get_by_role("button", name="Labelled (background), predicted person").click()
    expect(cards(page).first).to_be_visible()
    stop()
    gallery, top = page.url, cards(page).first.locator("b").inner_text()
    page.locator(".grid").evaluate("grid => grid.scrollTo(0, grid.scrollHeight)")
    expect(cards(page).filter(has_text=top)).to_have_count(0)
    settle(page)
    title, sentence = (cards(page).last.locator(part).inner_text() for part in ("b", "span"))
    last_card = cards(page).filter(has_text=sentence).filter(has_text=title).last
    last_card.click()
    expect(explanation(page)).to_contain_text(sentence)
    stop()
    for _ in range(5):
        slider(page, "IoU").press("ArrowRight")
        settle(page)
    expect(page).to_have_url(re.compile("iou=0.65"))
    stop()

    page.go_back()
    expect(slider(page, "IoU")).to_have_value("0.6")
    page.go_back()
    expect(page).to_have_url(gallery)
    expect(last_card).to_be_in_viewport()
    page.reload()
    expect(last_card).to_be_in_viewport()
    for move, addresses in ((page.go_back, stops[2::-1]), (page.go_forward, stops[1:])):
        for address in addresses:
            move()
            expect_as_eval(page, SAMPLE_FLAGS)
            expect(page).to_have_url(address)
            expect(page.get_by_role("table", name="Confusion matrix")).to_have_count(int("tab=Confusion" in address))
    assert history_length(page) == start + len(stops) - 1


def test_a_cut_a_stall_and_a_restart(page, files):
    flags, notice = flags_of(files), page.get_by_role("alert").filter(has_text="No connection")
    with Proxy() as proxy:
        with serving(*flags) as address:
            visit(page, proxy.point_at(address).address + "/?image=italy.jpg&iou=0.6&conf=0.3&box=G3")
            expect_as_eval(page, flags)
            with proxy.cut():
                expect(notice).to_be_visible()
                expect(page.get_by_test_id("stMainBlockContainer")).to_have_css("opacity", "0.45")
                slider(page, "IoU").press("ArrowRight")
            expect(page).to_have_url(re.compile("iou=0.61&"))
            expect_as_eval(page, flags)
            with proxy.stalled():
                expect(notice).to_be_visible()
            before, place = expect_as_eval(page, flags), page.url
        expect(notice).to_be_visible()
        shutil.copy(SAMPLES / "detr-final.csv", files / "run.csv")
        with serving(*flags) as address:
            proxy.point_at(address)
            assert expect_as_eval(page, flags) != before
            assert page.url == place
            expect(explanation(page)).to_contain_text("G3 · label")
            raise_iou(page, 0.62)
            go_to(page, "Metrics")
            expect_as_eval(page, flags)
            with proxy.cut():
                expect(notice).to_be_visible()
                page.go_back()
            expect(explanation(page)).to_contain_text("G3 · label")
            expect_as_eval(page, flags)


def test_uploads_that_a_restart_has_freed_are_said_to_be_gone(page, files):
    flags = "--gt", files / "labels.json", "--pred", files / "run.csv"
    with Proxy() as proxy:
        with serving() as address:
            visit(page, proxy.point_at(address).address + "/data")
            upload(page, *flags[1::2])
            expect(page).to_have_url(re.compile("data=own"))
            visit(page, proxy.address + "/?image=wine.jpg&iou=0.7&conf=0.4")
            before, place = expect_as_eval(page, flags), page.url
        with serving() as address:
            proxy.point_at(address)
            expect(strip(page, "not open any more")).to_contain_text("you now see the samples")
            page.get_by_role("link", name="Open them again").click()
            upload(page, *flags[1::2])
            expect(strip(page, "not open any more")).to_have_count(0)
            go_to(page, "Inspect")
            assert (expect_as_eval(page, flags), page.url) == (before, place)


def test_the_next_run_rewrites_the_predictions(new_page, files):
    page, other, flags = new_page(), new_page(), flags_of(files)
    changed, final = strip(page, "changed on disk"), (SAMPLES / "detr-final.csv").read_text()
    with serving(*flags, "--nms", "greedy_0.4567891") as address:
        visit(page, address + "/metrics?tab=Errors&iou=0.99&conf=0.3")
        visit(other, address + "/?image=wine.jpg&conf=0.3")
        expect_as_eval(page, flags)
        before, places = expect_as_eval(other, flags), (page.url, other.url)
        assert "iou=0.99&" in page.url
        assert "nms=greedy_0.4567891" in page.url

        (files / "run.csv").write_text(final[: final.index("\n", 500) + 20])
        expect(changed).to_contain_text("run.csv changed")
        changed.get_by_role("button", name="Reload").click()
        expect(page.get_by_role("alert")).to_contain_text("the earlier data is still open")

        (files / "run.csv").write_text(final[: final.index("\n", len(final) * 2 // 3) + 1])
        changed.get_by_role("button", name="Reload").click()
        expect(strip(page, "only partly written")).to_be_visible()

        (files / "run.csv").write_text(final)
        (files / "photos/cow.jpg").unlink()
        expect(changed).to_contain_text("The photos and the predictions have changed")
        for each in (page, other):
            strip(each, "changed on disk").get_by_role("button", name="Reload").click()
            expect(strip(each, "changed on disk")).to_have_count(0)
        expect(strip(page, "only partly written")).to_have_count(0)
        expect_as_eval(page, flags)
        assert expect_as_eval(other, flags) != before
        assert (page.url, other.url) == places

        go_to(other, "Data")
        upload(other, SAMPLES / "detr-first-layer.csv")
        other.get_by_role("button", name="Add to the open data").click()
        expect(other).to_have_url(re.compile("run=detr-first-layer.csv"))
        expect(other.get_by_text("Added to the open data")).to_be_visible()
        go_to(other, "Inspect")
        assert expect_as_eval(other, flags_of(files, SAMPLES / "detr-first-layer.csv")) == before


def test_every_page_by_touch_on_a_tablet(new_page, files):
    page, flags = new_page(viewport={"width": 1024, "height": 768}, has_touch=True), flags_of(files)
    shutil.copy(SAMPLES / "detr-final.csv", files)
    press, move, lift = by_finger(page)
    with serving(*flags, "--pred", files / "detr-final.csv") as address, Proxy() as proxy:
        visit(page, proxy.point_at(address).address + "/?conf=0.3&protocol=voc")
        stops = []
        for name, tab, iou in (
            ("Metrics", "Errors", 0.6),
            ("Duplicates", "What each threshold costs", 0.4),
            ("Review", "Decisions", 0.7),
            ("Inspect", None, 0.3),
        ):
            page.get_by_role("link", name=name).first.tap()
            expect(page).to_have_url(re.compile(rf"/{name.lower().removeprefix('inspect')}\?"))
            if tab:
                page.get_by_role("tab", name=tab).tap()
                expect(page).to_have_url(re.compile("tab="))
            before, start = history_length(page), float(slider(page, "IoU").input_value())
            press(*thumb_at(page, "IoU", start))
            for share in (0.25, 0.5, 0.75, 1):
                move(*thumb_at(page, "IoU", start + share * (iou - start)))
            lift()
            expect(page).not_to_have_url(re.compile(f"iou={start}&"))
            stops.append((expect_as_eval(page, flags), page.url, tab, page.evaluate("navigation.currentEntry.key")))
            assert history_length(page) == before + 1

        with proxy.cut():
            expect(page.get_by_role("alert").filter(has_text="No connection")).to_be_visible()
        for step, (totals, url, tab, entry) in enumerate(stops[-2::-1]):
            expect_as_eval(page, flags)
            page.evaluate("(key) => void navigation.traverseTo(key)", entry)
            if step == 1:
                expect(page).to_have_url(url)
                page.reload()
            expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
            assert (expect_as_eval(page, flags), page.url) == (totals, url)


def test_from_a_fault_to_its_cure_by_touch_on_a_phone(new_page, tmp_path):
    page = new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True, user_agent=PHONE)
    flags = "--gt", SAMPLES / "labels.json", "--pred", SAMPLES / "raw-candidates.csv"
    for name, setting in (("tight.csv", "0.3"), ("loose.csv", "0.8")):
        printed_by("nms", *flags, "--nms-iou", setting, "--out", tmp_path / name)
    verdict = page.get_by_role("alert").filter(has_text="at fault")

    def tap_page(name):
        page.locator(SELECTORS["PAGES_BUTTON"]).tap()
        page.get_by_role("link", name=name).first.tap()
        expect(page).to_have_url(re.compile(rf"/{name.lower()}\?"))

    with serving(*flags, "--pred", tmp_path / "tight.csv", "--pred", tmp_path / "loose.csv") as address:
        page.goto(address + "/?conf=0")
        expect(page).to_have_url(re.compile("image="))
        before = expect_as_eval(page, flags)
        tap_page("Duplicates")
        expect(page.get_by_role("tab", name="Who is at fault?")).to_be_in_viewport(ratio=1)
        page.get_by_role("tab", name="Who is at fault?").tap()
        expect(verdict).to_contain_text("The model is at fault")
        choose(page, "What the service returned", "loose.csv")
        expect(page).to_have_url(re.compile("served=loose.csv"))
        page.reload()
        expect(verdict).to_contain_text("a better setting removes 27 of the 28")
        page.get_by_role("button", name="Try this setting").tap()
        page.get_by_role("button", name="Apply to every page").tap()
        expect(page).to_have_url(re.compile("nms=greedy_0.35"))
        cured = expect_as_eval(page, flags)
        assert cured != before

        tap_page("Review")
        assert expect_as_eval(page, flags) == cured
        chip(page, "Greedy NMS").tap()
        expect(page).not_to_have_url(re.compile("nms="))
        assert expect_as_eval(page, flags) == before
        for place, totals in (("/review.*nms=", cured), ("/duplicates.*nms=", cured), ("try=", before)):
            page.go_back()
            expect(page).to_have_url(re.compile(place))
            assert expect_as_eval(page, flags) == totals
        page.go_back()
        expect(verdict).to_contain_text("a better setting removes 27 of the 28")


def test_a_question_that_waits_behind_pictures_is_no_lost_connection(page, samples):
    visit(page, samples)
    page.route("**/status/*", lambda _: None)
    was_lost = page.evaluate(
        """async (url) => {
          for (const end = Date.now() + 9000; Date.now() < end; ) {
            await (await fetch(url, { cache: 'no-store' })).text();
            await new Promise((done) => setTimeout(done, 300));
            if (document.querySelector('.connection-notice')) return true;
          }
          return false;
        }""",
        module_url("web/dom.js"),
    )
    assert not was_lost
    expect(page.get_by_role("alert").filter(has_text="No connection")).to_be_visible()
