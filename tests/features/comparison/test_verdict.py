import boxlens
from boxlens.features.comparison.difference import Difference
from boxlens.features.comparison.differences import Differences
from boxlens.features.comparison.verdict import verdict
from tests.features.comparison.support import compared

CHANGED = {"fixed": 0, "broken": 9}


def moved(title, by):
    return Difference(title, 0.5, 0.5 + by, (by - 0.02, by + 0.02))


def test_a_clear_loss_of_recall_is_not_hidden_behind_a_better_f1():
    own = {"map": moved("mAP", 0.0001), "f1": moved("F1", 0.1), "precision": moved("Precision", 0.3)}
    assert verdict(own | {"recall": moved("Recall", -0.1)}, CHANGED, 50) == (
        "B is better in F1 but worse in recall. B fixes 0 objects and breaks 9. "
        "Over all scores, mAP rises by 0.0001, which is within noise. "
        "At these confidences, F1 rises from 0.500 to 0.600, which is beyond noise."
    )
    assert verdict(own | {"recall": moved("Recall", -0.01)}, CHANGED, 50).startswith("B is better in F1. ")


def run_of(*predictions):
    """On each of 40 images with a cat and a dog: these classes, scores and places."""
    gt = [{"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": ["cat", "dog"]}] * 40
    labels, scores, lefts = zip(*predictions, strict=True)
    pred = {"boxes": [[left, 0, left + 10, 10] for left in lefts], "labels": labels, "scores": scores}
    return boxlens.load(gt, [pred] * 40)


RIGHT = (("cat", 0.9, 0), ("dog", 0.9, 20))


def test_a_model_with_many_faint_boxes_is_not_ranked_at_one_confidence_alone():
    runs = run_of(*RIGHT), run_of(*RIGHT, ("cat", 0.1, 50))
    assert (
        Differences(compared(*runs))
        .verdict()
        .startswith(
            "With each run at its own best confidence, the difference is within noise; "
            "at one confidence for both, B is worse in F1. "
        )
    )
    chosen = Differences(compared(*runs, confs=(0.5, 0.05))).verdict()
    assert chosen.startswith("B is worse in F1. ")
    assert "best" not in chosen


def test_a_lost_class_stays_in_the_first_sentence():
    assert (
        Differences(compared(run_of(*RIGHT), run_of(RIGHT[0]), confs=(0.5, 0.6)))
        .verdict()
        .startswith(
            "On the 1 class that both predict, the difference is within noise; "
            "over all classes, B is worse in mAP and F1. "
        )
    )


def test_runs_with_no_class_in_common_say_so():
    differences = Differences(compared(run_of(RIGHT[0]), run_of(RIGHT[1])))
    assert "No labelled class is predicted by both runs." in differences.verdict()
