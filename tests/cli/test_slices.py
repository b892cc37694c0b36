"""`boxlens slices`, and the table of fields for the images."""

import json

import pytest

import boxlens
from tests.cli.support import DATA, write_scene
from tests.reports import command_in
from tests.support import real


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, images=("a", "b", "c"))
    return tmp_path


def objects_by(run, field, *flags):
    ended = run("slices", *DATA, "--by", field, "--json", *flags)
    assert ended.status == 0, ended.err
    return {group["value"]: group["objects"] for group in json.loads(ended.out)["groups"]}


def test_kaist_by_occlusion_and_with_heavy_occlusion_ignored(run):
    flags = "--gt", real("kaist") / "gt.json", "--pred", real("kaist") / "pred.json", "--json"
    groups = json.loads(run("slices", *flags, "--by", "occlusion").out)["groups"]
    assert [(each["counts"]["tp"], each["counts"]["fn"]) for each in groups] == [(2351, 326), (387, 93), (137, 96)]
    assert {each["precision"] for each in groups} == {None}
    counts = json.loads(run("eval", *flags, "--ignore", "occlusion=2").out)["counts"]
    assert (counts["tp"], counts["fp"], counts["fn"]) == (2739, 1898, 418)


def test_kaists_weak_slices_start_with_its_small_people_and_each_is_well_below_the_rest(run):
    flags = "--gt", real("kaist") / "gt.json", "--pred", real("kaist") / "pred.json", "--json"
    weak = json.loads(run("slices", *flags).out)["weak"]
    assert (weak[0]["where"], weak[0]["metric"]) == (["height<43"], "recall")
    assert ["occlusion>=1"] in [each["where"] for each in weak]
    assert min(each["rest"] - each["value"] for each in weak) >= 0.1


@pytest.mark.parametrize(
    "table",
    [
        b"image,light\na.png,day\nb.png,night\nc.png,night\n",
        b"light,file_name\nday,a\nnight,b\nnight,c",
        b"\xef\xbb\xbfPhoto;light\r\na.png;day\r\nb.png;night\r\nc.png;night\r\n;\r\n",
        b"path, light\n/data/val/a.png, day\n/data/val/b.png, night \n\n/data/val/c.png, night\n",
        b",image,light\n0,a.jpg,day\n1,b.jpg,night\n2,c.jpg,night\n3,c.jpg,night\n",
        "image\tlight\na.png\tday\nb.png\tnight\nc.png\tnight\n".encode("utf-16"),
        b"Scenes,\n,\nimage,light\na.png,day\nb.png,night\nc.png,night\n",
        b",light\na.png,day\nb.png,night\nc.png,night\n",
        b"sep=;\r\nimage;light\r\na.png;day\r\nb.png;night\r\nc.png;night\r\n",
    ],
)
def test_a_table_as_people_save_it_gives_its_fields(run, scene, table):
    (scene / "meta.csv").write_bytes(table)
    assert objects_by(run, "light", "--metadata", "meta.csv") == {"day": 1, "night": 2}
    data = boxlens.load("gt.csv", "pred.csv", metadata="meta.csv")
    assert boxlens.evaluate(data, where="light=night").counts.tp == 2
    assert not [each for each in data.warnings if "meta.csv" in each]


@pytest.mark.parametrize("typed", ["Night", "NIGHT", "NIght", "night.", "ｎｉｇｈｔ"])
def test_a_value_typed_in_two_ways_is_one(scene, typed):
    (scene / "meta.csv").write_text(f"image,light\na.png,day\nb.png,night\nc.png,{typed}\n", "utf-8")
    data = boxlens.load("gt.csv", "pred.csv", metadata="meta.csv")
    assert boxlens.evaluate(data, where="light=night").counts.tp == 2
    assert f'Counted "{typed}" as "night".' in " ".join(data.warnings)


@pytest.mark.parametrize("ids", [("aB3x", "Ab3X", "ab3x"), ("xK9_pQ", "zT4-Lm", "zt4-lm")])
def test_ids_that_differ_only_in_capitals_stay_apart(run, scene, ids):
    (scene / "meta.csv").write_text("image,source\na.png,{}\nb.png,{}\nc.png,{}\n".format(*ids))
    assert objects_by(run, "source", "--metadata", "meta.csv") == dict.fromkeys(ids, 1)
    data = boxlens.load("gt.csv", "pred.csv", metadata="meta.csv")
    assert boxlens.evaluate(data, where={"source": ids[2]}).counts.tp == 1
    assert not [each for each in data.warnings if "meta.csv" in each]


def test_rows_and_images_that_do_not_fit_are_counted_and_missing_is_a_value(run, scene):
    (scene / "meta.csv").write_text("image,light\na.png,day\nb.png,\nx.png,day\ny.png,night\n")
    ended = run("eval", *DATA[:4], "--metadata", "meta.csv", "--where", "light=missing", "--json")
    assert 'meta.csv has 2 rows that fit no image: "x.png"' in ended.err
    assert "meta.csv has no row for 1 image (c.png)" in ended.err
    assert json.loads(ended.out)["counts"]["tp"] == 2


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("image,light\nx.png,day\n", "no column names the images"),
        ("image,light\na.png,day\na.png,night\n", 'lines 2 and 3: "a.png" has two values of light'),
        ("image,light,light\na.png,day,day\n", 'two columns are called "light"'),
        ("a.png,day\nb.png,night\nc.png,night\n", "expected a header"),
        ("image\na.png\n", "expected a header"),
        ("", "expected a header"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(run, scene, table, words):
    (scene / "meta.csv").write_text(table)
    ended = run("eval", *DATA, "--metadata", "meta.csv")
    assert (ended.status, words in ended.err) == (2, True), ended.err


def test_the_report_is_reproduced_with_the_table_and_nothing_overwrites_it(run, scene):
    (scene / "meta.csv").write_text(table := "image,light\na.png,day\nb.png,night\nc.png,night\n")
    flags = *DATA, "--metadata", "meta.csv"
    assert run("report", *flags, "--where", "light=night", "--out", "first.html").status == 0
    assert run(*command_in((scene / "first.html").read_text("utf-8"))).status == 0
    assert (scene / "first.html").read_bytes() == (scene / "report.html").read_bytes()
    assert run("nms", *flags, "--out", "meta.csv", "--overwrite").status == 2
    assert (scene / "meta.csv").read_text() == table


def test_brightness_and_blur_are_measured_on_request(run, scene):
    assert "add --measure-photos" in run("slices", *DATA).out
    assert sum(objects_by(run, "brightness").values()) == 3
    assert "none are open (--images)" in run("slices", *DATA[:4], "--by", "blur").err
