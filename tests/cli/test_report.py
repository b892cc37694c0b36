import hashlib
import html
import re
import zipfile
from contextlib import chdir

import numpy as np
import pytest
from PIL import Image

from boxlens.features.report.document import run_report
from boxlens.io.loading import open_run, source_from
from tests.cli.test_compare import LABELS, STRONG, WEAK
from tests.reports import command_in, stated_folder
from tests.support import SAMPLES

PHOTOS = ["--images", SAMPLES / "photos"]


@pytest.fixture
def report(run, tmp_path, monkeypatch):
    """Writes one, and checks that the command in it writes the same bytes again."""
    monkeypatch.chdir(tmp_path)

    def write(*flags):
        done = run("report", *flags, "--out", "first.html")
        assert done.status == 0, done.err
        page = (tmp_path / "first.html").read_text("utf-8")
        with chdir(stated_folder(page, *flags)):
            assert run(*command_in(page)[:-1], tmp_path / "report.html").status == 0
        same = (tmp_path / "report.html").read_text("utf-8") == page
        assert same
        return html.unescape(re.sub(r"<script.*?</script>|base64,[^\"]*", "", page, flags=re.DOTALL))

    return write


def test_it_holds_what_was_evaluated_and_found(report):
    text = report(*LABELS, *WEAK, *PHOTOS, "--conf", 0.7, "--nms", "diou_0.6_agnostic", "--gt-fix", "clip")
    wanted = [
        *(hashlib.sha256(path.read_bytes()).hexdigest() for path in (LABELS[1], WEAK[1])),
        "DIoU-NMS at 0.60, across classes",
        "fixes: clip",
        "boxlens 0.",
        "AP75",
        "Errors by reason",
        "extra boxes on",
        "colosseum.jpg · TP",
        "Too loose: its IoU with",
    ]
    assert [words for words in wanted if words not in text] == []


def test_two_runs_hold_the_comparison(report):
    text = report(*LABELS, *WEAK, *STRONG, *PHOTOS, "--best-f1", "--protocol", "voc07", "--rule", "max_iou_wins")
    parts = ("cover different classes", "B is better", "What was evaluated", "Objects fixed: ", "B: detr-final.csv")
    assert sorted(parts, key=text.index) == list(parts)


def test_a_run_against_itself_after_nms(report, files):
    assert "Duplicates gone: 1" in report(*files(), "--nms-b", "greedy_0.5")


def test_runs_that_are_read_in_different_ways(report, files, tmp_path):
    (tmp_path / "it's b.csv").write_text("yard.jpg,cat,0,0,10,10,95\nyard.jpg,cat,20,0,10,10,80\n")
    options = ("pred-columns=image,label,left,top,width,height,score", "pred-fix=percent")
    text = report(*files(), "--pred-fix", "clip", "--pred", "it's b.csv", *(f"--read-b={each}" for each in options))
    assert "B fixes 0 objects and breaks 0" in text
    assert "fixes: percent<" in text


def test_a_folder_has_the_hash_of_its_listing_and_a_zip_is_named(report, tmp_path):
    (tmp_path / "gt").mkdir()
    with zipfile.ZipFile(tmp_path / "pred.zip", "w") as archive:
        for number in range(4):
            (tmp_path / f"gt/{number}.txt").write_text("cat 10 10 50 50\n")
            archive.writestr(f"{number}.txt", "cat 0.9 10 10 50 50\n")
    line = hashlib.sha256(b"cat 10 10 50 50\n").hexdigest() + "  {}.txt\n"
    text = report("--gt", "gt", "--pred", "pred.zip", "--gt-box", "xyxy", "--pred-box", "xyxy")
    assert hashlib.sha256("".join(map(line.format, range(4))).encode()).hexdigest() in text
    assert "No image has an error." in text


@pytest.mark.parametrize("change", [lambda path: path.write_text("retrained"), lambda path: path.unlink()])
def test_a_file_that_changed_after_opening_gets_no_hash(tmp_path, change):
    (pred := tmp_path / "run.csv").write_bytes(WEAK[1].read_bytes())
    run = open_run(source_from("gt", LABELS[1]), source_from("pred", pred), [])
    change(pred)
    page = run_report(run, run.evaluator.evaluate()).decode()
    assert "No hash: run.csv changed on disk" in page
    assert re.findall(r"SHA-256 of (\S+):", page) == ["labels.json"]


def test_without_labels_it_holds_the_duplicates(report, files):
    text = report(*files()[2:])
    assert "1 extra box on 1 cluster" in text
    assert text.count("Precision") == text.count("Precision, recall and AP need them") == 1


def test_without_predictions_it_holds_the_misses(report, files, tmp_path):
    flags = files()
    flags[-1].write_text("image,label,x1,y1,x2,y2,score\n")
    assert "G2. Missed, nothing near" in report(*flags)


def test_warnings_are_in_it(report, files):
    flags = files()
    flags[-1].write_text("image,label,x1,y1,x2,y2,score\nyard.jpg,cat,0,0,10,10,95\n")
    assert "as percentages do" in report(*flags)


def test_photos_of_pure_noise_stay_within_the_size(run, tmp_path):
    """Every gallery is full, and nothing else grows with the number of images."""
    rng, rows = np.random.default_rng(0), {"gt": [], "a": [], "b": []}
    for number in range(8):
        Image.fromarray(rng.integers(0, 256, (720, 720, 3), np.uint8)).save(tmp_path / f"{number}.bmp")
        for name, shift in (("a", 0), ("b", 360)):
            box = f"{number}.bmp,cat,{shift},0,{shift + 350},700"
            rows["gt"].append(f"{box},1")
            rows[name] += [f"{box},0.9", f"{box},0.8"]
    for name, lines in rows.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(["image,label,x1,y1,x2,y2,score", *lines]))
    paths = [("--gt", "gt.csv"), ("--pred", "a.csv"), ("--pred", "b.csv"), ("--images", ""), ("--out", "r.html")]
    assert run("report", *(f"{flag}={tmp_path / name}" for flag, name in paths)).status == 0
    assert (tmp_path / "r.html").read_text("utf-8").count('<img src="data:') == 6 * 4 + 2 * (6 + 8)
    assert (tmp_path / "r.html").stat().st_size < 13e6


def test_bad_input(run, files, tmp_path):
    flags = files()
    assert "will not be overwritten" in run("report", *flags, "--out", flags[-1]).err
    assert "second --pred" in run("report", *flags, "--conf-b", 0.5, "--out", tmp_path / "r.html").err
