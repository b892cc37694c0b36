"""The sliders and the totals on every page, against the engine."""

import re

import pytest
from playwright.sync_api import expect

import boxlens
from boxlens.io.workspace import samples
from tests.browser.driver import settle, slider, thumb_at
from tests.browser.reading import choose, counts_pattern, expect_counts, expect_totals, selection, visit

RUN = samples().runs["detr-first-layer.csv"].data
HORSES = RUN.on_image(RUN.images.find("horse"))
PAGES = ("Inspect", "Explore", "Metrics", "Duplicates", "Compare", "Review")
KEYS = {"IoU": "iou", "Confidence": "conf"}


def shown(page):
    return {key: float(slider(page, name).input_value()) for name, key in KEYS.items()}


def expect_true_totals(page, **settings):
    totals = page.get_by_role("status", name="Totals")
    expect(totals).not_to_have_class(re.compile("stale"))
    expect(totals.locator(".run").first).to_have_text(
        counts_pattern(counts := boxlens.evaluate(RUN, **shown(page), **settings).counts)
    )
    return counts


def opacity(part):
    return part.evaluate(
        "function of(node) { return node ? getComputedStyle(node).opacity * of(node.parentElement) : 1 }"
    )


def by_mouse(page):
    return (lambda *at: (page.mouse.move(*at), page.mouse.down())), page.mouse.move, page.mouse.up


def by_finger(page):
    session = page.context.new_cdp_session(page)

    def touch(kind):
        def send(*at):
            points = [dict(zip("xy", at, strict=True))] if at else []
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        return send

    return touch("touchStart"), touch("touchMove"), touch("touchEnd")


@pytest.mark.parametrize(
    ("hand", "screen", "rule"), [(by_mouse, (1366, 768), "best_free"), (by_finger, (390, 844), "optimal_count")]
)
def test_the_totals_follow_a_drag_on_every_page(new_page, samples, hand, screen, rule):
    page = new_page(viewport=dict(zip(("width", "height"), screen, strict=True)), has_touch=hand is by_finger)
    press, move, lift = hand(page)
    for title, name in zip(PAGES, [*KEYS] * 3, strict=False):
        page.goto(
            f"{samples}/{title.lower().replace('inspect', '')}?iou=0.5&conf=0.5&rule={rule}&run=detr-first-layer.csv"
        )
        seen = {expect_true_totals(page, rule=rule)}
        settle(page)
        before = page.url
        press(*thumb_at(page, name, 0.5))
        for stop in (0.75, 0.9):
            move(*thumb_at(page, name, stop))
            page.wait_for_function(
                "([range, to]) => Math.abs(range.value - to) < 0.03", arg=[slider(page, name).element_handle(), stop]
            )
            seen.add(expect_true_totals(page, rule=rule))
        assert (len(seen), page.url) == (3, before), title
        if title not in ("Inspect", "Explore"):
            assert opacity(page.get_by_role("tab").first) < 0.5, title
        lift()
        expect(page).to_have_url(re.compile(rf"{KEYS[name]}={shown(page)[KEYS[name]]}\b"))
        expect(page.locator("[data-thresholds-moved], .stale:visible")).to_have_count(0)
        assert page.evaluate("document.querySelector('[data-testid=stMain]').scrollWidth") <= screen[0], title


def test_thresholds_off_the_steps_hold_and_keys_move_them_on_every_page(page, samples):
    visit(page, samples + "/?iou=0.99&conf=0.333&run=detr-first-layer.csv")
    assert shown(page) == {"iou": 0.99, "conf": 0.333}
    expect_counts(page, boxlens.evaluate(HORSES, 0.99, 0.333).counts)
    for refused_or_typed in ("7", "0.925"):
        page.get_by_role("spinbutton", name="Exact IoU").fill(refused_or_typed)
        page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("iou=0.925&conf=0.333"))
    expect_counts(page, boxlens.evaluate(HORSES, 0.925, 0.333).counts)
    choose(page, "Class", "bird")
    expect_totals(page, boxlens.evaluate(RUN, 0.925, 0.333, classes=["bird"]).counts)
    choose(page, "Class", "All classes")
    for step, title in enumerate(PAGES):
        page.get_by_role("link", name=title).first.click()
        settle(page)
        slider(page, "Confidence").press("ArrowRight")
        expect(page).to_have_url(re.compile(f"iou=0.925&conf=0.3{4 + step}"))
        expect_true_totals(page)
        settle(page)


