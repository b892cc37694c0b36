"""A public model on one's own labels."""

import re

from playwright.sync_api import expect

from tests.browser.driver import serving, settle
from tests.browser.reading import chip, choose, expect_totals, explanation, visit
from tests.public_model import detr_flags, write_names
from tests.support import real


def click(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def test_from_suggested_pairs_to_the_classes_that_it_predicts(new_page, tmp_path):
    with serving(*detr_flags(write_names(tmp_path))) as address:
        visit(page := new_page(), address + "/?image=2007_000027&conf=0")
        expect_totals(page, (63, 851, 170))
        click(page, "Never predicts")
        page.get_by_role("link", name="Pair classes").click()
        crops = page.get_by_role("img", name="Boxes of lounge seat on labels of sofa")
        expect(crops).to_be_visible()
        page.wait_for_function("image => image.naturalWidth > 0", arg=crops.element_handle())
        settle(page)
        leave_out = page.get_by_role("button", name="Only those it predicts")
        assert crops.bounding_box()["y"] < leave_out.bounding_box()["y"]
        expect(page.get_by_role("button", name="Leave those predictions out")).to_have_count(0)
        for left in (4, 3, 2, 1):
            expect(page.get_by_role("button", name="Pair them")).to_have_count(left)
            click(page, "Pair them")
        expect(page.get_by_text("16 classes are predicted but never labelled")).to_be_visible()

        page.get_by_role("link", name="Inspect").first.click()
        expect_totals(page, (95, 819, 138))
        settle(page)
        link = page.url
        visit(page, link + "&box=G1")
        expect(explanation(page)).to_contain_text("This run never predicts pictureframe.")
        click(page, "Never predicts")
        click(page, "Judge only the classes that it predicts")
        expect_totals(page, (95, 819, 34))

        visit(other := new_page(), page.url)
        expect_totals(other, (95, 819, 34))
        click(other, re.compile("^Only .* more"))
        click(other, "Class map:")
        expect_totals(other, (63, 851, 170))
        expect(other).not_to_have_url(re.compile("class_map|classes"))


def test_a_pair_made_by_hand_can_be_undone(page):
    with serving(*detr_flags()) as address:
        visit(page, address + "/data")
        page.get_by_text("Pair or choose classes").click()
        choose(page, "Count this class", "apple")
        choose(page, re.compile(r"\bAs$"), "bed")
        click(page, "Apply")
        expect(chip(page, "Class map: apple as bed")).to_be_visible()
        click(page, "Undo apple as bed")
        expect(page.get_by_text("Class map:")).to_have_count(0)


def test_compare_gives_the_shared_classes_and_one_click_judges_those(page):
    with serving("--pred", real("indoor") / "detection-results", *detr_flags()) as address:
        visit(page, address + "/compare")
        expect(page.get_by_text(re.compile("On the 18 classes that both predict.*within noise; over"))).to_be_visible()
        click(page, "Judge only the shared classes")
        expect(page.get_by_text("mAP falls from 0.495 to 0.488, which is within noise")).to_be_visible()
        expect(chip(page, "Only bed, book, bottle and 15 more")).to_be_visible()
        expect(page.get_by_text("that both predict")).to_have_count(0)
