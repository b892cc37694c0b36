"""The limits on boxes in docs/formats.md, at their real values and under a cap on memory."""

import json

import numpy as np
import pytest

from tests.limits.support import (
    FULL_SIZE,
    counts_of,
    grid,
    output_of,
    records,
    refusal_of,
    run,
    scores,
    write_coco,
    write_pile,
)

pytestmark = FULL_SIZE
TOO_MANY_PAIRS = "limit of 20,000,000 pairs"
SCENE = """
import sys, boxlens
from boxlens.app.pages.inspect.scene import scene_json
from boxlens.core.settings import Settings
try:
    print(scene_json(boxlens.load(sys.argv[1], sys.argv[2]), Settings(rule=sys.argv[3])).count(b'"states"'))
except boxlens.InputError as error:
    print(error)
"""
DOUBLE_LABELS = """
import sys, boxlens, numpy as np
from boxlens.features.review.double_labels import twins
data = boxlens.load(sys.argv[1], sys.argv[2])
try:
    print(len(list(twins(data, np.zeros(len(data.gt), bool)))))
except boxlens.InputError as error:
    print(error)
"""


def printed_by(script, flags, *arguments):
    return run("-c", script, *flags[1::2], *arguments).stdout.strip()


@pytest.fixture(scope="module")
def most_pairs(tmp_path_factory):
    """4,000 labels and 5,000 predictions on one spot."""
    return write_pile(tmp_path_factory.mktemp("pile"), 4000, 5000)


def test_the_most_pairs_of_one_class_and_of_two_at_once(tmp_path):
    printed = output_of("eval", *write_pile(tmp_path, 4000, 5000, other_labels=4000), "--trace", tmp_path / "trace.csv")
    assert ["All", "4,000", "1,000", "4,000"] in [line.split()[:4] for line in printed.splitlines()]
    trace = (tmp_path / "trace.csv").read_text()
    assert (trace.count(",fp,duplicate,"), trace.count(",fn,wrong_class,")) == (1000, 4000)


@pytest.mark.parametrize(("labels", "other_labels"), [(4001, 0), (1, 4001), (100_000, 0)])
def test_more_pairs(tmp_path, labels, other_labels):
    assert TOO_MANY_PAIRS in refusal_of("eval", *write_pile(tmp_path, labels, 5000, other_labels))


def test_every_rule_and_protocol_at_the_most_pairs(most_pairs):
    script = """
import sys, boxlens
from boxlens.core.protocols import PROTOCOLS, RULES
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
evaluator = Evaluator(boxlens.load(sys.argv[1], sys.argv[2]))
found = [*(Settings(rule=name) for name in RULES), *(Settings(protocol=name) for name in PROTOCOLS)]
for each in found:
    print(int(each.effective_protocol.rule.second_choice), len(evaluator.evaluate(each).matches.hits))
"""
    found = [tuple(map(int, line.split())) for line in printed_by(script, most_pairs).splitlines()]
    assert len(found) > 7
    assert all(hits == 4000 if second_choice else 0 < hits < 4000 for second_choice, hits in found)


def test_a_sweep_at_the_most_pairs(most_pairs):
    report = json.loads(output_of("nms", *most_pairs, "--sweep", "--json"))
    assert (report["suppressed"], report["sweep"][-1]["objects_lost"]) == (4999, 3999)


def test_a_report_on_two_runs_at_the_most_pairs(most_pairs, tmp_path):
    """It holds all that `compare` and `draw` compute."""
    second = write_pile(tmp_path, 1, 5000, seed=5)[-1]
    output_of("report", *most_pairs, "--pred", second, "--out", tmp_path / "report.html")
    assert "4,000" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("labels", "printed"), [(4472, "4471"), (4473, TOO_MANY_PAIRS)])
def test_double_labels(tmp_path, labels, printed):
    flags = write_coco(tmp_path, records(np.tile([0, 0, 9, 9], (labels, 1))), [])
    assert printed in printed_by(DOUBLE_LABELS, flags)


