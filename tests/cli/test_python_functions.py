"""Whatever a command does, a function does, with the same result."""

import json
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import boxlens
from tests.cli.support import DATA, snapshot, write_scene
from tests.support import SAMPLES, random_sides

LABELS, RAW = SAMPLES / "labels.json", SAMPLES / "detr-first-layer.csv"
BOX = [0, 0, 10, 10]


@pytest.fixture
def on_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path)
    return boxlens.load(*DATA[1::2])


def test_suppression(run):
    flags = "--nms-iou", 0.6, "--class-nms", "person=0.3", "--conf", 0.3, "--sweep", "--served", RAW, "--json"
    printed = json.loads(run("nms", "--gt", LABELS, "--pred", RAW, *flags).out)
    data = boxlens.load(LABELS, RAW)
    cleaned = boxlens.suppress(data, 0.6, class_nms={"person": 0.3}, conf=0.3)
    assert printed == json.loads(json.dumps(cleaned.to_dict() | cleaned.sweep() | {"fault": cleaned.fault(data)}))
    assert cleaned.after.counts == boxlens.evaluate(data, conf=0.3, nms="greedy_0.6,person=0.3").counts
    by_class = boxlens.evaluate(data, conf=0.3, nms=printed["nms_by_class"]).classes
    assert all(by_class[name]["f1"] == best["f1"] for name, best in printed["recommended_by_class"].items())


@pytest.mark.parametrize(
    ("out", "command", "function"),
    [
        ("kept.csv", ["nms"], lambda data, out: boxlens.suppress(data).save(out)),
        ("drawn", ["draw"], lambda data, out: boxlens.evaluate(data).draw_all(out)),
        ("one.html", ["report"], lambda data, out: boxlens.evaluate(data).report(out)),
        (
            "two.html",
            ["report", "--nms-b", "greedy_0.5"],
            lambda data, out: boxlens.compare(data, nms_b="greedy_0.5").report(out),
        ),
        (
            "start.xml",
            ["convert", "--to", "cvat", "--class-conf", "cat=0.85"],
            lambda data, out: boxlens.convert(data, "cvat", out, predictions=True, class_conf={"cat": 0.85}),
        ),
    ],
)
def test_a_function_writes_the_commands_files_and_spares_the_inputs(run, on_disk, tmp_path, out, command, function):
    assert run(*command, *DATA, "--out", f"command/{out}").status == 0
    written = function(on_disk, f"function/{out}")
    assert written.paths
    for path in written.paths:
        is_same = path.read_bytes() == (tmp_path / "command" / path.relative_to("function")).read_bytes()
        assert is_same
    before = snapshot()
    with pytest.raises(boxlens.InputError, match="input files"):
        function(on_disk, "gt.csv")
    assert snapshot() == before


def test_the_inputs_are_still_found_and_spared_after_a_change_of_folder(on_disk, tmp_path, monkeypatch):
    (tmp_path / "fields.csv").write_text(fields := "image,light\na.png,day\nb.png,night\n")
    data = boxlens.load(*DATA[1::2], metadata="fields.csv")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert not boxlens.evaluate(data).draw_all("drawn").warnings
    with pytest.raises(boxlens.InputError, match="input files"):
        boxlens.convert(data, "csv", "../fields.csv", overwrite=True)
    assert (tmp_path / "fields.csv").read_text() == fields


@pytest.mark.parametrize(
    ("images", "classes", "is_same"),
    [
        ("ab", ["Cat", "dog"], True),
        ("ab", ["chat", "chien"], True),
        ("ab", ["cat", "cat"], False),
        ("ab", ["dog", "cat"], False),
        ("ba", ["cat", "dog"], False),
        ("aa", ["cat", "dog"], False),
    ],
)
def test_runs_are_compared_only_on_labels_of_the_same_images_and_classes(tmp_path, images, classes, is_same):
    def loaded(name, images, classes):
        rows = (f"{image}.jpg,{label},0,0,10,10" for image, label in zip(images, classes, strict=True))
        (path := tmp_path / name).write_text("\n".join(["image,label,x1,y1,x2,y2", *rows]))
        return boxlens.load(path, path)

    a, b = loaded("a.csv", "ab", ["cat", "dog"]), loaded("b.csv", images, classes)
    if is_same:
        assert boxlens.compare(a, b).b.counts.tp == 2
    else:
        with pytest.raises(boxlens.InputError, match="different labels"):
            boxlens.compare(a, b)


