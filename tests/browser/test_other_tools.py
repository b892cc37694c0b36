"""From the figure that another tool printed to its boxes, and back."""

from playwright.sync_api import expect

from tests.browser.driver import settle
from tests.browser.reading import selection, visit


def test_a_typed_figure_leads_to_its_tool_its_boxes_and_its_protocol(page, indoor):
    visit(page, f"{indoor}/metrics")
    page.get_by_role("tab", name="Why do my numbers differ?").click()
    typed = page.get_by_role("textbox", name="The figure that another tool printed")
    typed.fill("48.5")
    typed.press("Enter")
    answer = page.get_by_text("0.485 is the mAP50 of Ultralytics up to 8.4.36.")
    expect(answer).to_be_visible()
    settle(page)

    page.get_by_role("button", name="378 boxes").first.click()
    expect(selection(page)).to_contain_text("378 boxes")
    page.go_back()
    expect(answer).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Use that protocol on every page").click()
    expect(page.get_by_role("button", name="mAP50-95 0.239").first).to_be_visible()
