"""The samples of rotated boxes and masks, with a mouse and with fingers."""

import re

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from boxlens.io.workspace import SAMPLES
from tests.browser.driver import settle
from tests.browser.reading import expect_counts, explanation, visit
from tests.browser.test_inspect import on_screen


def first_image(name):
    (run,) = SAMPLES[name].workspace().runs.values()
    return run.evaluator.evaluate().on_image(0)


def pixel(page, x, y):
    """Red, green, blue and opacity of the canvas, at a point of the image."""
    return page.locator(".viewer").evaluate(
        """({ viewer: { stage } }, [x, y]) => {
          const at = [stage.left + x * stage.scale, stage.top + y * stage.scale].map((each) => each * devicePixelRatio);
          return [...stage.pen.getImageData(...at, 1, 1).data];
        }""",
        [x, y],
    )


def test_a_newcomer_opens_the_shapes_and_points_at_them(page, samples):
    visit(page, samples + "/data")
    page.get_by_role("button", name="Rotated boxes").click()
    expect(page.get_by_text("A script drew the pictures")).to_be_visible()
    page.get_by_role("button", name="Inspect the boxes").click()
    expect_counts(page, (6, 4, 4))
    settle(page)
    data = first_image("rotated").data
    label, prediction = (shapely.Polygon(boxes.quad[row]) for boxes, row in ((data.gt, -2), (data.pred, -1)))
    shared, missed = (
        shapely.get_coordinates(part.buffer(-8).point_on_surface())[0]
        for part in (label & prediction, label - prediction)
    )
    page.mouse.click(*on_screen(page, *missed))
    expect(explanation(page)).to_contain_text(
        re.compile("G9 · label.*in the right place, but turned by 38°", re.DOTALL)
    )
    assert pixel(page, *shared)[3] > pixel(page, *missed)[3] == 0
    settle(page)

    rotated = page.url
    visit(page, samples + "/?data=masks")
    expect_counts(page, (5, 3, 3))
    left, top, right, bottom = first_image("masks").data.gt.judged_bounds[1]
    hole = np.array([left + right, top + bottom]) / 2
    dough = np.add(hole, (45, 0))
    assert pixel(page, *hole)[3] == 0
    assert 30 < pixel(page, *dough)[3] < 80
    page.mouse.move(*on_screen(page, *dough))
    expect(explanation(page)).to_contain_text("this mask takes donut G2")
    page.mouse.move(*on_screen(page, *hole))
    expect(explanation(page).get_by_text("this mask takes")).to_be_hidden()
    visit(page, rotated)
    expect(explanation(page)).to_contain_text("turned by 38°")


def test_fingers_select_pinch_and_pan(new_page, samples):
    page = new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True, device_scale_factor=2)
    visit(page, samples + "/?data=rotated")
    stage, fingers = page.locator(".stage"), page.context.new_cdp_session(page)
    stage.scroll_into_view_if_needed()

    def slide(starts, stops):
        for step in range(9):
            points = np.add(starts, np.subtract(stops, starts) * step / 8).tolist()
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            kind = "touchMove" if step else "touchStart"
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
        fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    boat = first_image("rotated").data.gt.quad[-1].mean(axis=0)
    before = np.array(on_screen(page, *boat))
    # A finger slips a little as it taps.
    slide([before], [before - (5, 4)])
    expect(explanation(page)).to_contain_text("G10 with IoU")
    settle(page)
    before = np.array(on_screen(page, *boat))
    # Upright, which is the way that one finger scrolls the page.
    slide(np.add(before, [(0, -20), (0, 20)]), np.add(before, [(0, -60), (0, 60)]))
    expect(stage).to_have_attribute("data-zoom", "3.00")
    assert on_screen(page, *boat) == pytest.approx(before, abs=2)
    slide([before], [before - (80, 50)])
    page.evaluate("() => new Promise(requestAnimationFrame)")
    assert on_screen(page, *boat) == pytest.approx(before - (80, 50), abs=2)
    expect(explanation(page)).to_contain_text("G10 with IoU")
    slide(np.add(before, [(-120, 0), (30, 0)]), np.add(before, [(-60, 0), (-30, 0)]))
    expect(stage).to_have_attribute("data-zoom", "1.00")
