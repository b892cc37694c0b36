"""When the toolbar's totals arrive at 500,000 predictions, and what a step of a drag then costs against a small set."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.data import write_data
from tests.browser.driver import SCREEN, launch, serving, slider

RULES = ("best_free", "optimal_count")
FEW_IMAGES = 20
QUIET_SECONDS = 5
# Through all positions without letting go. For each, the milliseconds to the next frame and whether it had no totals.
SWEEP = """async (slider) => {
  const [totals, start, steps] = [slider.getRootNode().querySelector('.totals'), slider.value, []];
  const move = (value) => ((slider.value = value), slider.dispatchEvent(new Event('input')));
  for (let step = Math.round(slider.min * 100); step <= slider.max * 100; step++) {
    const before = performance.now();
    move(step / 100);
    const isMissing = totals.classList.contains('stale');
    await new Promise(requestAnimationFrame);
    steps.push([performance.now() - before, isMissing]);
  }
  move(start);
  return steps;
}"""


def measure(browser, address, rule):
    """Prints what it saw, and returns the median time of a step."""
    with browser.new_page(viewport=SCREEN) as page:
        answers, start = [], time.perf_counter()
        page.on("requestfinished", lambda request: "/totals/" in request.url and answers.append(time.perf_counter()))
        page.goto(f"{address}/?rule={rule}&iou=0.5&conf=0.25")
        page.get_by_role("status", name="Counts").wait_for(timeout=0)
        picture = time.perf_counter() - start
        while not answers or time.perf_counter() - answers[-1] < QUIET_SECONDS:
            page.wait_for_timeout(200)
        requests, arrived = len(answers), answers[-1] - start
        steps = [step for name in ("IoU", "Confidence") for step in slider(page, name).evaluate(SWEEP)]
    median, missing = statistics.median(took for took, _ in steps), sum(is_missing for _, is_missing in steps)
    print(
        f"  {rule}: the picture after {picture:.1f} s, all totals after {arrived:.1f} s ({arrived / picture:.1f}×) "
        f"and {requests} requests. A step takes {median:.0f} ms, and {missing} of {len(steps)} had no totals."
    )
    return median


def steps_by_rule(browser, images):
    print(f"{images:,} images with 100 predictions each")
    with tempfile.TemporaryDirectory() as name:
        flags = write_data(Path(name), images=images, objects=7.2, predictions=100, classes=80)
        with serving(*flags) as address:
            return [measure(browser, address, rule) for rule in RULES]


def main(images=5000):
    with sync_playwright() as playwright:
        browser = launch(playwright)
        few, many = steps_by_rule(browser, FEW_IMAGES), steps_by_rule(browser, images)
    for rule, small, large in zip(RULES, few, many, strict=True):
        print(f"{rule}: a step on {images:,} images takes {large / small:.1f}× that on {FEW_IMAGES}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
