"""What a command may write over, and what it leaves when it refuses."""

import json
import os
import shutil
import stat
import zipfile
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

from tests.cli.support import DATA, snapshot, write_scene

RELEASED = Path(__file__).parent.parent / "released/outputs"
CONVERT = ("convert", "--gt", "gt.csv", "--images", "photos")
# Every way to write one file, without the file's name.
SINGLE = {
    "convert": (*CONVERT, "--to", "csv", "--out"),
    "nms --out": ("nms", *DATA, "--out"),
    "nms --trace": ("nms", *DATA, "--trace"),
    "eval": ("eval", *DATA, "--trace"),
    "report": ("report", *DATA, "--out"),
}
every_command = pytest.mark.parametrize("command", SINGLE.values(), ids=SINGLE)


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path)


@pytest.fixture
def refused(run):
    """Gives the message, having checked the status, that it is the only line, and that nothing changed."""

    def call(*arguments):
        before, done = snapshot(), run(*arguments)
        assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), done.err
        assert snapshot() == before
        return done.err

    return call


def only_image_a():
    for name in ("gt.csv", "pred.csv"):
        lines = Path(name).read_text().splitlines(keepends=True)
        Path(name).write_text("".join(line for line in lines if not line.startswith("b.")))


@every_command
@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("target", ["gt.csv", "photos/a.png", "photos/unpaired.png"])
def test_an_input_is_refused_under_any_name_even_with_overwrite(refused, command, link, target):
    link(target, "link.csv")
    assert "is one of the input files" in refused(*command, "link.csv", "--overwrite")


@every_command
def test_the_refusal_comes_before_any_box_is_read(refused, command):
    Path("gt.csv").write_text("not a table")
    assert "is one of the input files" in refused(*command, "photos/../gt.csv")


@pytest.mark.parametrize("out", ["missing/../gt.csv", "link.csv"])
def test_a_path_through_a_missing_folder_does_not_reach_an_input(refused, out):
    Path("link.csv").symlink_to("missing/../gt.csv")
    assert "a missing folder" in refused(*SINGLE["eval"], out, "--overwrite")


@pytest.mark.parametrize("out", ["photos.zip", "gt.zip"])
def test_a_zip_that_holds_inputs_is_an_input(refused, out):
    shutil.make_archive("photos", "zip", "photos")
    with zipfile.ZipFile("gt.zip", "w") as archive:
        archive.write("gt.csv")
    flags = ("--gt", "gt.zip", "--images", "photos.zip", "--to", "yolo", "--out", out, "--overwrite")
    assert "is one of the input files" in refused("convert", *flags)


@pytest.mark.parametrize(
    "flags",
    [
        ("eval", *DATA, "--gt-names", "side.csv", "--trace"),
        ("eval", *DATA, "--pred-names", "side.csv", "--trace"),
        ("nms", *DATA, "--served", "side.csv", "--out"),
        ("report", *DATA, "--pred", "side.csv", "--out"),
        ("report", *DATA, "--pred", "pred.csv", "--read-b", "pred-names=side.csv", "--out"),
    ],
)
def test_every_flag_that_names_a_file_makes_it_an_input(refused, flags):
    shutil.copy("pred.csv", "side.csv")
    assert "is one of the input files" in refused(*flags, "side.csv", "--overwrite")


@pytest.mark.parametrize("found", ["set/data.yaml", "set/images/unpaired.png"])
def test_so_are_the_class_list_and_the_photos_found_beside_the_labels(run, refused, found):
    run(*CONVERT, "--to", "yolo", "--out", "set")
    shutil.copytree("photos", "set/images")
    message = refused("eval", "--gt", "set/labels", "--pred", "pred.csv", "--trace", found, "--overwrite")
    assert "is one of the input files" in message


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_two_outputs_cannot_be_one_file(refused, link):
    if link:
        shutil.copy("pred.csv", "kept.csv")
        link("kept.csv", "trace.csv")
    message = refused("nms", *DATA, "--out", "kept.csv", "--trace", "trace.csv" if link else "KEPT.csv", "--overwrite")
    assert "are the same file" in message