def test_numpys_numbers_are_numbers(on_disk):
    assert boxlens.suppress(on_disk, np.float32(0.5)).to_dict() == boxlens.suppress(on_disk, 0.5).to_dict()
    result = boxlens.evaluate(on_disk)
    assert result.best_class_conf(min_recall=np.float32(0.5)) == result.best_class_conf(min_recall=0.5)


def test_pre_annotations_are_those_of_the_slice(on_disk):
    def written(where):
        return boxlens.convert(on_disk, "cvat", "a.xml", predictions=True, overwrite=True, where=where).summary

    assert written("score>0.85").startswith("Wrote 2 boxes on 2 images")
    assert written("image=b.png").startswith("Wrote 2 boxes on 1 image")
    assert [image.get("name") for image in ElementTree.parse("a.xml").iter("image")] == ["b.png"]


def test_pre_annotations_cannot_be_chosen_by_a_field_of_the_labels(on_disk, tmp_path):
    (tmp_path / "posed.csv").write_text("image,label,x1,y1,x2,y2,pose\na.png,cat,0,0,1,10,up\nb.png,cat,0,0,1,10,up\n")
    with pytest.raises(boxlens.InputError, match="Only labels have pose"):
        boxlens.convert(
            boxlens.load("posed.csv", "pred.csv", "photos"), "cvat", "a.xml", predictions=True, where="pose=up"
        )


@pytest.mark.parametrize("setting", ["where", "ignore"])
@pytest.mark.parametrize("order", [1, -1])
def test_runs_are_not_compared_on_different_slices(on_disk, tmp_path, setting, order):
    (tmp_path / "meta.csv").write_text("image,light\na.png,day\nb.png,night\n")
    described = boxlens.load(*DATA[1::2], metadata="meta.csv")
    with pytest.raises(boxlens.InputError, match="light = night does not choose the same"):
        boxlens.compare(*[described, on_disk][::order], **{setting: "light=night"})
    assert boxlens.compare(described, described, **{setting: "light=night"}).b.counts.tp == 1


def test_a_report_says_that_its_command_needs_names_that_came_from_no_file(on_disk, tmp_path):
    (tmp_path / "ids.csv").write_text((tmp_path / "pred.csv").read_text().replace("cat", "0"))
    boxlens.evaluate(boxlens.load("gt.csv", "ids.csv", pred_names=["cat"])).report("named.html")
    boxlens.evaluate(on_disk).report("plain.html")
    assert ["--pred-names FILE" in (tmp_path / name).read_text() for name in ("named.html", "plain.html")] == [
        True,
        False,
    ]


def test_labels_are_converted_and_replace_nothing_unasked(on_disk):
    assert "Wrote 2 boxes on 2 images" in repr(boxlens.convert(boxlens.load("gt.csv", [], "photos"), "coco", "a.json"))
    assert boxlens.evaluate(boxlens.load("a.json", "pred.csv")).counts == boxlens.evaluate(on_disk).counts
    with pytest.raises(boxlens.InputError, match="already exists"):
        boxlens.convert(on_disk, "coco", "a.json")
    assert boxlens.convert(on_disk, "coco", "a.json", overwrite=True).paths


@pytest.mark.parametrize("wrap", [np.array, lambda boxes: iter([np.array(boxes)])])
def test_boxes_in_memory_can_be_reported_and_saved(tmp_path, wrap):
    data = boxlens.load(wrap([BOX, [20, 0, 30, 10]]), wrap([[*BOX, 0.9], [*BOX, 0.8]]))
    boxlens.evaluate(data).report(tmp_path / "report.html")
    assert "The boxes came from no file" in (tmp_path / "report.html").read_text("utf-8")
    assert "Wrote 1 box" in boxlens.suppress(data).save(tmp_path / "kept.csv").summary


def test_suppression_needs_no_labels():
    cleaned = boxlens.suppress(boxlens.load([], [[*BOX, 0.9], [*BOX, 0.8]]))
    assert (cleaned.suppressed, "Extra boxes" in cleaned._repr_html_()) == (1, True)


def test_a_wrong_class_is_the_first_suspect():
    gt = [{"boxes": [BOX], "labels": ["cat" if image % 2 else "dog"]} for image in range(40)]
    pred = [entry | {"scores": [0.95]} for entry in gt]
    gt[3] = gt[3] | {"labels": ["dog"]}
    first = boxlens.suspects(boxlens.load(gt, pred)).iloc[0]
    assert first.iloc[:6].tolist() == ["3", "wrong_class", "G1", "dog", tuple(BOX), "cat"]


