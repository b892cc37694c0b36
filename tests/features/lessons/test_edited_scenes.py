"""What the lessons say of edited scenes, against plain arithmetic that shares no code with them."""

import math
import re
from itertools import permutations
from random import Random

import pytest

import boxlens
from boxlens.core.conditions import parse_conditions
from boxlens.features.lessons.course import link_of, state_at
from tests.features.lessons.reading import at, board, boxes, table, text, words

SEEDS = range(60)
NUMBER = r"−?[\d,]*\.?\d+"


def area(box):
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def common(a, b):
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def iou(a, b):
    return common(a, b) and common(a, b) / (area(a) + area(b) - common(a, b))


def numbers(line):
    return [float(each.replace(",", "").replace("−", "-")) for each in re.findall(NUMBER, line)]


def near(value, tolerance=0.006):
    return pytest.approx(value, abs=tolerance)


def edited(lesson, seed, objects=None, predictions=None, unit=1, **link):
    """From few corners and scores, so that ties, twins, shared edges and empty boxes are common."""
    rng = Random(seed)

    def corners():
        left, top = rng.randrange(4), rng.randrange(2)
        box = left, top, left + rng.choice([0, 1, 3, 4, 4, 5]), top + rng.choice([0, 3, 4, 4, 4])
        return "_".join(str(unit * edge) for edge in box)

    pool = [corners() for _ in range(5)]
    for key, amount in (("objects", objects), ("predictions", predictions)):
        items = [
            f"{rng.choice(pool)}_{rng.choice([0, 0.5, 0.5, 0.9, 1])}_{rng.choice(['cat'] * 4 + ['dog'])}"
            for _ in range(rng.randrange(5) if amount is None else amount)
        ]
        link[key] = "~".join(items) or "none"
    state = at(lesson, **link)
    assert board(state_at(link_of(state))[0]) == board(state)
    return state


def greedy(scene, threshold, conf=0, voc=False):
    """The counted predictions in turn, and the object that each one takes."""
    by_id, taken = scene.by_id, {}
    turns = sorted((p for p in by_id if p[0] == "P" and by_id[p].score >= conf), key=lambda p: -by_id[p].score)
    for p in turns:
        fits = {g: iou(by_id[p].box, item.box) for g, item in by_id.items() if g[0] == "G"}
        own = [g for g in fits if by_id[g].class_name == by_id[p].class_name and fits[g] >= threshold]
        best = max(own if voc else [g for g in own[::-1] if g not in taken.values()], key=fits.get, default=None)
        if best and best not in taken.values():
            taken[p] = best
    return turns, taken


def check_sentence(sentence, scene, threshold, conf=0):
    """Every box, number and claim in it. One that is not known here fails."""
    by_id, (turns, taken) = scene.by_id, greedy(scene, threshold, conf)
    subject, title, body = re.fullmatch(r"(\w+)\. ([^:]+): (.*?)(?: Left over in all: \d+\.)?", sentence).groups()
    own, named = by_id[subject], re.findall(r"\b[PG]\d+", body)
    others = turns if subject[0] == "G" else [g for g in by_id if g[0] == "G"]
    fit = {name: iou(own.box, by_id[name].box) for name in others}
    alike = [name for name in others if by_id[name].class_name == own.class_name]
    best_alike, stated = max((fit[name] for name in alike), default=0), re.search(rf"(?:IoU|is|of) ({NUMBER})", body)
    for name, score in re.findall(r"(P\d+) \((\d\.\d+)\)", body):
        assert float(score) == near(by_id[name].score)
    for class_name, name in re.findall(r"(cat|dog) ([PG]\d+)", body):
        assert by_id[name].class_name == class_name
    for limit in re.findall(rf"the threshold ({NUMBER})", body):
        assert float(limit) == threshold
    assert (subject in taken or subject in taken.values()) == (title == "Correct")
    if title == "Duplicate":
        rival, (mine, its) = named[0], numbers(re.search(r"\(IoU .*?\)", body)[0])
        target = by_id[taken[rival]].box
        assert turns.index(rival) < turns.index(subject)
        assert (mine, its) == (near(iou(own.box, target)), near(iou(by_id[rival].box, target)))
        assert iou(own.box, target) == best_alike >= threshold
        assert ("fits better" in body) == (best_alike > iou(by_id[rival].box, target))
        assert ("being earlier" in body) == (by_id[rival].score == own.score)
        if above := re.search(rf"would win at a threshold above ({NUMBER})", body):
            assert subject in greedy(scene, (float(above[1]) + best_alike) / 2, conf)[1]
        return
    if "(IoU 0)" in body:
        assert "touches" not in body
        assert not any(fit.values())
        return
    partner = named[0]
    assert float(stated[1]) == near(iou(own.box, by_id[partner].box))
    is_alike, fits = partner in alike, fit.get(partner, 0) >= threshold
    claims = {
        "Correct": taken.get(subject) == partner,
        "Wrong class": fits and not is_alike and best_alike < threshold,
        "Too loose": is_alike and fit[partner] == best_alike < threshold,
        "Loose and wrong class": not is_alike and fit.get(partner) == max(fit.values(), default=0) < threshold,
        "Background": fit.get(partner) == max(fit.values(), default=0) < threshold,
        "Missed, its box went to a neighbour": fits and is_alike and taken.get(partner) == named[-1],
        "Missed, found under another class": fits and not is_alike,
        "Missed, nearest box too loose": is_alike and fit[partner] == best_alike < threshold,
        "Missed, nothing near": best_alike < 0.1
        and (taken.get(partner) == named[-1] if "covers it" in body else fit.get(partner) == max(fit.values())),
    }
    assert claims[title], sentence


