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
NOTHING_IS_DIMMED = (
    "(viewer.data.recounted ?? viewer.data.thresholds).iou",
    "!viewer.root.querySelector('.stale:not([hidden])')",
)
IS_IDLE = "app.dataset.testScriptState === 'notRunning'"
ALL_IS_DRAWN = ("window.ran", IS_IDLE)
IS_SHOWN = """(selector) => {
  const hosts = [...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')];
  const roots = [document, ...hosts.map((host) => host.shadowRoot)];
  const node = roots.map((root) => root?.querySelector(selector)).find(Boolean);
  return node && node.naturalWidth !== 0;
}"""
PHOTO = ".photo[src]"


def time_of(page, event, watched, act):
    settle(page)
    page.evaluate(WATCH, [event, *watched])
    act()
    took = page.wait_for_function("window.took").json_value()
    # What is left to do must not count against the other page.
    settle(page)
    return took


def drag_and_release(page, x, y):
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 14, y)
    page.mouse.up()


def streamlit_release(page, name):
    """Takes Streamlit's own slider a little further each time."""

    def act():
        place = page.get_by_test_id("stSliderThumbValue").first.bounding_box()
        drag_and_release(page, place["x"] + place["width"] / 2, slider(page, name).bounding_box()["y"] + 6)

    return act


def toolbar_release(page):
    """Never to the same threshold twice, which would find its thumbnails waiting."""
    starts = iter(np.arange(0.06, 0.9, 0.03))
    return lambda: drag_and_release(page, *thumb_at(page, "IoU", next(starts)))


def wait_until_shown(page, selector):
    """Looks in every frame. Playwright's own waits look only twice a second after the first few times."""
    page.wait_for_function(IS_SHOWN, arg=selector, timeout=300_000)


def first_picture(browser, selector, *flags, **options):
    start = time.perf_counter()
    with serving(*flags, **options) as address, browser.new_page(viewport=SCREEN) as page:
        page.goto(address, wait_until="commit")
        wait_until_shown(page, selector)
        return time.perf_counter() - start


def start_up(browser, indoor):
    flags = ("--gt", indoor / "ground-truth", "--pred", indoor / "detection-results", "--images", indoor / "images")
    parts = ("[data-testid=stText]", "[data-testid=stSlider]")
    times = [
        (first_picture(browser, PHOTO, *flags), *(first_picture(browser, part, command=EMPTY) for part in parts))
        for _ in range(9)
    ]
    ours, *empty = np.median(times, axis=0)
    print(f"Command to first picture: {ours:.1f} s")
    for name, took in zip(("text", "slider"), empty, strict=True):
        print(f"  {ours / took:.2f} times the {took:.1f} s until an empty app shows its {name}")


def actions(browser, flags, empty_page):
    def report(title, event, watched, act, rounds=9):
        # By turns with the empty app, since a shared machine changes its speed.
        empty_rerun = (empty_page, "pointerup", TEXT_CHANGES, streamlit_release(empty_page, "Empty"))
        empty_page.reload()
        empty_page.get_by_test_id("stText").wait_for()
        times = [(time_of(page, event, watched, act), time_of(*empty_rerun)) for _ in range(rounds)]
        ours, empty = np.median(times, axis=0)
        print(f"{title}: {ours:.0f} ms, {ours / empty:.1f} times an empty rerun's {empty:.0f} ms")

    with serving(*flags) as address, browser.new_page(viewport=SCREEN) as page:
        page.goto(address)
        page.get_by_role("figure", name="IoU against shift").wait_for()
        for until, watched in (("shown", PHOTO_IS_THERE), ("idle", ("viewer.newest.name", IS_IDLE))):
            report(f"Inspect, next image, until {until}", "keydown", watched, lambda: page.keyboard.press("ArrowRight"))
        release = toolbar_release(page)
        answered = "viewer.data.thresholds.iou"
        for until, watched in (
            ("shown", NOTHING_IS_DIMMED),
            ("rerun", (answered, "true")),
            ("idle", (answered, IS_IDLE)),
        ):
            report(f"Inspect, a released slider, until {until}", "pointerup", watched, release)
        for number, tab in enumerate(TABS):
            # Each tab has thresholds of its own, so that none finds another's results waiting.
            page.goto(f"{address}/metrics?iou={0.1 + number / 10:.1f}&tab={tab}")
            slider(page, "IoU").wait_for()
            report(f"Metrics, a released slider, {tab}", "pointerup", ALL_IS_DRAWN, toolbar_release(page), 3)


def main(indoor=Path("../shared/real/indoor")):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = launch(playwright)
        if indoor.is_dir():
            start_up(browser, indoor)
        with serving(command=EMPTY) as address, browser.new_page(viewport=SCREEN) as empty_page:
            empty_page.goto(address)
            actions(browser, write_coco_sized(Path(name)) + write_photos(Path(name)), empty_page)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
