"""A live class, with a teacher at a projector and students on phones."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import free_port, owner_address, served
from tests.browser.proxy import Proxy
from tests.browser.reading import visit
from tests.browser.test_data import PHOTO
from tests.browser.test_serving import nginx

PROJECTOR = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}
# A question's stage is not reachable from the page, but all that it writes goes through this call.
RECORD_CAPTIONS = """
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
    (this.canvas.written ??= new Set()).add(text);
    fillText.call(this, text, ...place);
  };
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start_class(page, address):
    page.goto(address + "/learn")
    press(page, "Start a class")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    return page


@pytest.fixture
def teacher(new_page, samples):
    page = start_class(new_page(**PROJECTOR), samples)
    yield page
    page.request.post(page.url + "/act", data={"do": "end"})


@pytest.fixture
def join(new_page, samples):
    def join(teacher, name="", address=samples):
        phone = new_page(**PHONE)
        phone.add_init_script(RECORD_CAPTIONS)
        phone.goto(address + "/class")
        phone.get_by_label("Code").fill(teacher.locator("header .code").text_content().lower())
        phone.get_by_label("Your name").fill(name)
        press(phone, "Join")
        expect(phone.locator("main > *")).to_be_visible()
        return phone

    return join


def go_to(teacher, title):
    press(teacher, "Steps")
    teacher.get_by_role("button", name=title).first.click()
    expect(teacher.locator("#plan [aria-current=true]")).to_contain_text(title)


def expect_answered(teacher, text):
    expect(teacher.get_by_role("status", name="Answered")).to_have_text(f"{text} have answered")


def send(phone):
    press(phone, "Send")
    expect(phone.get_by_role("status", name="Your answer")).to_contain_text("Sent")


def guess(phone, value):
    phone.get_by_role("slider", name="Your guess").fill(value)
    send(phone)


def drag(page, *corners):
    """With a finger, between points given as shares of the picture."""
    place, session = page.locator("canvas:visible").last.bounding_box(), page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (corners[axis] + (corners[axis + 2] - corners[axis]) * step / 5 for axis in (0, 1))
        point = {"x": place["x"] + x * place["width"], "y": place["y"] + y * place["height"]}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    # A finger that leaves while it moves is a fling, and Chromium takes the next tap as stopping that.
    page.wait_for_timeout(200)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def download(teacher, name):
    press(teacher, "Steps")
    with teacher.expect_download() as file:
        teacher.get_by_role("link", name=name).click()
    press(teacher, "Close")
    return file.value.path()


def test_a_class_with_two_phones_of_which_one_reloads(teacher, join):
    expect(teacher.locator("main")).to_contain_text("boxlens app --host 0.0.0.0")
    first = join(teacher, "<b>=Zelda")
    go_to(teacher, "Guess the IoU")
    guess(first, "0.38")
    late = join(teacher)
    expect_answered(teacher, "1 of 2")
    first.reload()
    expect(first.get_by_role("slider")).to_have_value("0.38")
    expect(first.get_by_role("status", name="Your answer")).to_contain_text("Sent")
    guess(late, "0.9")
    teacher.reload()
    expect_answered(teacher, "2 of 2")
    assert "The IoU is" not in first.content() + teacher.content()

    press(teacher, "Reveal")
    expect(teacher.get_by_role("img", name="Guesses: 1 from 0.35, 1 from 0.9")).to_be_visible()
    expect(teacher.locator("main")).to_contain_text(re.compile(r"The IoU is 0\.[34].*1 of 2 guessed too high"))
    expect(first.locator("main")).to_contain_text("✓ Right")
    expect(late.locator("main")).to_contain_text("✗ Not quite")
    assert "Zelda" not in teacher.content()

    go_to(teacher, "Everybody labels this object")
    for phone, right in ((first, 0.6), (late, 0.8)):
        expect(phone.get_by_role("heading")).to_contain_text("Draw a box")
        drag(phone, 0.2, 0.3, right, 0.7)
        send(phone)
    press(teacher, "Reveal")
    expect(teacher.locator("main")).to_contain_text("agree at a median IoU of 0.67")

    with download(teacher, "Download the answers").open(encoding="utf-8-sig") as sheet:
        rows = [(row["name"], row["answer"], row["right"]) for row in csv.DictReader(sheet) if row["kind"] == "guess"]
    assert rows == [("<b>=Zelda", "0.38", "yes"), ("", "0.90", "no")]
    for name in ("Steps", "End the class", "End it"):
        press(teacher, name)
    for page in (teacher, first, late):
        expect(page.get_by_role("heading", name="The class has ended")).to_be_visible()


def test_every_prepared_step_fits_both_screens_and_every_question_can_be_answered(teacher, join):
    phone = join(teacher)
    for number in range(1, 17):
        press(teacher, "Next step →")
        expect(teacher.locator("#position")).to_have_text(f"Step {number} of 16")
        expect(phone.locator("main h1")).to_have_text(teacher.locator("main h1").text_content())
        if teacher.locator("#reveal").is_visible():
            expect(phone.get_by_role("status", name="Your answer")).to_be_empty()
            for row in phone.get_by_role("group").all():
                names = phone.locator("canvas").last.evaluate("canvas => [...canvas.written].join(' ')")
                assert row.get_attribute("aria-label") in names.split()
                row.get_by_role("button").last.tap()
            if phone.get_by_role("button", name="Clear").count():
                drag(phone, 0.2, 0.3, 0.6, 0.7)
            send(phone)
            press(teacher, "Reveal")
            expect(phone.locator("h2")).to_have_text(teacher.locator("main h2").text_content())
            assert teacher.locator(".panel").evaluate("panel => panel.scrollHeight <= panel.clientHeight + 1"), number
        assert teacher.evaluate("document.documentElement.scrollHeight") == 720, number
        assert phone.evaluate("document.documentElement.scrollWidth") == 390, number


