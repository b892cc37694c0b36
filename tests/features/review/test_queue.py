import numpy as np
import pytest

from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import SuspectKind
from boxlens.features.review.task import ReviewTask
from boxlens.io.workspace import samples
from tests.features.review.support import GT, PRED, run_of, task_of
from tests.support import evaluated, indoor_flags, random_sides


def kinds_by_image(task):
    return {suspect.image.name: suspect.kind for suspect in task.suspects}


def test_each_kind_is_found_with_its_evidence_and_nothing_else():
    assert {suspect.image.name: (suspect.kind, suspect.evidence) for suspect in task_of().suspects} == {
        "missing.jpg": (SuspectKind.MISSING, "The model sees “cat” here (P3, score 0.95), and no label fits that box."),
        "class.jpg": (
            SuspectKind.WRONG_CLASS,
            "The model sees “dog” (P3, score 0.90) where the label says “cat” (G3): IoU 1.00.",
        ),
        "loose.jpg": (SuspectKind.LOOSE, "The model draws this “cat” (G3) differently (P3, score 0.90): IoU 0.50."),
        "twice.jpg": (SuspectKind.TWICE, "This “cat” (G4) lies on “cat” (G3), with IoU 0.90."),
        "unsupported.jpg": (
            SuspectKind.UNSUPPORTED,
            "The model sees nothing at this “cat” (G3), though it finds 10 of the class's 11 other labels.",
        ),
    }


def test_classes_that_were_never_labelled_are_one_notice():
    assert task_of().notices == [
        "1 class is predicted but labelled nowhere (oven). Those 2 boxes are not in the queue."
    ]


def test_on_the_indoor_photos_the_queue_is_short_and_likeliest_first():
    gt, pred, images = indoor_flags()[1::2]
    task = task_of(gt, pred, images=images)
    likelihoods = [suspect.likelihood for suspect in task.suspects]
    assert likelihoods == sorted(likelihoods, reverse=True)
    assert 20 < len(likelihoods) < len(task.labels.boxes) / 5
    assert {suspect.offered.name for suspect in task.suspects if suspect.offered} <= set(task.labels.class_ids)


def test_a_second_run_raises_what_it_agrees_with_and_lowers_what_it_contradicts(tmp_path):
    other = tmp_path / "other.csv"
    text = PRED.read_text().replace("class.jpg,dog,0.9,120", "class.jpg,cat,0.9,120")
    other.write_text(text.replace("0.95,120,40", "0.95,121,41") + "unsupported.jpg,cat,0.9,120,40,180,90\n")
    alone, both = ({s.kind: s for s in task.suspects} for task in (task_of(), task_of(GT, PRED, other)))
    assert both[SuspectKind.MISSING].likelihood > alone[SuspectKind.MISSING].likelihood
    assert both[SuspectKind.MISSING].evidence.endswith("agrees.")
    assert both[SuspectKind.WRONG_CLASS].likelihood < alone[SuspectKind.WRONG_CLASS].likelihood
    assert both[SuspectKind.WRONG_CLASS].evidence.endswith("The label is confirmed by run 2.")
    assert SuspectKind.UNSUPPORTED not in both
    assert len(task_of(GT, PRED, other).suspects) == 4


def test_many_images_that_the_labels_do_not_mention_are_one_notice(tmp_path):
    (tmp_path / "p.csv").write_text(PRED.read_text() + "".join(f"new{n}.jpg,cat,0.9,1,1,50,50\n" for n in range(9)))
    task = task_of(GT, tmp_path / "p.csv", fixes="as-written")
    assert kinds_by_image(task) == kinds_by_image(task_of())
    assert "do not mention 9 images" in task.notices[1]


def test_deleting_every_twin_leaves_one_label():
    task = task_of({"boxes": [[0, 0, 50, 50]] * 4}, [])
    assert sorted(suspect.label for suspect in task.suspects) == [1, 2, 3]


def test_scores_need_not_be_probabilities(tmp_path):
    (tmp_path / "p.csv").write_text(PRED.read_text().replace(",0.9", ",7.9"))
    assert kinds_by_image(task_of(GT, tmp_path / "p.csv")) == kinds_by_image(task_of())


@pytest.mark.parametrize("seed", range(10))
def test_any_data_gives_one_suspect_a_subject_and_any_box_can_be_sent(seed):
    run = run_of(*random_sides(seed))
    task = ReviewTask({"run": run})
    assert len({suspect.subject for suspect in task.suspects}) == len(task.suspects)
    single = evaluated(run.data.on_image(int(np.bincount(run.data.pred.image).argmax())), conf=0.3)
    for letter, boxes in (("P", single.data.pred), ("G", single.data.gt)):
        for row in range(len(boxes)):
            sent = task.suspect_for(single, f"{letter}{row + 1}")
            assert (sent.offered if letter == "P" else task.label(sent.label)) == Shape.of(run.data, boxes, row)
    assert task.suspect_for(single, "P999") is None


def test_a_run_on_some_of_the_images_does_not_hide_the_other_labels():
    runs = samples().runs
    whole = len(runs["detr-final.csv"].data.gt)
    assert len(runs["raw-candidates.csv"].data.gt) < len(ReviewTask(dict(reversed(runs.items()))).labels.boxes) == whole
