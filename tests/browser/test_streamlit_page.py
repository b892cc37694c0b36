"""What we rely on in the page that the installed Streamlit builds."""

from playwright.sync_api import expect

from boxlens.app.server.modules import module_url
from boxlens.app.widgets.streamlit_page import SELECTORS
from tests.browser.reading import visit


def test_every_selector_finds_one_element(page, samples):
    # Review is the page that has most of them.
    visit(page, samples + "/review")
    exported = page.evaluate("async (url) => ({ ...(await import(url)) })", module_url("web/streamlit-page.js"))
    assert exported == SELECTORS
    # The journeys meet that dialog, when they cut the connection.
    for name in SELECTORS.keys() - {"CONNECTION_DIALOG", "TABLE", "PAGES_BUTTON", "PRIMARY_BUTTON"}:
        expect(page.locator(SELECTORS[name]), name).to_have_count(1)
    expect(page.locator(SELECTORS["MAIN_BLOCK"])).to_have_css("padding-left", "20px")
    page.get_by_role("link", name="Metrics").click()
    expect(page.locator(SELECTORS["TABLE"])).to_have_count(2)
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator(SELECTORS["PAGES_BUTTON"])).to_be_visible()


def test_the_primary_button_is_readable_in_both_themes(new_page, samples):
    for theme, colour in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(17, 17, 17)")):
        visit(page := new_page(color_scheme=theme), samples + "/data")
        expect(page.locator(SELECTORS["PRIMARY_BUTTON"]).locator("p").first).to_have_css("color", colour)


def test_the_app_is_not_idle_while_a_script_runs(page, samples):
    visit(page, samples)
    busy = page.evaluate_handle(
        """(selector) => {
          const busy = { seen: false };
          const look = () => (busy.seen ||= !document.querySelector(selector));
          new MutationObserver(look).observe(document.body, { attributes: true, subtree: true });
          return busy;
        }""",
        SELECTORS["IDLE_APP"],
    )
    page.get_by_role("link", name="Metrics").click()
    page.wait_for_function("(busy) => busy.seen", arg=busy)
    expect(page.locator(SELECTORS["IDLE_APP"])).to_have_count(1)
