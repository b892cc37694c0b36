import pytest

from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.features.duplicates.clusters import ExtraBoxKind, find_clusters
from boxlens.features.duplicates.preview import SuppressionPreview
from tests.support import evaluated, scene

OBJECTS = [[0, 0, 100, 100], [200, 0, 300, 100]]
PREDICTIONS = [
    ([200, 0, 300, 100], 0.99),
    ([205, 0, 305, 100], 0.98),
    ([0, 0, 100, 100], 0.9),
    ([10, 0, 110, 100], 0.8),
    ([0, 0, 100, 95], 0.7, "dog"),
    ([10, 10, 30, 30], 0.6),
    ([40, 0, 140, 100], 0.5),
    ([500, 0, 600, 100], 0.4),
]


def judged(objects=OBJECTS, predictions=PREDICTIONS, conf=0):
    return evaluated(scene(objects, predictions), conf=conf)


def listed(evaluation):
    clusters = find_clusters(evaluation)
    return list(zip(clusters.winner + 1, clusters.extra + 1, clusters.kind, strict=True))


def test_every_kind_is_found_and_the_worst_object_comes_first():
    kinds = [(3, 4, ExtraBoxKind.DUPLICATE), (3, 5, ExtraBoxKind.OTHER_CLASS), (3, 6, ExtraBoxKind.FRAGMENT)]
    assert listed(judged()) == [*kinds, (3, 7, ExtraBoxKind.LOOSE), (1, 2, ExtraBoxKind.DUPLICATE)]
    assert listed(judged(conf=0.95)) == [(1, 2, ExtraBoxKind.DUPLICATE)]
    assert listed(judged(objects=[])) == [*kinds, (1, 2, ExtraBoxKind.DUPLICATE)]


def test_a_missed_object_can_have_a_pile_but_one_wrong_box_is_none():
    wrong = [([0, 0, 100, 100], 0.5, "dog"), ([0, 0, 100, 99], 0.6, "fox"), ([200, 0, 300, 100], 0.9, "dog")]
    assert listed(judged(predictions=wrong)) == [(2, 1, ExtraBoxKind.OTHER_CLASS)]


def test_two_true_neighbours_are_no_pile():
    boxes = [[0, 0, 10, 10], [1, 0, 11, 10]]
    assert not listed(judged(boxes, [(box, 0.9) for box in boxes]))


@pytest.mark.parametrize(
    ("setting", "conf", "number", "sentence"),
    [
        (Suppression(), 0, 4, "Suppressed: it overlaps P3 (0.90) by 0.818, above the NMS threshold 0.50."),
        (Suppression(), 0, 5, "Survives: the winner P3 (0.90) is of another class"),
        (Suppression(), 0, 7, "Survives: it overlaps the winner P3 (0.90) by 0.429, below 0.50."),
        (Suppression(agnostic=True), 0, 5, "Suppressed: it overlaps P3 (0.90) by 0.950"),
        (Suppression(METHODS["containment"], 0.8), 0, 6, "Suppressed: it overlaps P3 (0.90) by 1.000"),
        (Suppression(METHODS["soft-linear"]), 0, 2, "but Soft-NMS only lowers scores, and 0.09 is still kept."),
        (Suppression(METHODS["soft-linear"]), 0.3, 2, "Lowered from 0.98 to 0.092, most of all by P1 (0.99)"),
        (Suppression(), 0, 3, "Correct: this box takes cat G1"),
    ],
)
def test_each_box_says_what_became_of_it(setting, conf, number, sentence):
    assert sentence in SuppressionPreview(judged(conf=conf), setting).about_prediction(number - 1)


def test_a_lost_object_names_its_box_and_the_suppressor():
    boxes = [[0, 0, 10, 10], [3, 0, 13, 10]]
    preview = SuppressionPreview(judged(boxes, zip(boxes, (0.9, 0.8), strict=True)), Suppression())
    assert preview.lost.tolist() == [1]
    assert preview.about_object(1).startswith("Lost: P2 (0.80) had found this cat. Suppressed: it overlaps P1 (0.90)")
