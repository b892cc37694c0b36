import numpy as np
import pytest

from boxlens.api import diagnose
from boxlens.features.review.suspects import Kind, Shape
from boxlens.features.review.task import Case
from boxlens.io.workspace import samples
from tests.features.review.support import GT, PRED, case_of, run_of
from tests.support import indoor_flags, random_sides


def kinds_by_image(case):
    return {suspect.image.name: suspect.kind for suspect in case.suspects}


def test_each_kind_is_found_with_its_evidence_and_nothing_else():
    assert {suspect.image.name: (suspect.kind, suspect.evidence) for suspect in case_of().suspects} == {
        "missing.jpg": (Kind.MISSING, "The model sees “cat” here (P3, score 0.95), and no label fits that box."),
        "class.jpg": (
            Kind.WRONG_CLASS,
            "The model sees “dog” (P3, score 0.90) where the label says “cat” (G3): IoU 1.00.",
        ),
        "loose.jpg": (Kind.LOOSE, "The model draws this “cat” (G3) differently (P3, score 0.90): IoU 0.50."),
        "twice.jpg": (Kind.TWICE, "This “cat” (G4) lies on “cat” (G3), with IoU 0.90."),
        "unsupported.jpg": (
            Kind.UNSUPPORTED,
            "The model sees nothing at this “cat” (G3), though it finds 10 of the class's 11 other labels.",
        ),
    }


def test_classes_that_were_never_labelled_are_one_notice():
    assert case_of().notices == [
        "1 class is predicted but labelled nowhere (oven). Those 2 boxes are not in the queue."
    ]


def test_on_the_indoor_photos_the_queue_is_short_and_likeliest_first():
    gt, pred, images = indoor_flags()[1::2]
    case = case_of(gt, pred, images=images)
    likelihoods = [suspect.likelihood for suspect in case.suspects]
    assert likelihoods == sorted(likelihoods, reverse=True)
    assert 20 < len(likelihoods) < len(case.labels.boxes) / 5
    assert {suspect.offered.name for suspect in case.suspects if suspect.offered} <= set(case.labels.class_ids)


def test_a_second_run_raises_what_it_agrees_with_and_lowers_what_it_contradicts(tmp_path):
    other = tmp_path / "other.csv"
    text = PRED.read_text().replace("class.jpg,dog,0.9,120", "class.jpg,cat,0.9,120")
    other.write_text(text.replace("0.95,120,40", "0.95,121,41") + "unsupported.jpg,cat,0.9,120,40,180,90\n")
    alone, both = ({s.kind: s for s in case.suspects} for case in (case_of(), case_of(GT, PRED, other)))
    assert both[Kind.MISSING].likelihood > alone[Kind.MISSING].likelihood
    assert both[Kind.MISSING].evidence.endswith("agrees.")
    assert both[Kind.WRONG_CLASS].likelihood < alone[Kind.WRONG_CLASS].likelihood
    assert both[Kind.WRONG_CLASS].evidence.endswith("The label is confirmed by run 2.")
    assert Kind.UNSUPPORTED not in both
    assert len(case_of(GT, PRED, other).suspects) == 4


def test_many_images_that_the_labels_do_not_mention_are_one_notice(tmp_path):
    (tmp_path / "p.csv").write_text(PRED.read_text() + "".join(f"new{n}.jpg,cat,0.9,1,1,50,50\n" for n in range(9)))
    case = case_of(GT, tmp_path / "p.csv")
    assert kinds_by_image(case) == kinds_by_image(case_of())
    assert "do not mention 9 images" in case.notices[1]


def test_deleting_every_twin_leaves_one_label():
    case = case_of({"boxes": [[0, 0, 50, 50]] * 4}, [])
    assert sorted(suspect.label for suspect in case.suspects) == [1, 2, 3]


def test_scores_need_not_be_probabilities(tmp_path):
    (tmp_path / "p.csv").write_text(PRED.read_text().replace(",0.9", ",7.9"))
    assert kinds_by_image(case_of(GT, tmp_path / "p.csv")) == kinds_by_image(case_of())


@pytest.mark.parametrize("seed", range(10))
def test_any_data_gives_one_suspect_a_subject_and_any_box_can_be_sent(seed):
    run = run_of(*random_sides(seed))
    case = Case({"run": run})
    assert len({suspect.subject for suspect in case.suspects}) == len(case.suspects)
    single = diagnose(run.data.only(int(np.bincount(run.data.pred.image).argmax())), 0.5, 0.3, "coco", None)
    for letter, boxes in (("P", single.data.pred), ("G", single.data.gt)):
        for row in range(len(boxes)):
            sent = case.suspect_for(single, f"{letter}{row + 1}")
            assert (sent.offered if letter == "P" else case.label(sent.label)) == Shape.of(run.data, boxes, row)
    assert case.suspect_for(single, "P999") is None


def test_a_run_on_some_of_the_images_does_not_hide_the_other_labels():
    runs = samples().runs
    whole = len(runs["detr-final.csv"].data.gt)
    assert len(runs["raw-candidates.csv"].data.gt) < len(Case(dict(reversed(runs.items()))).labels.boxes) == whole
