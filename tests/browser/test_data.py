import shutil
import zipfile

from playwright.sync_api import expect

from tests.browser.driver import owner_address, served, settle, upload
from tests.browser.reading import choose, expect_counts, expect_totals, explanation, visit
from tests.support import SAMPLES

PHOTO = SAMPLES / "photos/cow.jpg"
LABELS = "cow 260 280 940 700\ncow 300 180 450 270\n"
PREDICTIONS = "cow 0.9 262 282 938 702\ncow 0.8 280 290 930 690\n"


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def inspect(page):
    settle(page)
    page.get_by_role("button", name="Inspect the boxes").click()
    # The toolbar's warnings come to lie under the pointer, and their tooltip would cover the menu.
    page.mouse.move(0, 0)


def write_folder(folder):
    for name, text in (("truth", LABELS), ("run", PREDICTIONS)):
        (folder / name).mkdir(parents=True)
        (folder / name / "cow.txt").write_text(text)
    shutil.copy(PHOTO, folder)
    return folder


def test_a_zip_reaches_the_picture_and_no_other_browser(new_page, samples, tmp_path):
    with zipfile.ZipFile(tmp_path / "farm.zip", "w") as archive:
        archive.write(PHOTO, "farm/images/cow.jpg")
        archive.writestr("farm/truth/cow.txt", LABELS)
        archive.writestr("farm/run/cow.txt", PREDICTIONS)
    page, other = new_page(), new_page()
    visit(page, samples + "/data")
    upload(page, tmp_path / "farm.zip")
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    inspect(page)
    expect_counts(page, (1, 1, 1))
    expect(page.locator(".photo")).to_have_js_property("naturalWidth", 1024)
    visit(other, samples)
    expect_counts(other, (4, 2, 1))


def test_one_photo_and_two_small_files_and_then_a_bad_one(page, samples):
    visit(page, samples + "/data")
    photo = {"name": "cow.jpg", "mimeType": "image/jpeg", "buffer": PHOTO.read_bytes()}
    upload(page, photo, text_file("a.txt", LABELS), text_file("b.txt", PREDICTIONS))
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    upload(page, text_file("predictions.json", '[{"image_id": 1,\n'))
    expect(page.get_by_role("alert")).to_contain_text("predictions.json, line 2")
    inspect(page)
    expect_counts(page, (1, 1, 1))


def test_a_folder(page, samples, tmp_path):
    visit(page, samples + "/data")
    upload(page, write_folder(tmp_path / "farm"), folder=True)
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    inspect(page)
    expect_counts(page, (1, 1, 1))


def test_a_folder_on_this_computer(page, tmp_path):
    write_folder(tmp_path / "farm")
    with served("--folder", tmp_path) as (address, server):
        visit(page, owner_address(server))
        visit(page, address + "/data")
        page.get_by_role("radio", name="On this computer").click()
        choose(page, "Folders and files", "farm/")
        page.keyboard.press("Escape")
        expect(page.get_by_text("1 with a photo")).to_be_visible()
        inspect(page)
        expect_counts(page, (1, 1, 1))


def test_typed_boxes(page, samples):
    visit(page, samples + "/data")
    page.get_by_role("radio", name="Type boxes").click()
    page.get_by_role("button", name="Open these boxes").click()
    expect(page.get_by_text("0 with a photo")).to_be_visible()
    inspect(page)
    expect_counts(page, (1, 1, 1))


def test_an_ambiguous_table_is_picked_from_previews(page, samples):
    visit(page, samples + "/data")
    upload(
        page,
        text_file("cow.txt", LABELS),
        text_file("run.csv", "image,class,score,x,y,w,h\ncow,cow,0.9,600,490,680,420\n"),
    )
    expect(page.get_by_role("img", name="Preview: Read as")).to_have_count(3)
    expect(page.get_by_text("1 match", exact=True)).to_be_visible()
    page.get_by_role("button", name="Read as centre and size", exact=True).click()
    expect(page.get_by_text("(cxcywh) in pixels")).to_be_visible()
    inspect(page)
    expect_counts(page, (1, 0, 1))


