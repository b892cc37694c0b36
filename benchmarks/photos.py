"""Twelve photos of 100 megapixels: the memory that their crops take, and Inspect's first picture as PNG and as JPEG."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.data import write_data
from benchmarks.pages import PHOTO, wait_until_shown
from tests.browser.driver import SCREEN, launch, served

SIZE, PHOTOS = (11_548, 8_660), 12
DECODED_MEGABYTES = SIZE[0] * SIZE[1] * 4 / 2**20
"""Pillow holds a pixel in four bytes."""


def write_photos(folder, suffix):
    """Returns the flag, and the seconds that Pillow takes to decode one."""
    (photos := folder / suffix).mkdir()
    coarse = np.random.default_rng(0).integers(0, 256, (SIZE[1] // 100, SIZE[0] // 100, 3), dtype=np.uint8)
    Image.fromarray(coarse).resize(SIZE, Image.Resampling.BILINEAR).save(first := photos / f"000001.{suffix}")
    for number in range(2, PHOTOS + 1):
        (photos / f"{number:06}.{suffix}").hardlink_to(first)
    start = time.perf_counter()
    with Image.open(first) as photo:
        photo.load()
    return ["--images", photos], time.perf_counter() - start


def first_picture(browser, flags):
    with served(*flags) as (address, _), browser.new_page(viewport=SCREEN) as page:
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        wait_until_shown(page, PHOTO)
        return time.perf_counter() - start


def crops(browser, flags):
    """The server's growth in megabytes: at its peak, and once the crops are there."""
    with served(*flags) as (address, process), browser.new_page(viewport=SCREEN) as page:
        page.goto(f"{address}/metrics")
        page.get_by_role("status", name="Totals").wait_for()
        memory, is_done = psutil.Process(process.pid).memory_info, False
        before = peak = memory().rss

        def watch():
            nonlocal peak
            while not is_done:
                peak = max(peak, memory().rss)
                time.sleep(0.01)

        with ThreadPoolExecutor() as pool:
            pool.submit(watch)
            try:
                page.goto(f"{address}/explore?show=crops")
                page.get_by_role("listitem").locator("img[src]").nth(PHOTOS - 1).wait_for(timeout=600_000)
            finally:
                is_done = True
        return (peak - before) / 2**20, (memory().rss - before) / 2**20


def write_small_boxes(folder):
    """One missed object a photo, so small that its crop needs the photo's full detail."""
    rows = (f"{number:06}.jpg,ship,5000,4000,5080,4060" for number in range(1, PHOTOS + 1))
    (folder / "small.csv").write_text("\n".join(["image,label,x1,y1,x2,y2", *rows]))
    (folder / "small-pred.csv").write_text("image,label,x1,y1,x2,y2,score\n000001.jpg,ship,5000,4000,5080,4060,0.9")
    return ["--gt", folder / "small.csv", "--pred", folder / "small-pred.csv"]


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), launch(playwright)
        (jpeg, _), (png, decoding) = write_photos(folder, "jpg"), write_photos(folder, "png")
        boxes = write_data(folder, PHOTOS, objects=7, predictions=20, classes=3, size=SIZE)
        times = [[first_picture(browser, boxes + photos) for photos in (jpeg, png)] for _ in range(3)]
        as_jpeg, as_png = np.median(times, axis=0)
        print(
            f"First picture: {as_jpeg:.1f} s as JPEG and {as_png:.1f} s as PNG, "
            f"{(as_png - as_jpeg) / decoding:.1f} decodings of {decoding:.1f} s more"
        )
        for when, growth in zip(
            ("at the peak", "afterwards"), crops(browser, write_small_boxes(folder) + jpeg), strict=True
        ):
            print(f"Twelve crops, {when}: {growth:.0f} MB more, {growth / DECODED_MEGABYTES:.1f} decoded photos")


if __name__ == "__main__":
    Image.MAX_IMAGE_PIXELS = None
    main()
