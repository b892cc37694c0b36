"""Which predicted class is likely which labelled class under another name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc, group_starts
from boxlens.core.dataset import Dataset
from boxlens.core.names import folded
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.overlaps import Pairs

SAME_PLACE_IOU = 0.5
_EXAMPLES = 3
# What public data sets and models call one thing, as `folded` spells it.
_SYNONYMS = (
    {"sofa", "couch", "settee"},
    {"tv", "television", "tvmonitor", "monitor", "screen"},
    {"fridge", "refrigerator"},
    {"person", "people", "pedestrian", "human"},
    {"bicycle", "bike"},
    {"motorcycle", "motorbike"},
    {"airplane", "aeroplane", "plane", "aircraft"},
    {"car", "automobile"},
    {"truck", "lorry"},
    {"boat", "ship"},
    {"cup", "mug"},
    {"cellphone", "mobilephone", "smartphone"},
    {"pottedplant", "houseplant"},
)
_SAME_NAME, _RELATED_NAME = 0.85, 0.6
# With unlike names, the boxes must agree this well, on at least this many objects.
_CLEAR_OVERLAP, _FEWEST_OBJECTS = 0.25, 2
_SOME_OVERLAP = 0.1


@dataclass(frozen=True, eq=False)
class ClassPair:
    predicted: str
    labelled: str
    rename: tuple[str, str]
    """The entry of the class map. It keeps the labels' name, unless the predicted name is one of theirs too."""
    names_alike: bool
    objects: int
    """The number of labels of that class."""
    covered: int
    """How many of those have a box of the predicted class on them."""
    examples: Pairs
    """A few such boxes, the most confident first."""
    strength: float


def one_sided_classes(data: Dataset) -> tuple[list[str], list[str]]:
    """The classes that are only predicted, and those that are only labelled, the commonest first."""
    if not len(data.gt) or not data.class_facts.predicted:
        return [], []
    predicted, labelled = (
        np.bincount(boxes.class_index, minlength=len(data.classes)) for boxes in (data.pred, data.gt)
    )
    only_predicted = [data.classes[i] for i in argsort_desc(predicted) if predicted[i] and not labelled[i]]
    names = [data.classes[i] for i in argsort_desc(labelled) if labelled[i]]
    return only_predicted, list(filter(data.class_facts.never_predicts, names))


def name_likeness(a: str, b: str) -> float:
    """From 0 to 1. Spelling counts only when it is close, since "cat" and "car" are nothing alike."""
    first, second = folded(a), folded(b)
    if first == second or any({first, second} <= group for group in _SYNONYMS):
        return 1.0
    shorter, longer = sorted((first, second), key=len)
    if longer in (f"{shorter}s", f"{shorter}es") and shorter.isalpha():
        return 0.95
    spelling = SequenceMatcher(None, first, second)
    if len(shorter) >= 5 and shorter.isalpha() and spelling.quick_ratio() >= _SAME_NAME <= spelling.ratio():
        return spelling.ratio()
    words = [re.findall(r"[^\W\d_]{3,}", name.casefold()) for name in (a, b)]
    # The last word says what a thing is: a coffee table is a table, but a bookcase is no book.
    is_related = any(own and other.endswith(own[-1]) for own, other in zip(words, (second, first), strict=True))
    return _RELATED_NAME if is_related else 0.0


def likely_pairs(evaluator: Evaluator) -> list[ClassPair]:
    """The likeliest first. Each joins a class that only one side uses to one of the other side, one to one.

    Overlap alone misleads, since a model may call sofas beds more often than couches. So a class that both sides use
    needs a related name too, like names outrank any overlap, and the pairs are chosen together for their sum.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to load, and every page imports this module.

    candidates = {(pair.predicted, pair.labelled): pair for pair in _candidates(evaluator)}
    predicted, labelled = (sorted({names[side] for names in candidates}) for side in (0, 1))
    strengths = np.zeros((len(predicted), len(labelled)))
    for pair in candidates.values():
        strengths[predicted.index(pair.predicted), labelled.index(pair.labelled)] = pair.strength
    chosen = zip(*linear_sum_assignment(strengths, maximize=True), strict=True)
    found = (candidates.get((predicted[row], labelled[column])) for row, column in chosen)
    return sorted(filter(None, found), key=lambda pair: -pair.strength)


def _candidates(evaluator: Evaluator) -> Iterator[ClassPair]:
    data = evaluator.data
    only_predicted, only_labelled = map(set, one_sided_classes(data))
    if not (only_predicted or only_labelled):
        return
    size, index = len(data.classes), {name: index for index, name in enumerate(data.classes)}
    objects = np.bincount(data.gt.class_index, minlength=size)
    # A run's many faint boxes would otherwise drown its sure ones.
    weight = data.pred.score - min(data.pred.score.min(initial=0), 0) + 1e-9
    total_weight = np.bincount(data.pred.class_index, weight, size)
    overlaps = _overlaps_by_classes(evaluator)
    by_name = {(index[p], index[g]) for p in only_predicted for g in only_labelled if name_likeness(p, g) >= _SAME_NAME}
    for pred_class, gt_class in overlaps.keys() | by_name:
        predicted, labelled = data.classes[pred_class], data.classes[gt_class]
        one_sided = (predicted in only_predicted) + (labelled in only_labelled)
        if not one_sided:
            continue
        pairs = overlaps.get((pred_class, gt_class)) or Pairs.joined()
        covered = len(np.unique(pairs.gt))
        recall, precision = covered / objects[gt_class], weight[np.unique(pairs.pred)].sum() / total_weight[pred_class]
        agreement, likeness = float(np.sqrt(recall * precision)), name_likeness(predicted, labelled)
        if (
            likeness >= _SAME_NAME
            or (likeness and agreement >= _SOME_OVERLAP)
            or (one_sided == 2 and agreement >= _CLEAR_OVERLAP and covered >= _FEWEST_OBJECTS)
        ):
            rename = (predicted, labelled) if predicted in only_predicted else (labelled, predicted)
            strength = 2 * likeness + agreement + one_sided / 10
            examples = _examples(data, pairs)
            yield ClassPair(
                predicted, labelled, rename, likeness > 0, int(objects[gt_class]), covered, examples, strength
            )


def _overlaps_by_classes(evaluator: Evaluator) -> dict[tuple[int, int], Pairs]:
    """The boxes that fit a label of another class, by predicted and labelled class."""
    data, pairs = evaluator.data, evaluator.pairs(same_class=False)
    pairs = pairs[(pairs.iou >= SAME_PLACE_IOU) & ~data.gt.crowd[pairs.gt]]
    pairs = pairs[np.lexsort((data.gt.class_index[pairs.gt], data.pred.class_index[pairs.pred]))]
    predicted, labelled = data.pred.class_index[pairs.pred], data.gt.class_index[pairs.gt]
    bounds = [*np.flatnonzero(group_starts(predicted, labelled)).tolist(), len(pairs)]
    return {(predicted.item(start), labelled.item(start)): pairs[start:stop] for start, stop in pairwise(bounds)}


def _examples(data: Dataset, pairs: Pairs) -> Pairs:
    pairs = pairs[argsort_desc(data.pred.score[pairs.pred])]
    first_of_object: Ints = np.sort(np.unique(pairs.gt, return_index=True)[1])
    return pairs[first_of_object[:_EXAMPLES]]