@pytest.mark.parametrize(
    "flags",
    [
        ("eval", "--pred", "pred.csv", "--trace", "set/labels/trace.csv"),
        ("nms", "--pred", "pred.csv", "--out", "shortcut/new/kept.json"),
        ("convert", "--to", "coco", "--out", "set/labels/coco.json"),
        ("convert", "--to", "voc", "--out", "set/labels/voc"),
        ("draw", "--pred", "pred.csv", "--out", "set/labels/drawn"),
    ],
)
def test_an_output_that_the_next_run_would_read_is_refused(run, refused, flags):
    run(*CONVERT, "--to", "yolo", "--out", "set")
    Path("shortcut").symlink_to("set/labels")
    assert "among the input labels in set/labels" in refused(*flags, "--gt", "set/labels", "--overwrite")


def test_what_no_run_would_read_may_lie_among_the_inputs_and_be_made_again(run):
    run(*CONVERT, "--to", "voc", "--out", "set")
    flags = ("--gt", "set", *DATA[2:])
    for _ in range(2):
        assert run("report", *flags, "--out", "set/report.html").status == 0
        assert run("eval", *flags, "--trace", "set/.runs/trace.csv").status == 0
        assert run("draw", *flags, "--out", "photos/drawn").status == 0


@every_command
def test_other_labels_are_replaced_only_with_overwrite(run, refused, command):
    shutil.copy("gt.csv", "other.csv")
    assert "--overwrite" in refused(*command, "other.csv")
    assert run(*command, "other.csv", "--overwrite").status == 0
    assert Path("other.csv").read_bytes() != Path("gt.csv").read_bytes()


@pytest.mark.parametrize("name", SINGLE)
def test_a_second_run_replaces_a_trace_or_a_report_but_no_boxes(run, name):
    assert run(*SINGLE[name], "out.csv").status == 0
    assert run(*SINGLE[name], "out.csv").status == (2 if name in ("convert", "nms --out") else 0)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (("eval", "--trace", "trace.csv"), "trace.csv"),
        (("report", "--out", "report.html"), "report.html"),
        (("draw", "--out", "."), "a.png"),
    ],
)
def test_what_the_released_version_made_is_replaced(run, flags, name):
    shutil.copy(RELEASED / name, name)
    assert run(*flags, *DATA, "--iou", 0.3).status == 0
    assert Path(name).read_bytes() != (RELEASED / name).read_bytes()


def test_a_trace_with_someones_notes_and_another_page_are_kept(refused):
    Path("trace.csv").write_text((RELEASED / "trace.csv").read_text("utf-8").replace("\n", ",note\n"), "utf-8")
    Path("page.html").write_text("<!doctype html><title>On the boxlens report</title>")
    assert "is not a trace that boxlens made" in refused(*SINGLE["eval"], "trace.csv")
    assert "is not a report that boxlens made" in refused(*SINGLE["report"], "page.html")


def test_an_empty_file_is_replaced_unless_it_may_be_a_label_file(run, refused):
    for name in ("tmp.x7Kq", "background.txt"):
        Path(name).touch()
    assert run(*SINGLE["eval"], "tmp.x7Kq").status == 0
    assert "already exists" in refused(*SINGLE["eval"], "background.txt")


@every_command
def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_a_link(run, command):
    Path("store").mkdir()
    Path("store/old.csv").write_text("old")
    Path("store/old.csv").chmod(0o664)
    Path("link.csv").symlink_to("store/old.csv")
    assert run(*command, "link.csv", "--overwrite").status == 0
    assert Path("link.csv").is_symlink()
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in Path("store").iterdir()] == [("old.csv", 0o664)]
    assert b"cat" in Path("store/old.csv").read_bytes()


def test_a_new_file_has_the_usual_permissions(run):
    run(*SINGLE["eval"], "new/trace.csv")
    assert Path("new/trace.csv").stat().st_mode == Path("gt.csv").stat().st_mode


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ("photos", "is a folder"),
        ("gt.csv/t.csv", "is not a folder"),
        ("x" * 300, "too long"),
        ("loop", "cannot be written"),
    ],
)
def test_a_place_that_cannot_be_written_is_one_line(refused, out, words):
    Path("loop").symlink_to("loop")
    assert words in refused(*SINGLE["eval"], out)


