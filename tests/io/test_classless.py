"""One side has no classes, or only their ids."""

import pytest
from streamlit.testing.v1 import AppTest

import boxlens
from boxlens.app.widgets.open_data import Request
from boxlens.io.loading import source_from
from tests.io.support import counts, refused
from tests.support import ROOT, tp_fp_fn

PETS = {"gt.csv": "image,label,x1,y1,x2,y2\na,cat,0,0,9,9\na,dog,20,0,29,9"}
CATS = {"gt.csv": PETS["gt.csv"].replace("dog", "cat")}
BARE = {"run.csv": "image,score,x1,y1,x2,y2\na,0.9,0,0,9,9\na,0.8,20,0,29,9"}
IDS = {"a.txt": "0 0.9 0 0 9 9\n1 0.8 20 0 29 9"}


@pytest.mark.parametrize(("gt", "pred"), [(PETS, BARE), (BARE, PETS), (BARE, CATS), (IDS, BARE), (BARE, IDS)])
def test_no_classes_against_classes_is_asked_about_and_a_class_map_answers(load, gt, pred):
    with refused("its boxes have no class", "have classes", "--class-map '*=object'"):
        boxlens.evaluate(load(gt, pred))
    assert tp_fp_fn(boxlens.evaluate(load(gt, pred), class_map="*=object")) == (2, 0, 0)
    assert counts(load(gt, pred, class_map="*=object")) == (2, 0, 0)
    assert counts(load(gt, pred, pred_fix="as-written")) == (0, 2, 2)


def test_predictions_without_a_class_take_the_only_class_of_the_labels(load):
    data = load(CATS, BARE)
    assert (counts(data), data.classes, data.warnings) == ((2, 0, 0), ("cat",), [])
    assert counts(load(CATS, BARE, class_map="*=object")) == (2, 0, 0)


def test_a_class_map_pairs_bare_ids_with_names(load):
    data = load(PETS, IDS, class_map={0: "cat", 1: "dog"})
    assert (counts(data), data.warnings) == ((2, 0, 0), [])
    with refused("its classes are numbers (0, 1)"):
        load(PETS, IDS, class_map={"cat": "kitten"})


def test_the_boxes_alone_show_the_notation_of_a_table_without_classes(load):
    rows = [(f"{n}.jpg", 10 * n, 5 * n) for n in range(1, 13)]
    gt = "image,label,x1,y1,x2,y2\n" + "".join(f"{i},c{x},{x},{y},{x + 8},{y + 4}\n" for i, x, y in rows)
    pred = "image,score,x,y,w,h\n" + "".join(f"{i},0.5,{x + 4},{y + 2},8,4\n" for i, x, y in rows)
    assert counts(load({"gt.csv": gt}, {"run.csv": pred}, class_map="*=object")) == (12, 0, 0)


@pytest.mark.slow
def test_the_app_asks_and_its_answer_is_the_class_map(folder_of):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60).run()
    app.session_state["request"] = Request(
        source_from("gt", folder_of(PETS)), [source_from("pred", folder_of(BARE))], []
    )
    app.switch_page("pages/data_page.py").run()
    assert any("have no class" in each.value for each in app.warning)
    assert any("TP 2" in each.value for each in app.caption)
    next(each for each in app.button if each.label.startswith("Judge the boxes alone")).click().run()
    view = app.session_state["view"]
    assert (view.loaded.classes, view.loaded.warnings, [*app.exception]) == (("object",), [], [])
