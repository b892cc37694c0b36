import csv
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import serving, settle, upload
from tests.browser.reading import open_tab, visit
from tests.reports import command_in, stated_folder
from tests.support import SAMPLES

HOSTILE = "</script><img src=x onerror=document.title=1><a href='x'>$x$</a> %{y} {{7*7}} ![a](x) <!--"


def boxlens(*arguments, cwd=None):
    subprocess.run([sys.executable, "-m", "boxlens", *arguments], check=True, capture_output=True, cwd=cwd)


def downloaded(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(path := folder / "downloaded.html")
    return path


def assert_reproduced(path):
    page = path.read_text("utf-8")
    boxlens(*command_in(page)[:-1], path.with_name("report.html"), cwd=stated_folder(page, path, SAMPLES / "photos"))
    same = path.read_bytes() == path.with_name("report.html").read_bytes()
    assert same


@pytest.fixture
def offline(browser):
    """Opens a file from disk with the network off. It may ask for nothing and raise no error."""
    context, faults = browser.new_context(offline=True), []

    def open_file(path):
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url[:100]))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert not faults


@pytest.mark.parametrize(
    ("address", "plots"), [("/metrics?nms=greedy_0.6&iou=0.6", 6), ("/compare?b=raw-candidates.csv&conf_b=0.9", 16)]
)
def test_the_apps_report_opens_offline_prints_and_is_reproduced(page, samples, offline, tmp_path, address, plots):
    visit(page, samples + address)
    report = offline(path := downloaded(page, tmp_path))
    expect(report.locator(".js-plotly-plot")).to_have_count(plots)
    for plot in report.locator(".js-plotly-plot").all():
        expect(plot.locator(".trace").first).to_be_attached()
    curve = report.locator(".js-line").first
    assert min(curve.bounding_box()[side] for side in ("width", "height")) > 20
    assert report.evaluate("[...document.images].every(image => image.naturalWidth > 0) && document.images.length > 8")
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 718, "height": 1000})  # A4 less its margins.
    assert report.evaluate("document.documentElement.scrollWidth") <= 718
    assert 4 < len(re.findall(rb"/Type /Page\b", report.pdf(format="A4"))) < 25
    assert_reproduced(path)


def write_boxes(path, *boxes):
    with path.open("w", newline="") as stream:
        header = ["image", "label", "x1", "y1", "x2", "y2", "score"][: 2 + len(boxes[0])]
        csv.writer(stream).writerows([header, *([f"{HOSTILE}.jpg".replace("/", ""), HOSTILE, *box] for box in boxes)])
    return path


def test_names_stay_text_on_the_page_and_in_the_report(page, offline, tmp_path):
    gt = write_boxes(tmp_path / "gt.csv", (0, 0, 10, 10), (20, 0, 30, 10))
    a = write_boxes(
        tmp_path / "a'; $(b) <img src=x>.csv", (0, 0, 10, 10, 0.9), (1, 0, 11, 10, 0.8), (20, 0, 30, 10, 0.7)
    )
    b = write_boxes(tmp_path / "b.csv", (0, 0, 10, 10, 0.9))
    with serving("--gt", gt, "--pred", a, "--pred", b) as address:
        visit(page, address + "/compare")
        for tab in ("By class", "What changed", "Side by side"):
            open_tab(page, tab)
            expect(page.locator("img[src=x], a[href=x]")).to_have_count(0)
        expect(page.get_by_role("group", name="Objects broken")).to_contain_text(HOSTILE)
        report = offline(path := downloaded(page, tmp_path))
    expect(report.locator(".ytick", has_text=HOSTILE[:20])).to_have_count(1)
    expect(report.get_by_role("rowheader", name=HOSTILE)).to_have_count(3)
    expect(report.locator("img[src=x], a:not(nav > a[href^='#'])")).to_have_count(0)
    assert report.title().startswith(a.name)
    assert_reproduced(path)


def test_the_report_of_an_upload_names_its_class_list(page, samples, offline, tmp_path):
    files = {
        "classes.txt": "cat\ndog\n",
        "gt.csv": "image,label,x1,y1,x2,y2\nyard,1,0,0,10,10\n",
        "pred.csv": "image,label,x1,y1,x2,y2,score\nyard,1,0,0,10,10,0.9\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    visit(page, samples + "/data")
    upload(page, *sorted(tmp_path.iterdir()))
    expect(page).to_have_url(re.compile("image=yard"))
    page.get_by_role("link", name="Metrics").click()
    settle(page)
    path = downloaded(page, tmp_path)
    boxlens(*command_in(path.read_text("utf-8")), cwd=tmp_path)
    for report in (path, tmp_path / "report.html"):
        expect(offline(report).get_by_role("row", name="dog 1 0 0")).to_be_visible()