def sentences(state):
    parts = [*board(state).controls, *board(state).working]
    return [text(part) for part in parts if re.match(r"[PG]\d+\. ", text(part))]


@pytest.mark.parametrize("seed", range(150))
def test_matching(seed):
    threshold = (0.05, 0.3, 0.5, 0.75)[seed % 4]
    state = edited("matching", seed, iou=threshold)
    scene, (turns, taken) = state.scene, greedy(state.scene, threshold)
    assert ("There is no prediction" in words(state)) == (not turns)
    assert ("equal scores" in words(state)) == (len({item.score for item in scene.predictions}) < len(turns))
    for step in range(1, len(turns) + 2):
        state, seen = state.after("next", ""), turns[:step]
        tp, objects = sum(p in taken for p in seen), len(scene.objects)
        sums = [numbers(row[0]) for row in table(state, "Sums")]
        assert sums == [[tp, len(seen) - tp, len(seen)], [tp, objects - tp, objects]]
        is_all_found = step > len(turns) and tp == objects
        assert ("nothing is missed" in words(state)) == is_all_found
        assert len(sentences(state)) == (not is_all_found)
        for sentence in sentences(state):
            check_sentence(sentence, scene, threshold)
    naive = sum(
        any(g.class_name == p.class_name and iou(g.box, p.box) >= threshold for g in scene.objects)
        for p in scene.predictions
    )
    assert table(state, "Counts")[1][1:3] == [str(naive), str(len(turns) - naive)]
    for p, row in zip(turns, table(state, "IoU matrix and trace"), strict=True):
        assert (row[0], "TP" in row[-2]) == (p, p in taken)
        for cell, item in zip(row[2:-2], scene.objects, strict=True):
            is_alike = item.class_name == scene.by_id[p].class_name
            assert numbers(cell) == [near(iou(item.box, scene.by_id[p].box))] * is_alike


def area_under(turns, taken, objects):
    hits = [place for place, p in enumerate(turns, 1) if p in taken]
    precisions = [found / place for found, place in enumerate(hits, 1)]
    return sum(max(precisions[index:]) for index in range(len(hits))) / objects