def test_the_largest_cluster_under_an_optimal_rule(tmp_path):
    def chain(count, shift, **columns):
        """Each prediction overlaps two labels, so that all form one cluster."""
        return records(np.array([shift, 0, 10, 10]) + np.arange(count)[:, None] * [4, 0, 0, 0], **columns)

    predictions = chain(10_000, 1.5, scores=scores(10_000))
    flags = ["--rule", "optimal_count", "--iou", "0.5"]
    assert counts_of(*write_coco(tmp_path, chain(10_000, 0), predictions, width=41_000), *flags) == (10_000, 0, 0)
    refusal = refusal_of("eval", "--json", *write_coco(tmp_path, chain(10_001, 0), predictions, width=41_000), *flags)
    assert "limit of 100,000,000 objects times predictions" in refusal


def test_the_most_pairs_on_an_inspected_image(tmp_path):
    assert printed_by(SCENE, write_pile(tmp_path, 50, 20_000), "best_free") == "20050"
    assert "limit of 1,000,000 overlapping pairs" in printed_by(SCENE, write_pile(tmp_path, 50, 20_001), "best_free")


def test_raw_candidates_are_inspected_under_a_rule_that_matches_again_for_each_score(tmp_path):
    candidates = records(np.repeat(grid(100), 300, axis=0) + np.array([1, 0, 0, 0]), scores=scores(30_000))
    assert printed_by(SCENE, write_coco(tmp_path, records(grid(100)), candidates), "max_iou_wins") == "30100"


def test_the_most_boxes_an_image(tmp_path):
    labels, predictions = records(grid(100_001)), records(grid(100_001), scores=scores(100_001))
    assert counts_of(*write_coco(tmp_path, labels[1:], predictions[1:])) == (100_000, 0, 0)
    for sides in ((labels, predictions[:1]), (labels[:1], predictions)):
        assert "limit of 100,000 boxes an image" in refusal_of("eval", *write_coco(tmp_path, *sides))


def test_the_most_classes(tmp_path):
    index = np.arange(20_000)
    boxes, image = np.tile(grid(20), (1000, 1)), index // 20 + 1
    sides = records(boxes, image, index + 1), records(boxes, image, index // 2 * 2 + 1, scores(20_000))
    assert "class 2 → class 1" in output_of("eval", *(flags := write_coco(tmp_path, *sides, 1000, 20_000)))
    assert "class 20000" in output_of("compare", *flags, "--nms-b", "greedy_0.5")
    assert "limit of 20,000 classes" in refusal_of("eval", *write_coco(tmp_path, *sides, 1000, 20_001))


def on_each_image(images, boxes, scored):
    """The same boxes, in 80 classes, on every image."""
    one_image = records(grid(boxes), 987654321, np.arange(boxes) % 80 + 1, scores(boxes) if scored else None)
    text = ",".join(one_image)
    return [text.replace("987654321", str(image)) for image in range(1, images + 1)]


def test_the_most_labels_and_predictions_at_once(tmp_path):
    labels, predictions = on_each_image(50_000, 40, False), on_each_image(50_000, 120, True)
    assert counts_of(*write_coco(tmp_path, labels, predictions, 50_000, 80)) == (2_000_000, 4_000_000, 0)
    one = records(grid(1))
    assert "limit of 2,000,000 labels" in refusal_of("eval", *write_coco(tmp_path, labels + one, one))
    assert "limit of 6,000,000 predictions" in refusal_of("eval", *write_coco(tmp_path, one, predictions + one))


@pytest.mark.parametrize(("name", "row"), [("boxes.csv", "a,cat,1,1,2,3,4\n"), ("boxes.txt", "cat 1 1 2 3 4\n")])
def test_far_too_many_lines_are_refused_before_they_are_split(tmp_path, name, row):
    (tmp_path / name).write_text(row * 7_000_001)
    gt = write_coco(tmp_path, records(grid(1)), [])[:2]
    assert "limit of 6,000,000 boxes" in refusal_of("eval", *gt, "--pred", tmp_path / name)


def test_running_out_of_memory_is_one_line(tmp_path):
    refusal = refusal_of("eval", *write_pile(tmp_path, 4000, 5000), cap=5 * 10**8)
    assert refusal.startswith("error: Not enough memory")