def test_draw_replaces_a_photo_only_with_overwrite_and_an_input_never(run, refused):
    shutil.copytree("photos", "album")
    described = PngImagePlugin.PngInfo()
    described.add_text("Description", "Protocol: a day in the yard")
    Image.new("RGB", (4, 4)).save("album/a.png", pnginfo=described)
    assert "album/a.png: already exists, and is not a picture" in refused("draw", *DATA, "--out", "album")
    assert "among the input photos" in refused("draw", *DATA, "--out", "photos", "--overwrite")
    assert run("draw", *DATA, "--out", "album", "--overwrite").status == 0
    assert Path("album/unpaired.png").read_bytes() == Path("photos/unpaired.png").read_bytes()
    drawn_again = ("draw", *DATA[:4], "--images", "drawn", "--out", "drawn", "--overwrite")
    run("draw", *DATA, "--out", "drawn")
    assert "is one of the input files" in refused(*drawn_again)


def test_draw_removes_the_earlier_runs_pictures_and_nothing_else(run):
    run("draw", *DATA, "--out", "out")
    run("draw", *DATA, "--out", "out/another-run")
    shutil.copy("out/b.png", "out/for-the-slides.png")
    shutil.copy("photos/b.png", "out/photo.png")
    before = snapshot("out")
    only_image_a()
    assert "Removed 1 picture" in run("draw", *DATA, "--out", "out").err
    assert before.keys() - snapshot("out").keys() == {Path("out/b.png")}


def test_pictures_of_the_released_version_are_removed_only_with_overwrite(run, refused):
    Path("out").mkdir()
    shutil.copy(RELEASED / "a.png", "out/old.png")
    assert "1 picture of an earlier run" in refused("draw", *DATA, "--out", "out")
    assert run("draw", *DATA, "--out", "out", "--overwrite").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.png", "b.png"]


@pytest.mark.parametrize("format_name", ["yolo", "voc", "coco"])
def test_a_folder_of_labels_is_replaced_only_with_overwrite_and_keeps_other_files(run, refused, format_name):
    command = (*CONVERT, "--to", format_name, "--out", "out")
    run(*command)
    Path("out/notes.txt").write_text("mine")
    assert "--overwrite" in refused(*command)
    Path("gt.csv").write_text(Path("gt.csv").read_text().replace("cat", "dog"))
    assert (run(*command, "--overwrite").status, run(*command[:-1], "fresh").status) == (0, 0)
    made = {path.relative_to("out"): content for path, content in snapshot("out").items()}
    assert made.pop(Path("notes.txt")) == b"mine"
    assert made == {path.relative_to("fresh"): content for path, content in snapshot("fresh").items()}


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("yolo", "yolo", "labels/b.txt"),
        ("voc", "voc", "Annotations/b.xml"),
        ("voc", "yolo", "Annotations/a.xml"),
        ("coco", "csv", "labels.json"),
    ],
)
def test_a_folder_of_labels_never_mixes_two_runs(run, refused, first, second, left):
    run(*CONVERT, "--to", first, "--out", "out")
    only_image_a()
    assert left in refused(*CONVERT, "--to", second, "--out", "out", "--overwrite")


def test_coco_files_of_other_names_are_another_run_too(run, refused):
    for name in ("train.json", "val.json"):
        run(*CONVERT, "--to", "coco", "--out", name)
    Path("out").mkdir()
    Path("out/settings.json").write_text(json.dumps({"epochs": 3}))
    assert run("convert", "--gt", "train.json", "--to", "coco", "--out", "out").status == 0
    assert "(train.json)" in refused("convert", "--gt", "val.json", "--to", "coco", "--out", "out")


def test_a_data_set_can_gain_a_format_beside_its_source(run):
    run(*CONVERT, "--to", "voc", "--out", "set")
    assert run("convert", "--gt", "set/Annotations", "--to", "yolo", "--out", "set").status == 0


def test_nms_writes_both_files_or_neither(run, tmp_path):
    Path("kept.csv").write_text("old")
    before = snapshot()
    done = run("nms", *DATA, "--out", "kept.csv", "--trace", "/dev/full", "--overwrite")
    assert (done.status, done.err) == (2, "error: /dev/full: cannot be written (No space left on device).\n")
    assert snapshot() == before
