"""Whole journeys across the pages. At each stop, the screen equals `boxlens eval` with the settings in the link."""

import re

from playwright.sync_api import expect

from tests.browser.driver import settle, slider
from tests.browser.reading import explanation, open_tab


def history_length(page):
    settle(page)
    return page.evaluate("history.length")


def test_back_forward_and_reload_return_to_each_place(page, samples):
    page.goto(samples + "/?iou=0.6&conf=0.05")
    expect(page).to_have_url(re.compile("image="))
    stops, start = [], history_length(page)

    def stop():
        settle(page)
        stops.append(page.url)
        assert history_length(page) == start + len(stops) - 1, stops

    stop()
    page.get_by_role("link", name="Metrics").click()
    expect(page.get_by_role("tab", name="Confusion")).to_be_visible()
    stop()
    open_tab(page, "Confusion")
    stop()
    page.get_by_role("button", name="Labelled (background), predicted person").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".card")).to_have_count(12)
    stop()
    dialog.get_by_role("button", name=re.compile("next", re.IGNORECASE)).click()
    expect(page).to_have_url(re.compile("gallery_page=2"))
    stop()
    titles, sentence = dialog.locator(".card b").all_text_contents(), dialog.locator(".card span").first.inner_text()
    dialog.locator(".card").first.click()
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
    expect(dialog.locator(".card b")).to_have_text(titles)
    page.reload()
    expect(dialog.locator(".card b")).to_have_text(titles)
    for address in stops[3::-1]:
        page.go_back()
        settle(page)
        expect(page).to_have_url(address)
        expect(dialog).to_have_count(int("gallery" in address))
    for address in stops[1:]:
        page.go_forward()
        settle(page)
        expect(page).to_have_url(address)
        expect(dialog).to_have_count(int("gallery" in address))
    assert history_length(page) == start + len(stops) - 1
