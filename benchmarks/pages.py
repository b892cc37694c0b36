"""5,000 images and 500,000 predictions: the command line beside hotcoco, and the pages beside the samples."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.data import write_coco_sized
from tests.browser.driver import SCREEN, launch, serving, settle, slider

HOTCOCO = """import sys, json, hotcoco
truth = hotcoco.COCO(sys.argv[1])
run = hotcoco.COCOeval(truth, truth.load_res(sys.argv[2]), "bbox")
run.evaluate(); run.accumulate(); run.summarize()
print(json.dumps(list(run.stats)))"""
TABS = ("Classes and sizes", "Curves", "Scores", "Working point", "Errors", "Confusion", "Why do my numbers differ?")

# From a key press until the script has run and the browser is free to draw again.
WATCH = """() => {
  window.took = null;
  const app = document.querySelector('[data-testid=stApp]');
  let start;
  addEventListener('keydown', () => (start = performance.now()), { once: true, capture: true });
  new MutationObserver((_, observer) => {
    if (!start || app.dataset.testScriptState !== 'notRunning') return;
    observer.disconnect();
    requestIdleCallback(() => (window.took = performance.now() - start));
  }).observe(app, { attributeFilter: ['data-test-script-state'] });
}"""


def whole_process(*command):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, *command], text=True, stderr=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
    return np.median(seconds), json.loads(output.splitlines()[-1])


def key_press(page, press):
    times = []
    for _ in range(5):
        settle(page)
        page.evaluate(WATCH)
        press()
        times.append(page.wait_for_function("window.took").json_value())
    return np.median(times)


def page_times(browser, flags):
    with serving(*flags) as address:
        page = browser.new_page(viewport=SCREEN)
        page.goto(address)
        page.locator(".js-plotly-plot").first.wait_for()
        times = {"Inspect, next image": key_press(page, lambda: page.keyboard.press("ArrowRight"))}
        page.get_by_role("link", name="Metrics").click()
        for tab in TABS:
            page.get_by_role("tab", name=tab).click()
            times[f"Metrics, IoU step, {tab}"] = key_press(page, lambda: slider(page, "IoU").press("ArrowRight"))
        page.close()
    return times


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        flags = write_coco_sized(Path(name))
        ours, report = whole_process("-m", "boxlens", "eval", *flags, "--json")
        theirs, stats = whole_process("-c", HOTCOCO, *flags[1::2])
        apart = np.abs(np.array(list(report["coco"].values())) - stats).max()
        print(
            f"boxlens eval --json: {ours:.2f} s, {ours / theirs:.1f} times hotcoco's; the twelve differ by {apart:.0e}"
        )
        browser = launch(playwright)
        small, large = page_times(browser, []), page_times(browser, flags)
        for action, milliseconds in large.items():
            print(f"{action:<46}{milliseconds:6.0f} ms, {milliseconds / small[action]:.1f} times the samples'")


if __name__ == "__main__":
    main()
