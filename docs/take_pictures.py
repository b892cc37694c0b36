"""Takes the manual's pictures from the samples: `python -m docs.take_pictures [NAME …]`. It needs Chromium."""

import os
import random
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import SCREEN, launch, serving, settle
from tests.browser.test_classroom import PHONE, drag, go_to, press, send, start_class

FOLDER = Path(__file__).with_name("pictures")
PLACES = {
    "inspect": "/?image=horse.jpg&conf=0.7&box=P9",
    "explore": "/explore?verdict=fp&verdict=fn&show=crops",
    "metrics": "/metrics?tab=Curves",
    "duplicates": "/duplicates?run=raw-candidates.csv&image=coins.jpg&conf=0&tab=Try+suppression",
    "compare": "/compare",
    "review": "/review",
    "learn": "/learn?lesson=matching",
    "data": "/data",
}


def show_place(page, address):
    page.goto(address)
    page.get_by_role("link", name="Metrics").wait_for()
    settle(page)
    page.wait_for_function("!document.querySelector('[data-testid=stSkeleton], [data-testid=stSpinner]')")


def show_class(teacher, address, students=8):
    """Each simulated student draws the same box, with an error of their own."""
    rng = random.Random(0)
    link = start_class(teacher, address).locator("main .link a").get_attribute("href")
    go_to(teacher, "Everybody labels this object")
    for _ in range(students):
        with teacher.context.browser.new_page(**PHONE) as phone:
            phone.goto(link)
            press(phone, "Join")
            phone.get_by_role("heading", name="Draw a box").wait_for()
            drag(phone, *(edge + rng.gauss(0, 0.02) for edge in (0.17, 0.24, 0.52, 0.78)))
            send(phone)
    press(teacher, "Reveal")


def main(names):
    with (
        tempfile.TemporaryDirectory() as data_dir,
        serving(env={**os.environ, "BOXLENS_DATA_DIR": data_dir}) as address,
        sync_playwright() as playwright,
    ):
        browser = launch(playwright)
        for name in names:
            with browser.new_page(viewport=SCREEN) as page:
                if name == "class":
                    show_class(page, address)
                else:
                    show_place(page, address + PLACES[name])
                page.wait_for_timeout(3000)  # Crops and plots come after the page.
                page.screenshot(path=FOLDER / f"{name}.jpg", quality=80)


if __name__ == "__main__":
    main(sys.argv[1:] or [*PLACES, "class"])
