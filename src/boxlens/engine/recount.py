"""Warnings that describe what is judged. They are made again when classes are mapped, or images are left out."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import argsort_desc
from boxlens.core.class_settings import entry_text
from boxlens.core.dataset import Dataset
from boxlens.core.names import folded
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import listed, number_of, quoted

DROP_UNLABELLED = Fix("Leave those predictions out", ("pred",), "drop-unlabelled")
# A class on the labels' list was looked for, so predictions of it are mere mistakes unless they are many.
_MANY = 1 / 3


@dataclass(frozen=True)
class ClassNotice(Notice):
    advice: str = ""
    """Names flags, so the app shows its editor of classes instead."""

    def __str__(self) -> str:
        return f"{self.text} {self.advice} {self.fix or ''}".rstrip()


def with_recounted_notices(data: Dataset) -> Dataset:
    """For a data set that was cut down or renamed after loading."""
    others = (each for each in data.notices if not isinstance(each, ClassNotice))
    recounted = (each.for_part(data) for each in others)
    return replace(data, notices=(*filter(None, recounted), *class_notices(data)))


def class_notices(data: Dataset) -> Iterator[ClassNotice]:
    facts = data.class_facts
    # A fix acts in loading, on the names from before the map, and would not do what the warning says.
    offers_fixes = not any(facts.applied)
    spellings = defaultdict(list)
    labelled = data.classes_of(data.gt)
    for name in filter((labelled | data.classes_of(data.pred)).__contains__, data.classes):
        spellings[folded(name)].append(name)
    if variants := [names for names in spellings.values() if len(names) > 1]:
        examples = listed(" and ".join(map(quoted, names)) for names in variants)
        old, *_, new = sorted(variants[0], key=lambda name: name in labelled)
        yield ClassNotice(
            f"Class names differ only by case or spaces, and count as different classes: {examples}.",
            Fix("Treat them as one", ("pred",), "fold-names") if offers_fixes else None,
            advice="Give them one name in --class-map."
            if facts.applied[0]
            else f"Merge a pair with --class-map {shlex.quote(entry_text((old, new)))}.",
        )

    predicted = np.bincount(data.pred.class_index[~data.unjudged], minlength=len(data.classes))
    predicted[data.gt.class_index] = 0
    if predicted.sum() < _MANY * len(data.pred) or data.has_class_lists:
        predicted[[name in facts.declared for name in data.classes]] = 0
    predicted[[len(spellings[folded(name)]) > 1 for name in data.classes]] = 0
    if predicted.any() and len(data.gt) and not facts.pred_is_labels:
        order = argsort_desc(predicted)[: np.count_nonzero(predicted)]
        yield ClassNotice(
            f"{number_of(len(order), 'class is', 'classes are')} predicted but never labelled "
            f"({listed(data.classes[class_index] for class_index in order)}), which makes "
            f"{number_of(int(predicted.sum()), 'false positive')}"
            f"{', unless LVIS ignores them' * data.has_class_lists}.",
            DROP_UNLABELLED if offers_fixes else None,
            advice="Pair classes with --class-map FROM=TO, or judge only some with --classes NAME.",
        )
