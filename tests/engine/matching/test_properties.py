from itertools import permutations

import numpy as np
import pytest

import boxlens
from boxlens.core import arrays, geometry
from boxlens.core.protocols import DEFAULT, PROTOCOLS, RULES, choose
from boxlens.engine import overlaps as pairs
from boxlens.engine.evaluator import Evaluator
from tests import naive, oracle
from tests.support import evaluated, random_data, random_sides, scene, tp_fp_fn

THRESHOLDS = [(0.05, 0), (0.3, 0.5), (0.5, 0), (0.5, 0.3), (0.75, 0.8)]


def as_dict(matches):
    both = pairs.Pairs.joined(matches.hits, matches.on_ignored)
    return dict(zip(both.pred.tolist(), both.gt.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_greedy_rules_agree_with_the_naive_twin(seed):
    data = random_data(seed)
    for preset in ("coco", "voc"):
        for name in (name for name, rule in RULES.items() if not rule.optimal):
            for iou, conf in THRESHOLDS:
                evaluation = evaluated(data, iou=iou, conf=conf, protocol=preset, rule=name)
                assert as_dict(evaluation.matches) == naive.match(data, evaluation.protocol, iou, conf)


@pytest.mark.parametrize("seed", range(12))
def test_the_two_sums_are_conserved(seed):
    data = random_data(seed)
    for rule in RULES:
        for iou, conf in THRESHOLDS:
            counts = boxlens.evaluate(data, iou, conf, rule=rule).counts
            assert counts.tp + counts.fp + counts.ignored == (data.pred.score >= conf).sum()
            assert counts.tp + counts.fn == (~data.gt.ignored).sum()
            hits = evaluated(data, iou=iou, conf=conf, rule=rule).matches.hits
            assert len(set(hits.gt)) == len(set(hits.pred)) == counts.tp


@pytest.mark.parametrize("seed", range(20))
def test_optimal_rules_agree_with_enumeration(seed):
    data = random_data(seed, images=1, objects=5, predictions=6, classes=1, difficult=False, crowds=False)
    size = max(len(data.gt), len(data.pred))
    table = np.zeros((size, size))
    table[: len(data.pred), : len(data.gt)] = geometry.iou(data.pred.xyxy[:, None], data.gt.xyxy[None])
    table[table < 0.3] = 0
    options = [table[range(size), order] for order in permutations(range(size))]
    most = Evaluator(data).matcher(choose("coco", "optimal_count")).match(0.3).hits
    assert (len(most), most.iou.sum()) == pytest.approx(max(((o > 0).sum(), o.sum()) for o in options))
    largest = Evaluator(data).matcher(choose("coco", "optimal_iou_sum")).match(0.3).hits
    assert largest.iou.sum() == pytest.approx(max(option.sum() for option in options))


@pytest.mark.parametrize("seed", range(8))
def test_every_match_agrees_with_pycocotools(seed, tmp_path):
    paths = oracle.write_coco(tmp_path, *random_sides(seed, images=8, difficult=False), seed)
    data, evaluation = boxlens.load(*paths), oracle.evaluated(*paths)
    all_sizes = [found for found in evaluation.evalImgs if found and found["aRng"] == evaluation.params.areaRng[0]]
    for step, threshold in enumerate(evaluation.params.iouThrs):
        theirs = {
            p: g for found in all_sizes for p, g in zip(found["dtIds"], found["dtMatches"][step], strict=True) if g
        }
        ours = as_dict(Evaluator(data).matcher(DEFAULT).match(threshold))
        assert {data.pred.row[p] + 1: data.gt.row[g] + 1 for p, g in ours.items()} == theirs


@pytest.mark.parametrize("protocol", ["coco", "voc"])
def test_small_chunks_find_exactly_the_overlapping_pairs(protocol, monkeypatch):
    monkeypatch.setattr(arrays, "_CHUNK", 7)
    data, plus_one = random_data(3), PROTOCOLS[protocol].plus_one
    found = pairs.Pairs.joined(*(Evaluator(data).pairs(same_class, plus_one) for same_class in (True, False)))
    every = {(p, g): naive.overlap(data, p, g, plus_one) for p in range(len(data.pred)) for g in range(len(data.gt))}
    assert dict(zip(zip(found.pred, found.gt, strict=True), found.iou, strict=True)) == {
        pair: iou for pair, iou in every.items() if iou
    }


def test_a_chain_of_thousands_of_overlaps():
    # Each prediction prefers the object that the one before it takes, so no link settles before the last.
    links = 5000
    objects = [[10 * i, 0, 10 * i + 40, 10] for i in range(links)]
    predictions = [([10 * i - 6, 0, 10 * i + 34, 10], 1 - i / links) for i in range(links)]
    data = scene(objects, predictions)
    assert as_dict(Evaluator(data).matcher(DEFAULT).match(0.5)) == {i: i for i in range(links)}


def test_ten_thousand_of_each_on_one_image():
    corners = np.stack(np.meshgrid(np.arange(100), np.arange(100)), axis=-1).reshape(-1, 2) * 20
    boxes = np.hstack([corners, corners + 24])
    assert tp_fp_fn(boxlens.evaluate(boxlens.load(boxes, np.column_stack([boxes + 1, np.linspace(0, 1, 10_000)])))) == (
        10_000,
        0,
        0,
    )


def test_other_thresholds_reuse_the_overlaps(monkeypatch):
    data = random_data(1)
    first = boxlens.evaluate(data, iou=0.3).counts
    monkeypatch.setattr(pairs, "_candidates", None)
    assert boxlens.evaluate(data, iou=0.8, conf=0.4).counts.tp < first.tp


def test_too_many_overlaps_are_refused(monkeypatch):
    data = random_data(1)
    monkeypatch.setattr(pairs, "MAX_PAIRS", 3)
    with pytest.raises(boxlens.InputError, match="limit of 3 pairs"):
        boxlens.evaluate(data, protocol="voc")
