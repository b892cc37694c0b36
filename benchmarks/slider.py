"""How long a slider step takes to reach the screen, at 1,000 boxes, rotated boxes or masks on a 12-megapixel photo."""

import json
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


def write_scene(folder, iou_type):
    """The same boxes for each overlap, as they are or with a slanted rectangle or a five-petalled outline in each."""
    flags = write_data(folder, images=1, objects=400, predictions=600, classes=3, size=SIZE)
    write_photo(folder / "000001.jpg", SIZE)
    turns = np.pi / 4 + np.linspace(0, 2 * np.pi, 4 if iou_type == "obb" else 60, endpoint=False)
    radius = 0.7 if iou_type == "obb" else 0.42 + 0.08 * np.cos(5 * turns)
    for path in flags[1::2] if iou_type != "bbox" else ():
        content = json.loads(path.read_text())
        for record in content["annotations"] if isinstance(content, dict) else content:
            x, y, width, height = record["bbox"]
            points = radius * (width * np.cos(turns) + 1j * height * np.sin(turns)) * np.exp(0.5j)
            record["segmentation"] = [(points + complex(x + width / 2, y + height / 2)).view(float).tolist()]
        path.write_text(json.dumps(content))
    return [*flags, "--images", folder, "--iou-type", iou_type, "--conf", "0"]


def measure(browser, iou_type):
    with tempfile.TemporaryDirectory() as name, serving(*write_scene(Path(name), iou_type)) as address:
        page = browser.new_page(viewport=SCREEN)
        page.goto(address)
        page.get_by_role("figure", name="IoU against shift").wait_for()
        settle(page)
        frame = np.median(slider(page, "IoU").evaluate(STEPS, [None] * 60)[0])
        print(f"{iou_type}: an idle frame takes {frame:.1f} ms. From a step to the screen, in idle frames:")
        for title, values in (("Confidence", np.arange(90, -1, -1) / 100), ("IoU", np.arange(5, 96) / 100)):
            times, different = slider(page, title).evaluate(STEPS, values.tolist())
            median, p95, worst = np.percentile(times, [50, 95, 100]) / frame
            print(
                f"  {title:<10} median {median:.2f}, p95 {p95:.2f}, worst {worst:.2f} "
                f"({len(times)} steps, {different} different counts)"
            )
        page.close()


def main():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for iou_type in ("bbox", "obb", "segm"):
            measure(browser, iou_type)


if __name__ == "__main__":
    main()