@pytest.mark.parametrize("seed", SEEDS)
def test_rules(seed):
    state = edited("rules", seed)
    by_id, rows = state.scene.by_id, table(state, "Rules")
    objects, predictions = ([name for name in by_id if name[0] == letter] for letter in "GP")

    def fit(p, g):
        value = iou(by_id[p].box, by_id[g].box) if g and by_id[p].class_name == by_id[g].class_name else 0
        return value * (value >= 0.5)

    pairs = [dict(re.findall(r"(P\d+)→(G\d+)", row[1])) for row in rows]
    for row, own in zip(rows, pairs, strict=True):
        assert all(map(fit, own, own.values()))
        assert numbers(row[2]) == [len(set(own.values())), len(predictions) - len(own), len(objects) - len(own)]
    for index, voc in enumerate((False, True)):
        turns, taken = greedy(state.scene, 0.5, voc=voc)
        assert pairs[index] == taken
        classes = [item.class_name for item in state.scene.objects]
        aps = [
            area_under([p for p in turns if by_id[p].class_name == name], taken, classes.count(name))
            for name in set(classes)
        ]
        assert numbers(rows[index][3]) == ([near(sum(aps) / len(aps))] if aps else [])
    ways = [list(map(fit, predictions, way)) for way in permutations(objects + [None] * 4, len(predictions))]
    assert len(pairs[4]) == max(sum(map(bool, way)) for way in ways)
    assert sum(map(fit, pairs[5], pairs[5].values())) == near(max(map(sum, ways)), 1e-9)
    assert ("all the rules give the same" in words(state)) == all(own == pairs[0] for own in pairs)


def test_a_note_goes_with_the_threshold_that_it_was_written_for():
    assert "fits G2 too" in words(at("rules"))
    assert "fits G2 too" not in words(at("rules", iou=0.9))
    assert "at IoU 0.90" in words(at("rules", iou=0.9))


@pytest.mark.parametrize("seed", SEEDS)
def test_precision_and_ap(seed):
    conf = (0, 0.5, 0.505, 1)[seed % 4]
    state = edited("ap", seed, 6, 12, 100, conf=conf)
    for row in table(state, "Counts"):
        turns, taken = greedy(state.scene, 0.5, float(row[0]))
        assert [int(cell) for cell in row[1:5]] == [len(turns), len(taken), len(turns) - len(taken), 6 - len(taken)]
    assert conf in [float(row[0]) for row in table(state, "Counts")]
    for row, level in zip(table(state, "Average precision"), (conf, 0), strict=True):
        assert float(row[2]) == near(area_under(*greedy(state.scene, 0.5, level), 6), 0.001)
    for sentence in sentences(state):
        check_sentence(sentence, state.scene, 0.5, conf)
        assert all(boxes(state)[name].caption for name in re.findall(r"\b[PG]\d+", sentence))


@pytest.mark.parametrize("seed", SEEDS)
def test_iou_and_its_bugs(seed):
    state = edited("iou", seed, 1, 1, (50, 1, 0.015625)[seed % 3])
    a, b = (item.box for item in state.scene.by_id.values())
    *_, result = rows = [numbers(row[1]) for row in table(state, "Arithmetic")]
    expected = [area(a), area(b), common(a, b), area(a) + area(b) - common(a, b)]
    assert [row[-1] for row in rows[:4]] == pytest.approx(expected, rel=0.06, abs=0)
    assert result[-1] == numbers(words(state))[-1] == near(iou(a, b), 1e-4)
    for bug in ("no-clip", "no-subtraction", "plus-one"):
        shown = state.after("bug", bug)
        is_right = numbers(table(shown, "Arithmetic")[-1][1])[-1] == result[-1]
        assert ("by luck" if is_right else f"Wrong: the IoU is {iou(a, b):.4f}") in words(shown)


@pytest.mark.parametrize("seed", SEEDS)
def test_notations(seed):
    for written, read in permutations(("xyxy", "ltwh", "cxcywh", "yolo"), 2):
        state = edited("notations", seed, 1, 0, 50, written=written, read=read)
        box, misread, said = state.scene.objects[0].box, boxes(state)["read"].xyxy, text(board(state).working[-1])
        size, new_size = ((each[2] - each[0], each[3] - each[1]) for each in (box, misread))
        moved = [abs(misread[axis] - box[axis]) for axis in (0, 1)]
        assert numbers(said)[-1] == near(iou(box, misread), 0.001)
        assert ("inside out" in said) == (min(new_size) < 0)
        assert ("stays as it is" in said) == (misread == near(box, 0.001))
        if "becomes" in said:
            assert numbers(said)[:2] == near(new_size) != size
        if "slides" in said:
            assert (new_size, numbers(said)[:2]) == (near(size), near(moved))
            assert ("half its size" in said) == (moved == near([side / 2 for side in size]))