@pytest.mark.parametrize("class_name", [None, "2"])
def test_every_figure_is_plotlys(class_name):
    gt, pred = random_sides(1, images=8)
    a, b = boxlens.load(gt, pred), boxlens.load(gt, random_sides(2, images=8)[1])
    shared = ("precision_recall", "confidence", "ap_by_iou")
    offers = {
        boxlens.evaluate(a): (*shared, "scores", "reliability", "errors", "error_costs"),
        boxlens.compare(a, b): shared,
        boxlens.suppress(a): ("costs", "f1"),
    }
    for result, names in offers.items():
        assert all(len(result.figure(name, class_name).data[0].x) for name in names)
        with pytest.raises(boxlens.InputError, match=f"expected one of {', '.join(names)}"):
            result.figure("pie")


def test_names_stay_text_in_a_notebook():
    gt = {"boxes": [BOX], "labels": ["<b>"]}
    data, settings = boxlens.load(gt, gt | {"scores": [0.9]}), {"class_conf": {"<b>": 0.5}}
    for result in (boxlens.suppress(data, **settings), boxlens.compare(data, nms_b="greedy_0.5", **settings)):
        shown = result._repr_html_()
        assert ("<table>" in shown, "&lt;b&gt;" in shown, "<b>" in shown) == (True, True, False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: boxlens.compare(data), "Give two runs"),
        (lambda data: boxlens.compare(data, boxlens.load([[5, 5, 9, 9]], [])), "different labels"),
        (lambda data: boxlens.compare(data, data, best_f1=True, class_conf="object=0.5"), "--class-conf"),
        (lambda data: boxlens.compare(data, nms_b="greedy_0.5,cow=0.1"), "no class of this data"),
        (lambda data: boxlens.compare(data, boxlens.load([BOX], [BOX], class_map="*=a")), "different class_map"),
        (lambda data: boxlens.suppress(data, "high"), "must be a number"),
        (lambda data: boxlens.suppress(data, 0.3, method="soft-gaussian"), "Give sigma"),
        (lambda data: boxlens.suppress(data, nms="greedy_0.5"), "nms_iou"),
        (lambda data: boxlens.convert(data, "coco", "a.json", conf=0.5), "predictions=True"),
        (lambda data: boxlens.evaluate(data).best_class_conf(0.9, 0.9), "either"),
        (lambda data: boxlens.open_app(pickle.loads(pickle.dumps(data))), "in this process"),
        (lambda data: boxlens.evaluate(data, where="score>0.5").figure("error_costs"), "both kinds of error"),
        (lambda data: boxlens.evaluate(boxlens.load([BOX], [BOX])).figure("error_costs"), "with scores"),
        (lambda data: boxlens.evaluate(data).missed_gates(fail_under=0.9), "expected NAME=VALUE"),
        (lambda data: boxlens.evaluate(data).missed_gates(fail_over=0), "expected NAME=VALUE"),
        (lambda data: boxlens.open_app("labels.json"), "boxlens.load"),
        (lambda data: boxlens.load([BOX], [[*BOX, 0.9], [np.nan, 0, 5, 5, 0.9]], strict=True), "strict"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(boxlens.InputError, match=message):
        call(boxlens.load([BOX], [[*BOX, 0.9]]))


@pytest.mark.parametrize(
    "call",
    [
        lambda data: boxlens.evaluate(data).figure(),
        lambda data: boxlens.evaluate(data).best_class_conf(),
        lambda data: boxlens.evaluate(data).by("size"),
        lambda data: boxlens.evaluate(data).weak_slices(),
        lambda data: boxlens.evaluate(data).missed_gates(fail_over="fp=0"),
        lambda data: boxlens.compare(data, data).figure(),
        lambda data: boxlens.convert(data, "coco", "a.json"),
        boxlens.suspects,
    ],
)
def test_what_needs_labels_says_so(call):
    with pytest.raises(boxlens.InputError, match="needs the labels"):
        call(boxlens.load(None, [[*BOX, 0.9]]))


def test_a_notebook_gives_no_verdict_without_labels():
    data = boxlens.load(None, [[*BOX, 0.9]])
    for result, column in ((boxlens.evaluate(data), "Median score"), (boxlens.compare(data, data), "In both")):
        assert (column in result._repr_html_(), "Precision" in result._repr_html_()) == (True, False)


def test_importing_loads_nothing_slow():
    slow = ("streamlit", "pandas", "plotly", "scipy", "jinja2", "click", "rich", "uvicorn")
    script = f"import sys, boxlens; print([name for name in {slow} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