def test_a_repair_says_so_and_can_be_turned_off(page, samples):
    visit(page, samples + "/data")
    sizes = "cow 0.9 260 280 680 420\ncow 0.8 300 180 150 90\n"
    upload(page, text_file("labels.txt", LABELS), text_file("predictions.txt", sizes))
    expect(page.get_by_text("2 predictions match instead of 0")).to_be_visible()
    inspect(page)
    expect_counts(page, (2, 0, 0))
    page.get_by_role("link", name="Data").click()
    page.get_by_role("button", name="Take them as written").click()
    inspect(page)
    expect_counts(page, (0, 2, 2))
    for name in ("Metrics", "Duplicates", "Compare", "Review", "Inspect"):
        page.get_by_role("link", name=name, exact=True).click()
        settle(page)
        expect(page.get_by_text("The predictions are taken as written,")).to_be_visible()


def test_a_question_gives_no_figures_until_a_preview_is_chosen(page, samples):
    visit(page, samples + "/data")
    swapped = "cow 0.9 280 260 500 940\ncow 0.8 180 300 270 450\n"
    labels = "cow 260 280 940 500\ncow 300 180 450 270\n"
    photo = {"name": "cow.jpg", "mimeType": "image/jpeg", "buffer": PHOTO.read_bytes()}
    upload(page, photo, text_file("labels.txt", labels), text_file("predictions.txt", swapped))
    expect(page.get_by_role("alert")).to_contain_text("x and y swapped")
    expect(page.get_by_role("img", name="Preview:")).to_have_count(2)
    expect(page.get_by_role("heading", name="Samples")).to_be_visible()
    page.get_by_role("button", name="Read them that way").click()
    inspect(page)
    expect_counts(page, (2, 0, 0))


def test_users_text_stays_text_on_every_page(page, samples):
    # If any of this were rendered, it would ask the server under test for these files.
    names = [f"![x]({samples}/md.png)", f"<img src={samples}/html.png>", f"<a href={samples}/a>$x$ %{{y}} :red[b]</a>"]
    asked = []
    page.on("request", lambda request: request.url.endswith(("/md.png", "/html.png")) and asked.append(request.url))
    gt = "image,label,x1,y1,x2,y2\n" + "".join(
        f"{names[0]},{name},{30 * i},0,{30 * i + 20},20\n" for i, name in enumerate(names)
    )
    pred = (
        f"image,label,score,x1,y1,x2,y2\n{names[0]},{names[1]},0.5,0,0,20,20\n{names[1]},**b** {names[0]},0.5,0,0,9,9\n"
    )
    visit(page, samples + "/data")
    upload(page, text_file("gt.csv", gt), text_file("**run** :red[x].csv", pred))
    expect(page.get_by_text("Classes: 4")).to_be_visible()
    assert all(name in page.get_by_text("Classes: 4").inner_text() for name in names)
    assert page.locator("[data-testid=stMain] a, .katex").count() == 0
    inspect(page)
    expect_totals(page, (0, 2, 3))
    explanation(page).get_by_role("button", name="Wrong class").click()
    expect(explanation(page)).to_contain_text(f"this box says {names[1]}, but it fits G1")
    page.get_by_role("link", name="Metrics").click()
    for tab, part in (("Curves", ".js-plotly-plot:visible"), ("Confusion", ".matrix")):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(part).first).to_contain_text("<img src=http")
        assert page.locator(part).locator("a, img").count() == 0
    page.get_by_role("button", name="Missed (FN)").click()
    expect(page.locator(".card").first).to_contain_text(names[0])
    assert not asked


def test_a_fix_outlasts_more_files_and_later_ones_join_the_open_data(page, samples):
    visit(page, samples + "/data")
    sizes = "image,label,score,x1,y1,x2,y2\ncow,cow,0.9,260,280,680,420\ncow,cow,0.8,300,180,150,90\n"
    upload(page, text_file("cow.txt", LABELS), text_file("run.csv", sizes))
    page.get_by_role("button", name="Read the predictions as left, top").click()
    expect(page.get_by_text("The checks found nothing wrong")).to_be_visible()
    upload(page, text_file("second.csv", "image,label,score,x1,y1,x2,y2\ncow,cow,0.9,260,280,940,700\n"))
    inspect(page)
    expect_counts(page, (2, 0, 0))
    page.get_by_role("link", name="Data").click()
    expect(page.get_by_text("0 with a photo")).to_be_visible()
    upload(page, PHOTO)
    page.get_by_role("button", name="Add to the open data").click()
    expect(page.get_by_text("1 with a photo")).to_be_visible()
    inspect(page)
    expect_counts(page, (2, 0, 0))
