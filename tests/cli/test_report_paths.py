"""A report names no absolute path and not its author, and its command still reproduces it."""

import html
import json
import re
import shutil
import zipfile

import pytest

from boxlens.io import private_paths
from boxlens.io.private_paths import short_image_names
from tests.reports import command_in, stated_folder
from tests.support import SAMPLES

USER = "marguerite"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home" / USER).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("LOGNAME", USER)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    private_paths._user_name.cache_clear()
    yield folder
    private_paths._user_name.cache_clear()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_yolo_set(folder):
    """Its class list and photos are found without being named, and one photo is damaged, which gives a warning."""
    write(folder / "data.yaml", "names: [cow]\n")
    for name in ("cow", "broken"):
        write(folder / f"labels/val/{name}.txt", "0 0.5 0.5 0.2 0.2\n" * (name == "cow"))
    write(folder / "images/val/broken.jpg", "no photo")
    shutil.copy(SAMPLES / "photos/cow.jpg", folder / "images/val")
    return folder / "labels/val"


def write_run(path):
    return write(path, "image,label,x1,y1,x2,y2,score\ncow.jpg,cow,400,300,600,460,0.9\n")


@pytest.fixture
def report(run, tmp_path, monkeypatch):
    """Gives its text and its command, once that has written the same bytes from a folder with what it asks for."""

    def make(*flags, side_by_side=None):
        done = run("report", *flags, "--out", tmp_path / "first.html")
        assert done.status == 0, done.err
        page = (tmp_path / "first.html").read_text("utf-8")
        for name, target in (side_by_side or {}).items():
            (link := tmp_path / "gathered" / name).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
        monkeypatch.chdir(stated_folder(page, *([tmp_path / "gathered/x"] if side_by_side else flags)))
        assert run(*command_in(page)[:-1], tmp_path / "second.html").status == 0
        same = (tmp_path / "second.html").read_text("utf-8") == page
        assert same
        text = html.unescape(re.sub(r"base64,[^\"]*", "", page))
        leaks = [secret for secret in (USER, str(tmp_path), tmp_path.name) if secret in text]
        assert not leaks
        return text, " ".join(command_in(page))

    return make


def test_paths_in_one_project_are_named_from_it(report, home):
    text, command = report("--gt", write_yolo_set(home / "work/farm"), "--pred", write_run(home / "work/runs/a.csv"))
    assert "--gt farm/labels/val --pred runs/a.csv --images farm/images/val " in command
    assert "farm/images/val/broken.jpg: is damaged" in text
    assert "Run this in a folder that holds farm, runs." in text


def test_relative_paths_stay_as_typed(report, home, monkeypatch):
    write_yolo_set(home / "farm"), write_run(home / "farm/runs/a.csv")
    monkeypatch.chdir(home / "farm")
    _, command = report("--gt", "labels/val", "--pred", "runs/a.csv")
    assert "--gt labels/val --pred runs/a.csv --images images/val " in command


def test_paths_that_climb_through_the_home_folder_are_named_anew(report, home):
    write_yolo_set(home / "farm"), write_run(home / "a.csv")
    _, command = report("--gt", f"../home/{USER}/farm/labels/val", "--pred", f"../home/{USER}/a.csv")
    assert "--gt farm/labels/val --pred a.csv " in command


def test_inputs_far_apart_are_to_be_put_side_by_side(report, home, tmp_path):
    gt, a, b = write_yolo_set(tmp_path / "disk/farm"), write_run(home / "a/run.csv"), write_run(home / "b/run.csv")
    links = {"farm": tmp_path / "disk/farm", "input-2/run.csv": a, "input-3/run.csv": b}
    text, _ = report("--gt", gt, "--pred", a, "--pred", b, side_by_side=links)
    assert "Run this in a folder that holds farm, input-2, input-3." in text


def test_a_zip_a_class_list_and_the_home_folder_itself(report, home):
    with zipfile.ZipFile(home / "gt.zip", "w") as archive:
        archive.writestr("cow.txt", "0 0.5 0.5 0.2 0.2\n")
    shutil.copy(SAMPLES / "photos/cow.jpg", home)
    names, pred = write(home / "names.txt", "cow\n"), write_run(home / "a.csv")
    _, command = report("--gt", home / "gt.zip", "--gt-names", names, "--pred", pred, "--images", home)
    assert "--gt gt.zip --pred a.csv --images cow.jpg --gt-names names.txt " in command


def test_images_that_are_named_by_absolute_paths(report, home):
    images = [
        {"id": number, "file_name": f"{home}/photos/{name}", "width": 50, "height": 50}
        for number, name in enumerate(("day/1.jpg", "night/1.jpg"))
    ]
    labels = [{"id": number, "image_id": number, "category_id": 1, "bbox": [0, 0, 90, 90]} for number in (0, 1)]
    gt = {"images": images, "annotations": labels, "categories": [{"id": 1, "name": "cow"}]}
    rows = f"{home}/photos/day/1.jpg,cow,0,0,9,9,0.9\nC:\\Users\\{USER}\\other.jpg,cow,0,0,9,9,0.9\n"
    pred = write(home / "a.csv", f"image,label,x1,y1,x2,y2,score\n{rows}")
    text, _ = report("--gt", write(home / "gt.json", json.dumps(gt)), "--pred", pred)
    assert "night/1.jpg" in text
    assert "other.jpg" in text


def test_a_warning_that_is_counted_again_names_no_path(report, home):
    rows = "a.jpg,cow,0,0,9,9\n" * 2 + "b.jpg,dog,0,0,9,9\n" * 2 + "b.jpg,dog,20,20,30,30\n"
    gt = write(home / "gt.csv", f"image,label,x1,y1,x2,y2\n{rows}")
    pred = write(home / "a.csv", "image,label,x1,y1,x2,y2,score\nb.jpg,dog,0,0,9,9,0.9\na.jpg,cow,0,0,9,9,0.9\n")
    text, _ = report("--gt", gt, "--pred", pred, "--classes", "dog")
    assert "1 box repeated exactly, the first on b.jpg" in text


def test_short_image_names_stay_distinct():
    names = [f"/a/{USER}/1.jpg", f"/b/{USER}/1.jpg", "1.jpg", "/"]
    assert short_image_names(names) == {names[0]: "1.jpg (2)", names[1]: "1.jpg (3)"}
    assert short_image_names(["/x/a/1.jpg", "/x/b/2.jpg", "c/3.jpg"]) == {"/x/a/1.jpg": "1.jpg", "/x/b/2.jpg": "2.jpg"}