def test_the_first_picture_does_not_wait_for_the_totals_and_old_ones_are_dimmed(page, samples):
    held = []
    page.route("**/totals/*", lambda route: held.append(route))
    visit(page, samples)
    expect_true_totals(page)
    page.mouse.move(*thumb_at(page, "IoU", 0.8))
    page.mouse.down()
    expect(page.get_by_role("status", name="Totals")).to_have_class(re.compile("stale"))
    url = held[0].request.url.partition("?")[0]
    page.unroute("**/totals/*")
    expect_true_totals(page)
    statuses = {
        f"{url}?iou=0.9+0.3&conf=0.1": 200,
        f"{url}0?iou=0.9&conf=0.1": 404,
        f"{url}?iou=0&conf=0.1": 400,
        f"{url}?iou=0.5&conf=nan": 400,
        f"{url}?iou={'+'.join(['0.5'] * 500)}&conf=0.1": 400,
    }
    assert {each: page.request.get(each).status for each in statuses} == statuses


def test_a_total_opens_its_boxes_and_back_returns(page, samples):
    visit(page, samples)
    wrong = expect_true_totals(page).fp
    page.get_by_role("status", name="Totals").get_by_role("button", name=f"Wrong (FP) {wrong}").click()
    expect(selection(page)).to_contain_text(f"{wrong} boxes")
    settle(page)
    page.go_back()
    expect_counts(page, (4, 2, 1))


@pytest.mark.parametrize(("start", "title"), [("", "Metrics"), ("metrics", "Inspect")])
def test_a_step_is_kept_when_the_page_changes_before_it_is_sent(page, samples, start, title):
    visit(page, f"{samples}/{start}?iou=0.5&conf=0.5&run=detr-first-layer.csv")
    slider(page, "Confidence").evaluate(
        """(range, link) => {
          range.stepUp();
          for (const type of ["input", "change"]) range.dispatchEvent(new Event(type));
          link.click();
        }""",
        page.get_by_role("link", name=title).first.element_handle(),
    )
    expect(page).to_have_url(re.compile(rf"/{title.lower().replace('inspect', '')}\?.*conf=0.51"))
    expect_true_totals(page)


def test_a_slice_of_labels_shows_no_count_of_false_positives(page, samples):
    visit(page, samples + "/?where=crowding<0.5")
    wrong = page.get_by_role("status", name="Totals").get_by_role("button", name="Wrong (FP) –")
    expect(wrong).to_be_disabled()
    expect(wrong).to_have_attribute("title", re.compile("only labels have crowding"))
    expect(page.get_by_role("status", name="Counts")).to_contain_text("Wrong (FP) –")
    expect(page.get_by_role("group", name="Legend").get_by_role("button", name="(FP)")).to_have_count(0)


def test_on_a_phone_the_chips_take_one_line_and_each_can_be_reached(new_page, samples):
    page = new_page(viewport={"width": 390, "height": 844}, has_touch=True)
    visit(page, samples + "/?where=area>10&nms=greedy_0.5&class_conf=horse=0.4&rule=optimal_count")
    toolbar = page.locator(".st-key-toolbar").bounding_box()
    assert toolbar["y"] + toolbar["height"] < 0.3 * 844
    page.get_by_role("button", name="Where area").click()
    expect(page).not_to_have_url(re.compile("where"))
