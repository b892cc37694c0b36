"""How long a slider step takes to reach the screen, at 1,000 boxes on a 12-megapixel photo."""

import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.data import write_data, write_photo
from tests.browser.driver import SCREEN, launch, serving, settle, slider

SIZE = (4000, 3000)

# Each step starts at the beginning of a frame, as input does. The next frame's callback runs once this one
# has been laid out and painted, and reading a pixel back forces the canvas to be drawn, not merely recorded.
STEPS = """async (slider, values) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
  const root = [...document.querySelectorAll('*')].find((host) => host.shadowRoot?.querySelector('.viewer')).shadowRoot;
  const pen = root.querySelector('.stage canvas').getContext('2d');
  const times = [], seen = new Set();
  for (const value of values) {
    await frame();
    const start = await frame();
    if (value !== null) {
      slider.value = value;
      slider.dispatchEvent(new Event('input'));
      pen.getImageData(0, 0, 1, 1);
    }
    times.push((await frame()) - start);
    seen.add(root.querySelector('[role=status]').textContent);
  }
  return [times, seen.size];
}"""


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        flags = write_data(folder, images=1, objects=400, predictions=600, classes=3, size=SIZE)
        write_photo(folder / "000001.jpg", SIZE)
        with serving(*flags, "--images", folder) as address:
            page = launch(playwright).new_page(viewport=SCREEN)
            page.goto(address)
            page.locator(".js-plotly-plot").nth(2).wait_for()
            settle(page)
            frame = np.median(slider(page, "IoU").evaluate(STEPS, [None] * 60)[0])
            print(f"An idle frame takes {frame:.1f} ms. From a step to the screen, in idle frames:")
            for name, values in (("Confidence", np.arange(90, -1, -1) / 100), ("IoU", np.arange(5, 96) / 100)):
                times, different = slider(page, name).evaluate(STEPS, values.tolist())
                median, p95, worst = np.percentile(times, [50, 95, 100]) / frame
                print(
                    f"  {name:<10} median {median:.2f}, p95 {p95:.2f}, worst {worst:.2f} "
                    f"({len(times)} steps, {different} different counts)"
                )


if __name__ == "__main__":
    main()
