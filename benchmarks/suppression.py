"""Suppression: the slider on 8,400 candidates, memory at 30,000, and the sweep over 500,000 predictions."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import boxlens
from benchmarks.data import write_coco_sized, write_photo
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.sweep import Sweep
from tests.browser.driver import SCREEN, launch, serving, settle, slider
from tests.browser.reading import choose, open_tab
from tests.support import evaluated

SIDE = 640

# From a step of the held slider until its answer has been drawn and the next frame begins.
STEPS = """async (slider, values) => {
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  slider.dispatchEvent(new Event('pointerdown'));
  for (const value of values) {
    const start = performance.now();
    slider.value = value;
    slider.dispatchEvent(new Event('input'));
    while (Number(slider.closest('.pair').dataset.shows) !== value) await frame();
    times.push(performance.now() - start);
    await new Promise((done) => setTimeout(done, 100));
  }
  slider.dispatchEvent(new Event('pointerup'));
  return times;
}"""


def candidates(count, objects=40, classes=5, seed=0):
    """As a one-stage detector gives them: a third cluster on objects, and the rest lie anywhere with low scores."""
    rng, aimed = np.random.default_rng(seed), count // 3

    def scatter(number):
        sides = rng.uniform(16, 120, (number, 2))
        corners = rng.random((number, 2)) * (SIDE - sides)
        return np.hstack([corners, corners + sides]), rng.integers(0, classes, number)

    (truth, names), (boxes, labels), source = scatter(objects), scatter(count), rng.integers(0, objects, aimed)
    boxes[:aimed], labels[:aimed] = truth[source] + rng.normal(0, 3, (aimed, 4)), names[source]
    scores = np.concatenate([rng.uniform(0.2, 1, aimed), rng.beta(1, 30, count - aimed)])
    return {"boxes": truth, "labels": names}, {"boxes": boxes, "labels": labels, "scores": scores}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def slider_times(browser, folder, count):
    for name, side in zip(("gt", "pred"), candidates(count), strict=True):
        scores = [[score] for score in side["scores"]] if name == "pred" else [[]] * len(side["boxes"])
        rows = zip(side["labels"], scores, side["boxes"].round(2).tolist(), strict=True)
        lines = (" ".join(map(str, [f"class{label}", *score, *box])) for label, score, box in rows)
        (folder / f"{name}.txt").write_text("\n".join(lines))
    times = {}
    with serving("--gt", folder / "gt.txt", "--pred", folder / "pred.txt", "--images", folder) as address:
        page = browser.new_page(viewport=SCREEN)
        page.goto(address + "/duplicates")
        open_tab(page, "Try suppression")
        for method in METHODS.values():
            choose(page, "Method", method.title)
            settle(page)
            times[method.name] = slider(page, "Suppression").evaluate(STEPS, [step / 100 for step in range(9, 96, 4)])
        page.close()
    return times


def sweep_times(paths):
    data = boxlens.load(*paths)

    def fresh():
        return boxlens.Dataset(data.gt, data.pred, data.images, data.classes)

    def median(work):
        return np.median([seconds(work) for _ in range(3)])

    loaded = median(lambda: boxlens.evaluate(fresh()).to_dict())
    whole = median(lambda: boxlens.evaluate(boxlens.load(*paths)).to_dict())
    print(f"A full evaluation of 500,000 predictions: {whole:.2f} s from files, {loaded:.2f} s once loaded. The sweep:")
    for method in METHODS.values():
        for setting in (Suppression(method), Suppression(method, agnostic=True)):
            took = median(lambda setting=setting: Sweep(evaluated(fresh()), setting).costs())
            mode = "across classes" if setting.agnostic else "by class"
            print(f"  {method.name:<14} {mode:<15} {took / whole:.1f} times the first, {took / loaded:.1f} the second")


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), launch(playwright)
        write_photo(folder / "photo.jpg", (SIDE, SIDE))
        few, many = slider_times(browser, folder, 12), slider_times(browser, folder, 8400)
        print("From a slider step to the screen, at 8,400 candidates:")
        for method, times in many.items():
            median, ratio = np.median(times), np.median(times) / np.median(few[method])
            print(
                f"  {method:<14} median {median:4.0f} ms, worst {max(times):4.0f} ms; {ratio:.1f} times 12 candidates'"
            )

        print("Peak memory at 30,000 candidates across classes, as a share of one dense matrix:")
        for objects in (40, 1):
            data = boxlens.load(*candidates(30_000, objects))
            tracemalloc.start()
            took = seconds(lambda data=data: suppress(data, Suppression(agnostic=True)))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"  {objects:>2} objects: {peak / 2**20:.0f} MB, {peak / (8 * 30_000**2):.1%}, in {took:.1f} s")

        sweep_times(write_coco_sized(folder)[1::2])


if __name__ == "__main__":
    main()
