import re

import numpy as np
import pytest

import boxlens
from boxlens.core.protocols import RULES, choose
from boxlens.engine.reasons import Reason
from boxlens.render.sentences import SentenceWriter
from tests import naive
from tests.support import evaluated, indoor, random_data, rows_by_id, scene

BOX, SHIFTED, FAR = [0, 0, 10, 10], [5, 0, 15, 10], [50, 50, 60, 60]


@pytest.mark.parametrize(
    ("objects", "predictions", "reason", "partner", "words"),
    [
        ([BOX], [(BOX, 0.25)], "below_conf", "P1", "its score 0.250 is below the confidence threshold 0.30"),
        ([BOX], [(BOX, 0.2999)], "below_conf", "P1", "its score 0.2999 is below"),
        ([BOX], [(SHIFTED, 0.9)], "loose", "P1", "reaches IoU 0.333 with this cat, below the threshold 0.50"),
        ([BOX], [([0, 0, 10, 4.9996], 0.9)], "loose", "P1", "IoU 0.49996 "),
        ([BOX], [(SHIFTED, 0.9), (BOX, 0.8, "dog")], "wrong_class", "P2", "(IoU 1.000) but calls it dog"),
        ([BOX], [(SHIFTED, 0.9), (BOX, 0.1, "dog")], "loose", "P1", "too loose"),
        ([BOX, [2, 0, 12, 10]], [([2, 0, 12, 10], 0.9)], "neighbour", "P1", "(IoU 0.667) but went to G2 (IoU 1.000)"),
        ([BOX], [(FAR, 0.9)], "nothing_near", "", "no kept box touches this cat"),
        ([BOX, (BOX, "rug")], [(BOX, 0.9, "rug")], "nothing_near", "P1", "no kept cat box comes near"),
        ([BOX, (BOX, "rug")], [(BOX, 0.9, "rug")], "nothing_near", "P1", "(IoU 1.000), but is right about rug G2"),
    ],
)
def test_a_miss_says_which_kind_it_is(objects, predictions, reason, partner, words):
    row = rows_by_id(scene(objects, predictions), conf=0.3)["G1"]
    assert (row.verdict, row.reason, row.partner) == ("fn", reason, partner)
    assert words in row.sentence


def test_crowds_and_difficult_objects():
    predictions = [([2, 2, 12, 12], 0.9), ([9, 9, 19, 19], 0.8), (FAR, 0.7), (FAR, 0.6)]
    data = scene([[0, 0, 40, 40], FAR], predictions, iscrowd=[True, False], difficult=[False, True])
    rows = rows_by_id(data)
    assert {row.verdict for row in rows.values()} == {"ignored"}
    assert [row.reason for row in rows.values()] == ["crowd", "crowd", "difficult", "difficult", "crowd", "difficult"]
    assert "100% of this box lies in the cat crowd G1" in rows["P1"].sentence
    assert boxlens.evaluate(data).counts == boxlens.Counts(0, 0, 0, ignored=4)


def test_the_bed():
    def bed(iou):
        return boxlens.evaluate(indoor(), iou=iou).trace().query("image == '2007_000123'").set_index("id")

    assert bed(0.5).sentence["P2"] == (
        "Duplicate: P4 (0.71) took this bed first. This box fits better (IoU 0.985 against 0.506) "
        "and would win at a threshold above 0.506."
    )
    assert list(bed(0.51).reason[["P2", "P4"]]) == ["matched", "loose"]


def test_a_duplicate_must_outlast_every_box_before_it():
    data = scene([BOX], [([0, 0, 10, 6], 0.9), ([0, 0, 10, 8], 0.8), ([0, 0, 10, 9], 0.7), ([0, 0, 10, 7], 0.6)])
    rows = rows_by_id(data)
    assert rows["P3"].sentence.endswith("would win at a threshold above 0.800.")
    assert rows["P4"].sentence.endswith("but other boxes choose before it.")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rule", RULES)
def test_reasons_follow_their_definitions_and_sentences_are_true(seed, rule):
    data, protocol = random_data(seed), choose("voc" if seed % 2 else "coco", rule)
    evaluation = evaluated(data, iou=0.4, conf=0.2, protocol="voc" if seed % 2 else "coco", rule=rule)
    winner_of = dict(zip(evaluation.matches.hits.gt, evaluation.matches.hits.pred, strict=True))
    found = evaluation.pred
    for p, sentence in enumerate(SentenceWriter(evaluation).sentences(found)):
        reason = Reason(int(found.reason[p]))
        if reason.verdict == "fp":
            assert reason.key == naive.false_positive_reason(data, p, protocol, 0.4)
        if found.partner[p] >= 0:
            assert found.iou[p] == naive.overlap(data, p, found.partner[p], protocol.plus_one)
        if reason == Reason.DUPLICATE:
            assert found.rival[p] == winner_of[found.partner[p]]
        if re.search("would win", sentence):
            just_above = np.nextafter(evaluation.overlap_index.earlier_iou[p], 1)
            assert naive.match(data, protocol, just_above, 0.2)[p] == found.partner[p]
    trace, counts = (result := boxlens.evaluate(data, 0.4, 0.2, rule=rule)).trace(), result.counts
    assert [(trace.verdict == verdict).sum() for verdict in ("tp", "fp", "fn")] == [2 * counts.tp, counts.fp, counts.fn]
    assert len(trace) == len(data.gt) + len(data.pred)