def test_phones_follow_a_lesson_until_they_are_set_free(teacher, join):
    phone = join(teacher)
    go_to(teacher, "Lesson: IoU")
    press(teacher, "Identical")
    expect(phone.locator(".working")).to_contain_text("it is still 1")
    expect(phone.get_by_role("button", name="Apart")).to_be_hidden()
    press(teacher, "Own pace")
    press(phone, "Apart")
    expect(phone.locator(".working")).to_contain_text("it is still 0")
    press(phone, "Next step →")
    guess(phone, "0.2")
    phone.reload()
    expect(phone.get_by_role("slider")).to_have_value("0.2")
    expect(teacher.locator(".working")).to_contain_text("it is still 1")
    press(teacher, "Follow me")
    expect(phone.locator(".working")).to_contain_text("it is still 1")


def test_a_presenters_remote_reveals_before_it_goes_on(teacher, join):
    phone = join(teacher)
    go_to(teacher, "Guess the IoU")
    guess(phone, "0.2")
    expect_answered(teacher, "1 of 1")
    teacher.keyboard.press("PageDown")
    expect(teacher.locator("main h2")).to_contain_text("The IoU is")
    teacher.keyboard.press("PageDown")
    expect_answered(teacher, "0 of 1")
    go_to(teacher, "Lesson: Matching")
    teacher.keyboard.press("PageDown")
    expect(phone.locator(".working")).to_contain_text("P1. Correct")


def test_an_answer_given_offline_arrives_once_and_the_phone_catches_up(teacher, join, samples):
    with Proxy().point_at(samples) as proxy:
        phone = join(teacher, address=proxy.address)
        go_to(teacher, "Guess the IoU")
        phone.get_by_role("slider").fill("0.3")
        with proxy.cut():
            expect(phone.get_by_text("No connection")).to_be_visible()
            press(phone, "Send")
            expect(phone.get_by_role("status", name="Your answer")).to_have_text("Sending…")
            go_to(teacher, "Mark each box")
        expect(phone.get_by_role("group", name="P1")).to_be_visible()
        go_to(teacher, "Guess the IoU")
        expect_answered(teacher, "1 of 1")
        expect(phone.get_by_text("No connection")).to_be_hidden()


def test_questions_from_the_open_data_and_an_own_photo_are_saved_and_opened_again(teacher, join, samples):
    phone = join(teacher)
    visit(teacher, samples + "/?image=cow.jpg")
    press(teacher, "Everybody labels this object")
    expect(phone.get_by_role("heading")).to_have_text("Draw a box round the cow at the dot.")
    expect(teacher.get_by_text("Asked.")).to_be_visible()
    expect(teacher.get_by_role("button", name="Next image")).to_be_in_viewport()
    assert teacher.locator(".picture .stage").bounding_box()["height"] > 300
    teacher.get_by_role("link", name="Back to the class").click()
    press(teacher, "Steps")
    teacher.get_by_label("A question on your own photo").first.set_input_files(PHOTO)
    teacher.get_by_label("What is the object called?").fill("<i>calf")
    drag(teacher, 0.3, 0.4, 0.6, 0.7)
    teacher.locator("#composer").get_by_role("button", name="Everybody labels this object").click()
    expect(phone.get_by_role("heading")).to_have_text("Draw a box round the <i>calf at the dot.")

    saved = download(teacher, "Save the steps")
    for name in ("Steps", "End the class", "End it"):
        press(teacher, name)
    expect(teacher.get_by_role("heading", name="The class has ended")).to_be_visible()
    press(start_class(teacher, samples), "Steps")
    teacher.get_by_label("Replace with saved steps").set_input_files(PHOTO)
    expect(teacher.get_by_role("alert")).to_contain_text("not a file of questions")
    teacher.get_by_label("Replace with saved steps").set_input_files(saved)
    expect(teacher.locator("#plan li")).to_have_count(18)
    teacher.get_by_role("button", name="2. Everybody labels").click()
    expect(teacher.locator("main h1")).to_contain_text("<i>calf")
    expect(teacher.locator("main .photo")).not_to_have_js_property("naturalWidth", 0)


def test_behind_the_documented_proxy_the_link_needs_no_passphrase(new_page, tmp_path):
    port, teacher, phone = free_port(), new_page(**PROJECTOR), new_page(**PHONE)
    public = f"http://127.0.0.1:{port}/boxlens"
    with served("--public-url", public) as (address, server), nginx(port, address, tmp_path):
        teacher.goto(f"{public}/learn?{owner_address(server).partition('?')[2]}")
        press(teacher, "Start a class")
        expect(teacher.locator("main .typed")).to_have_text(f"127.0.0.1:{port}/boxlens/class")
        expect(teacher.locator(".warning")).to_have_count(0)
        phone.goto(teacher.locator("main .link a").get_attribute("href"))
        press(phone, "Join")
        go_to(teacher, "Guess the IoU")
        guess(phone, "0.3")
        expect(phone.locator(".photo")).not_to_have_js_property("naturalWidth", 0)
        expect_answered(teacher, "1 of 1")
        phone.goto(public)
        expect(phone.get_by_label("Passphrase")).to_be_visible()
