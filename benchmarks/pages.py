"""The pages in Chromium with COCO-sized data open, beside an empty Streamlit app. Give the indoor set's folder."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.data import write_coco_sized, write_photos
from tests.browser.driver import SCREEN, launch, serving, settle, slider, thumb_at

TABS = ("Classes and sizes", "Curves", "Scores", "Working point", "Errors", "Confusion", "Why do my numbers differ?")
EMPTY = (
    *(sys.executable, "-m", "streamlit", "run", Path(__file__).with_name("empty_app.py")),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"),
    *("--browser.serverAddress=127.0.0.1", "--server.fileWatcherType=none", "--runner.postScriptGC=false"),
    "--server.port",
)

# From the input until `done` holds at the start of a frame. `before` is what `state` gave beforehand.
WATCH = """([event, stateText, doneText]) => {
  const viewer = [...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')]
    .map((host) => host.shadowRoot.querySelector('.viewer')?.viewer).find(Boolean);
  const app = document.querySelector('[data-testid=stApp]');
  const [state, done] = [stateText, doneText].map((text) => new Function('viewer', 'app', 'before', `return ${text}`));
  window.took = window.ran = null;
  const before = state(viewer, app);
  new MutationObserver(() => (window.ran = true)).observe(app, { attributeFilter: ['data-test-script-state'] });
  addEventListener(event, async ({ timeStamp }) => {
    while (state(viewer, app) === before || !done(viewer, app)) await new Promise(requestAnimationFrame);
    if (doneText.includes('notRunning')) await new Promise(requestIdleCallback);
    window.took = performance.now() - timeStamp;
  }, { once: true, capture: true });
}"""
TEXT_CHANGES = ("document.querySelector('[data-testid=stText]').textContent", "true")
PHOTO_IS_THERE = ("viewer.data.name", "viewer.stage.photo.complete")
VIEWER_IS_ANSWERED = ("viewer.data.state.iou", "true")
ALL_IS_DRAWN = ("window.ran", "app.dataset.testScriptState === 'notRunning'")


def median_time(page, event, watched, act, rounds=9):
    times = []
    for number in range(rounds):
        settle(page)
        page.evaluate(WATCH, [event, *watched])
        act(number)
        times.append(page.wait_for_function("window.took").json_value())
    return np.median(times)


def streamlit_release(page, name):
    """Drags Streamlit's own slider a little further each time, and lets go."""

    def act(number):
        place = page.get_by_test_id("stSliderThumbValue").first.bounding_box()
        x, y = place["x"] + place["width"] / 2, slider(page, name).bounding_box()["y"] + 6
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 14, y)
        page.mouse.up()

    return act


def first_picture(browser, selector, *flags, **options):
    start = time.perf_counter()
    with serving(*flags, **options) as address, browser.new_page(viewport=SCREEN) as page:
        page.goto(address, wait_until="commit")
        if page.wait_for_selector(selector).evaluate("node => node.tagName") == "IMG":
            page.locator(selector).evaluate("photo => photo.decode()")
        return time.perf_counter() - start


def start_up(browser, indoor):
    flags = ("--gt", indoor / "ground-truth", "--pred", indoor / "detection-results", "--images", indoor / "images")
    times = [
        (first_picture(browser, ".photo[src]", *flags), first_picture(browser, "[data-testid=stText]", command=EMPTY))
        for _ in range(5)
    ]
    ours, empty = np.median(times, axis=0)
    print(f"Command to first picture: {ours:.1f} s, {ours / empty:.1f} times an empty app's {empty:.1f} s")


def actions(browser, flags):
    with serving(command=EMPTY) as address, browser.new_page(viewport=SCREEN) as page:
        page.goto(address)
        page.get_by_test_id("stText").wait_for()
        empty = median_time(page, "pointerup", TEXT_CHANGES, streamlit_release(page, "Empty"))
    print(f"An empty rerun: {empty:.0f} ms")
    with serving(*flags) as address, browser.new_page(viewport=SCREEN) as page:
        page.goto(address)
        page.locator(".js-plotly-plot").nth(2).wait_for()

        def release(number):
            page.mouse.click(*thumb_at(page, "IoU", 0.2 + 0.07 * number))

        inspect = {
            "next image": ("keydown", PHOTO_IS_THERE, lambda _: page.keyboard.press("ArrowRight")),
            "a released slider": ("pointerup", VIEWER_IS_ANSWERED, release),
        }
        for title, (event, watched, act) in inspect.items():
            took, whole = (median_time(page, event, each, act) for each in (watched, ALL_IS_DRAWN))
            print(f"Inspect, {title}: {took:.0f} ms, {took / empty:.1f} times that; idle after {whole:.0f} ms")
        for number, tab in enumerate(TABS):
            # Each tab has thresholds of its own, so that none finds another's results waiting.
            page.goto(f"{address}/metrics?iou={0.1 + number / 10:.1f}&tab={tab}")
            slider(page, "IoU").wait_for()
            took = median_time(page, "pointerup", ALL_IS_DRAWN, streamlit_release(page, "IoU"), rounds=3)
            print(f"Metrics, a released slider, {tab}: {took:.0f} ms, {took / empty:.1f} times that")


def main(indoor=Path("../shared/real/indoor")):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = launch(playwright)
        if indoor.is_dir():
            start_up(browser, indoor)
        actions(browser, write_coco_sized(Path(name)) + write_photos(Path(name)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
