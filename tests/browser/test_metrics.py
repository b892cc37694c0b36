import re

from playwright.sync_api import expect

import boxlens
from boxlens.io.workspace import samples
from tests.browser.driver import settle, slider
from tests.browser.reading import (
    cards,
    chip,
    choose,
    click_in_chart,
    expect_totals,
    explanation,
    open_tab,
    selection,
    visit,
)

DATA = next(iter(samples().runs.values())).data


def click_cell(page, row, x):
    grid = page.locator("[data-testid=stDataFrame]:visible").first
    place = grid.bounding_box()
    page.mouse.click(place["x"] + x, place["y"] + 35 * (row + 1.5))


def figure(page):
    return page.locator(".filters .figure")


def test_from_a_confusion_cell_to_the_box(page, samples):
    visit(page, samples + "/metrics")
    open_tab(page, "Confusion")
    matrix = page.get_by_role("table", name="Confusion matrix")
    expect(matrix.get_by_role("rowheader").last).to_have_text("(background)")
    matrix.get_by_role("button", name="Labelled grapefruit, predicted orange").click()
    expect(figure(page)).to_have_text("Labelled grapefruit, predicted orange")
    card = cards(page).first
    expect(card.locator("img")).to_have_js_property("naturalWidth", 400)
    box, sentence = re.search(r"P\d+", card.locator("b").inner_text())[0], card.locator("span").inner_text()
    card.click()
    expect(explanation(page)).to_contain_text(sentence)
    expect(page).to_have_url(re.compile(rf":\d+/\?image=citrus.jpg.*box={box}"))
    page.get_by_role("link", name="Metrics").click()
    expect(page.get_by_role("tab", name="Confusion")).to_have_attribute("aria-selected", "true")
    page.get_by_role("link", name="Explore").click()
    expect(figure(page)).to_have_text("Labelled grapefruit, predicted orange")


def test_a_total_opens_its_boxes_most_confident_first(page, samples):
    visit(page, samples + "/metrics")
    page.get_by_role("button", name="Wrong (FP)").click()
    expect(selection(page)).to_contain_text(f"{boxlens.evaluate(DATA, conf=0.7).counts.fp} boxes")
    expect(cards(page).nth(11)).to_be_attached()
    scores = [float(text.split()[-1]) for text in cards(page).locator("b").all_text_contents()]
    assert scores == sorted(scores, reverse=True)


def test_classes_bars_and_bins_open_their_boxes(page, samples):
    def expect_boxes(count):
        expect(selection(page)).to_have_text(re.compile(f"^{count} box"))
        settle(page)
        page.go_back()
        expect(page.get_by_role("tab", name="Errors")).to_be_visible()
        settle(page)

    trace, over_all_scores = (boxlens.evaluate(DATA, conf=conf).trace() for conf in (0.7, 0))
    visit(page, samples + "/metrics")
    click_cell(page, 0, 30)
    expect(figure(page)).to_have_text("Class person")
    counts = boxlens.evaluate(DATA, conf=0.7, classes="person").counts
    expect_boxes(counts.fp + counts.fn)
    open_tab(page, "Errors")
    for _ in range(2):
        click_in_chart(page, "Errors by reason", 1, "Duplicate")
        expect_boxes((trace.reason == "duplicate").sum())
    click_in_chart(page, "AP gained", 0.01, "Unnoticed objects left out")
    expect(cards(page).first).to_contain_text("Missed")
    expect_boxes(r"\d+")
    open_tab(page, "Scores")
    click_in_chart(page, "Histogram of scores", 0.087, 10)
    expect(figure(page)).to_contain_text("Scoring 0.05 to 0.1")
    expect_boxes(len(over_all_scores.query("verdict == 'fp' and 0.05 <= score < 0.1")))


def test_thresholds_and_rule_are_shared_with_inspect(page, samples):
    visit(page, samples + "/metrics")
    slider(page, "IoU").press("ArrowRight")
    expect(page).to_have_url(re.compile("iou=0.51"))
    open_tab(page, "Working point")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Applied")).to_be_visible()
    conf = float(re.search(r"conf=([\d.]+)", page.url)[1])
    assert boxlens.evaluate(DATA, 0.51, conf).f1 == max(
        boxlens.evaluate(DATA, 0.51, score).f1 for score in DATA.pred.score
    )
    page.get_by_role("button", name="COCO").first.click()
    choose(page, "Matching rule", "optimal_count")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Inspect").click()
    expect_totals(page, boxlens.evaluate(DATA, 0.51, conf, rule="optimal_count").counts)
    expect(chip(page, "Rule: optimal_count")).to_be_visible()
    expect(page.get_by_text("COCO")).to_have_count(0)


def test_why_numbers_differ_opens_the_boxes_that_change(page, indoor):
    visit(page, indoor + "/metrics")
    open_tab(page, "Why do my numbers differ")
    click_cell(page, 1, 30)
    expect(figure(page)).to_have_text("Another verdict under VOC")
    expect(selection(page)).to_contain_text("2 boxes")
    expect(page.locator(".card").first).to_contain_text("Under VOC: Correct")


def test_a_point_of_a_long_curve_takes_a_click_though_it_has_no_dot(page, samples):
    visit(page, samples + "/metrics?tab=Curves&conf=0")
    plot = page.get_by_role("figure", name="Precision against recall by IoU").locator(".js-plotly-plot")
    expect(plot.locator(".subplot.xy")).to_be_attached()
    trace = plot.evaluate("plot => plot.data[0]")
    assert trace["marker"]["opacity"] == 0
    click_in_chart(page, "Precision against recall by IoU", trace["x"][10], trace["y"][10])
    expect(page).to_have_url(re.compile(r"conf=0\.9"))
    assert trace["customdata"][11] < float(re.search(r"conf=([\d.]+)", page.url)[1]) <= trace["customdata"][10]


def test_the_buttons_of_a_fields_row_slice_and_ignore_also_after_sorting(page, indoor):
    for column, text in ((660, "Where size = large"), (740, "size = large")):
        visit(page, indoor + "/metrics?tab=By+field")
        click_cell(page, -1, 40)
        settle(page)
        click_cell(page, 0, column)
        expect(chip(page, text)).to_be_visible()
    expect(page).to_have_url(re.compile(r"/metrics\?.*ignore=size%3Dlarge"))


def test_the_tab_key_goes_through_the_tables_without_leaving_the_page(page, samples):
    visit(page, samples + "/metrics")
    page.get_by_role("tab").first.focus()
    focused = []
    for _ in range(12):
        page.keyboard.press("Tab")
        focused.append(page.evaluate("document.activeElement.tagName"))
        settle(page)
    assert focused.count("CANVAS") == 2
    expect(page).to_have_url(re.compile("/metrics"))