@pytest.mark.parametrize("seed", SEEDS)
def test_threshold(seed):
    move, scale = ("sideways", "down", "diagonal", "scale")[seed % 4], (0.5, 1.234)[seed % 8 // 4]
    state = edited("threshold", seed, 2, 0, 40, scene="sizes", move=move, scale=scale)

    def overlap_after(box, amount):
        if move == "scale":
            grow = [(box[axis + 2] - box[axis]) * (amount - 1) / 2 for axis in (0, 1)]
            return iou(box, (box[0] - grow[0], box[1] - grow[1], box[2] + grow[0], box[3] + grow[1]))
        across, down = amount * (move != "down"), amount * (move != "sideways")
        return iou(box, (box[0] + across, box[1] + down, box[2] + across, box[3] + down))

    objects = [item.box for item in state.scene.objects]
    rows = zip(objects, objects[::-1], table(state, "Arithmetic"), table(state, "Ladder"), strict=True)
    for box, other, (name, working), ladder in rows:
        value = overlap_after(box, scale if move == "scale" else 70)
        assert (name == "Large", name == "Small") == (area(box) > area(other), area(box) < area(other))
        assert (numbers(working)[-1], "✓" in working) == (near(value, 0.001), value >= 0.5)
        assert ("no area" in working) == (not area(box))
        if area(box):
            formula = working.partition("=")[0].replace("−", "-").replace("²", "**2").replace(",", "")
            assert eval(formula) == near(value, 0.001)
        for level, cell in zip((0.9, 0.75, 0.5, 0.2), ladder[1:], strict=False):
            assert [overlap_after(box, amount) for amount in numbers(cell)] == [near(level, 0.01)] * bool(area(box))


@pytest.mark.parametrize("seed", SEEDS)
def test_past_zero(seed):
    state = edited("past-zero", seed, 1, 2, (50, 1)[seed % 2])
    label, *predictions = (item.box for item in state.scene.by_id.values())

    def measures(box):
        around = (*map(min, label[:2], box[:2]), *map(max, label[2:], box[2:]))
        empty = area(around) - area(label) - area(box) + common(label, box)
        apart = math.dist(*(((each[0] + each[2]) / 2, (each[1] + each[3]) / 2) for each in (label, box)))
        angles = [math.atan2(each[2] - each[0], each[3] - each[1]) for each in (label, box)]
        plain, shape = iou(label, box), 4 / math.pi**2 * (angles[0] - angles[1]) ** 2
        diou = plain - (apart and (apart / math.dist(around[:2], around[2:])) ** 2)
        return plain, plain - (empty and empty / area(around)), diou, diou - (shape and shape**2 / (1 - plain + shape))

    for (_, working, of_a, of_b), a, b in zip(table(state, "Arithmetic"), *map(measures, predictions), strict=True):
        assert numbers(of_a) == [near(a, 0.001)]
        assert numbers(of_a if of_b == "the same" else of_b) == [near(b, 0.001)]
        assert not re.search(r"/ (C )?0²?$", working)


@pytest.mark.parametrize("conf", [0, 0.55, 1])
@pytest.mark.parametrize("nms", [0.05, 0.5, 1])
def test_stages(conf, nms):
    state = at("stages", conf=conf, nms=nms)
    shown = [box for box in boxes(state).values() if box.id[0] == "P"]
    removed, correct = (sum(box.style == style for box in shown) for style in ("ghost", "tp"))
    assert numbers(table(state, "NMS threshold")[-1][0]) == [len(shown), len(shown) - removed]
    assert numbers(table(state, "IoU threshold")[-1][0])[:3] == [
        len(shown) - removed,
        correct,
        len(shown) - removed - correct,
    ]
    assert ("were removed by NMS" in words(state)) == bool(removed)


def test_own_data_without_labels_or_under_a_slice():
    predictions = {"a": {"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "scores": [0.9, 0.8]}}
    unlabelled = boxlens.evaluate(boxlens.load(None, predictions))._evaluation
    assert "no labels" in words(at("matching", "next", own=unlabelled, scene="own", image="a"))
    whole = boxlens.evaluate(boxlens.load({"a": [[0, 0, 9, 9]]}, predictions))._evaluation
    state = at("matching", own=whole.within(parse_conditions(["score>0.85"])), scene="own", image="a", step=3)
    assert "TP 1 + FP 1 = 2 predictions" in words(state)
