"""What a person would read off the pages, and do on them."""

import re

from playwright.sync_api import expect

from tests.browser.driver import settle


def counts_pattern(counts):
    tp, fp, fn = counts[:3] if isinstance(counts, tuple) else (counts.tp, counts.fp, counts.fn)
    return re.compile(rf"TP\)? {tp}\s.*FP\)? {fp}\s.*FN\)? {fn}\s", re.DOTALL)


def expect_counts(page, counts):
    expect(page.get_by_role("status", name="Counts")).to_have_text(counts_pattern(counts))


def expect_totals(page, counts):
    expect(page.get_by_role("status", name="Totals")).to_have_text(counts_pattern(counts))


def explanation(page):
    return page.get_by_role("region", name="Explanation")


def selection(page):
    """How many boxes and images Explore shows."""
    return page.get_by_role("status", name="Selection")


def cards(page):
    """Those that are loaded."""
    return page.locator(".card:not([hidden])")


def visit(page, address):
    page.goto(address)
    expect(page.get_by_role("link", name="Metrics")).to_be_visible()
    if not re.search("/(explore|metrics|duplicates|compare|review|learn|data)", address):
        expect(page.get_by_role("status", name="Counts")).to_be_visible()
    settle(page)


def chip(page, text):
    return page.locator(".st-key-chips").get_by_role("button", name=text)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).scroll_into_view_if_needed()
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def click_in_chart(page, name, x, y):
    """At a point given in the units of the chart's axes."""
    plot = page.get_by_role("figure", name=name).locator(".js-plotly-plot")
    expect(plot.locator(".subplot.xy")).to_be_attached()
    plot.evaluate("plot => plot.scrollIntoView({ block: 'center' })")
    settle(page)
    left, top = plot.evaluate(
        """(plot, [x, y]) => {
          const [{ xaxis, yaxis }, place] = [plot._fullLayout, plot.getBoundingClientRect()];
          return [place.x + xaxis._offset + xaxis.d2p(x), place.y + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )
    page.mouse.move(left, top, steps=2)
    page.wait_for_timeout(200)
    page.mouse.click(left, top)
