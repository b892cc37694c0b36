from boxlens.features.comparison.difference import Difference
from boxlens.features.comparison.verdict import verdict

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
