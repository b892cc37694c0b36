"""One list of classes for labels and predictions: paired by name where there are names, by id otherwise."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.class_settings import ANY_CLASS, NO_CLASS
from boxlens.core.names import folded, natural_key
from boxlens.core.notices import AS_WRITTEN, Fix, Notice, Question
from boxlens.core.wording import listed, quoted
from boxlens.io.fixes import Fixes, parse_fixes
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource

COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]
RENUMBERINGS = {
    "ids-from-0": "as positions in the class list, counted from 0",
    "ids-from-1": "as positions in the class list, counted from 1",
    "coco-91-to-80": "as COCO's official ids, 1 to 90",
    "coco-80-to-91": "as COCO's 80 classes counted from 0",
    "keep-ids": "as they are",
}
RENUMBERING_FIXES = (*RENUMBERINGS, "shift")
# As `folded` spells them.
_VOC_TO_COCO = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
    "tv/monitor": "tv",
}
_IGNORE_CLASSES = Fix("Judge the boxes alone, whatever their class", (), f"{ANY_CLASS}={NO_CLASS}", "class-map")
_ID = re.compile(r"(-?[0-9]{1,15})([.,]0+(e\+0+)?)?")


@dataclass(frozen=True, eq=False)
class PairedClasses:
    classes: tuple[str, ...]
    gt_class_index: Ints
    pred_class_index: Ints
    """For each entry of that source's `RawAnnotations.classes`, its position in `classes`."""
    declared: frozenset[str]
    """The names in the labels' class list, whether or not any label has that class."""
    respelled: Mapping[str, str]
    """For a name that was read as another: that other."""
    notices: tuple[Notice, ...]
    question: Question | None


def spelling_key(name: str) -> str:
    """Equal for names that differ by case or spaces, and for COCO's and VOC's names of one class."""
    return _VOC_TO_COCO.get(key := folded(name), key)


def ids_of(keys: Sequence[str]) -> list[int] | None:
    """The classes as integer ids, or None unless every one is a whole number."""
    matches = [_ID.fullmatch(key) for key in keys]
    return [int(match[1]) for match in matches if match] if all(matches) else None


def pair_classes(
    gt: RawAnnotations, pred: RawAnnotations, gt_source: AnnotationSource, pred_source: AnnotationSource
) -> PairedClasses:
    """Names the classes of both sources, applies their class fixes, and merges them into one sorted list."""
    notices: list[Notice] = []
    gt_names, pred_names = _class_names(gt, pred, gt_source, notices), _class_names(pred, gt, pred_source, notices)
    declared = frozenset(gt.names.values())
    used = {*gt_names, *pred_names}
    spelling = _spellings(gt_names, pred_names, declared, gt_source, pred_source)
    if merged := [f"{quoted(old)} as {quoted(new)}" for old, new in spelling.items() if old != new and old in used]:
        gt_names, pred_names = ([spelling.get(name, name) for name in names] for names in (gt_names, pred_names))
        if "fold-names" not in (*gt_source.fixes, *pred_source.fixes):
            text = f"The predictions spell some classes differently, and were read with {listed(merged, 6)}."
            notices.append(Notice(text, Fix("Keep them apart", ("pred",), AS_WRITTEN)))
    question = None
    if gt_names and pred_names and not (gt_source.is_as_written or pred_source.is_as_written):
        if len({*gt_names}) == 1 and {*pred_names} == {NO_CLASS}:
            spelling[NO_CLASS], pred_names = gt_names[0], gt_names[:1] * len(pred_names)
        question = _class_question(pred_source, pred_names, gt_source, gt_names, gt) or _class_question(
            gt_source, gt_names, pred_source, pred_names, pred
        )
    classes = tuple(sorted({*gt_names, *pred_names}, key=lambda name: (natural_key(name), name)))
    position = {name: index for index, name in enumerate(classes)}
    gt_class_index, pred_class_index = (
        np.array([position[name] for name in names], np.intp) for names in (gt_names, pred_names)
    )
    respelled = {old: new for old, new in spelling.items() if old != new}
    return PairedClasses(classes, gt_class_index, pred_class_index, declared, respelled, tuple(notices), question)


def _class_question(
    source: AnnotationSource, names: list[str], other: AnnotationSource, other_names: list[str], raw: RawAnnotations
) -> Question | None:
    """If `source` has no classes, or only ids that no list names. `raw` is the other source's."""
    # The question outlives loading, and may then be shown to people who are not to see folders.
    shown, theirs = PurePath(source.shown).name or source.shown, listed(dict.fromkeys(other_names))
    if {*names} == {NO_CLASS} and NO_CLASS not in other_names:
        evidence = (
            f"{shown}: its boxes have no class, but the {other.noun} have classes ({theirs}), so nothing could match. "
            "Give each box a class, as in a column called label."
        )
    elif {*other_names} == {NO_CLASS} or any(map(_ID.fullmatch, other_names)) or _names_by_id(raw.names):
        return None
    elif ids_of(names):
        evidence = (
            f"{shown}: its classes are numbers ({listed(names)}), but the other side's are names ({theirs}). Put a "
            f"classes.txt or data.yaml with it, pass {source.flag('names')}, or pair them with --class-map FROM=TO."
        )
    else:
        return None
    return Question(evidence, (other.role, source.role), (_IGNORE_CLASSES,))


def _spellings(
    gt_names: list[str], pred_names: list[str], declared: frozenset[str], gt: AnnotationSource, pred: AnnotationSource
) -> dict[str, str]:
    """For each name, the labels' spelling of its class. A source that uses two spellings means two classes."""
    forced = "fold-names" in (*gt.fixes, *pred.fixes)
    if not forced and (gt.is_as_written or pred.is_as_written):
        return {}
    groups: dict[str, list[str]] = defaultdict(list)
    labelled, predicted = dict.fromkeys([*gt_names, *sorted(declared)]), dict.fromkeys(pred_names)
    for name in labelled | predicted:
        groups[spelling_key(name)].append(name)
    return {
        name: names[0]
        for names in groups.values()
        if forced or all(sum(name in used for name in names) <= 1 for used in (labelled, predicted))
        for name in names
    }


def _names_by_id(names: Mapping[str, str]) -> dict[int, str]:
    return dict(zip(ids_of(list(names)) or (), names.values(), strict=False))


def _class_names(
    raw: RawAnnotations, other: RawAnnotations, source: AnnotationSource, notices: list[Notice]
) -> list[str]:
    """The class name for each of `raw.classes`. A source without a class list uses the other source's."""
    names = raw.names or other.names
    ids, fixes = ids_of(raw.classes), parse_fixes(source.fixes)
    renumber = fixes.keys() & RENUMBERING_FIXES
    # With classes called 0 to 9, a "7" in a table or a text file is the name and not the seventh id.
    are_names = raw.class_kind == "either" and not raw.names and {*raw.classes} <= {*names.values()}
    if (are_names and not renumber) or (raw.class_kind == "names" and (ids is None or not source.names)):
        return list(raw.classes)
    if ids is None:
        return [names.get(key, key) for key in raw.classes]
    name_by_id = _names_by_id(names)
    if renumber:
        ids = _renumbered(ids, sorted(name_by_id), fixes)
    elif name_by_id and not set(ids) <= name_by_id.keys() and (source.role == "pred" or not raw.names):
        ids = ids if source.is_as_written else _renumbered_to_fit(ids, name_by_id, source, notices)
    elif name_by_id and _counts_from_one(raw, other, ids, name_by_id) and not source.is_as_written:
        text = (
            f"{source.shown}: Ultralytics counts classes from 1 in records with a file_name, so all ids were read "
            f"{RENUMBERINGS['ids-from-1']}: {min(ids)} is {name_by_id[min(ids) - 1]}."
        )
        notices.append(Notice(text, Fix("Keep the ids as they are", (source.role,), "keep-ids")))
        ids = [number - 1 for number in ids]
    if name_by_id and (unknown := sorted(set(ids) - name_by_id.keys())):
        text = f"{source.shown}: the class list has no name for the id {listed(map(str, unknown))}."
        notices.append(Notice(f"{text} Such a class goes by its number."))
    # An unnamed id must not merge with a class whose name happens to be that number.
    taken = set(name_by_id.values())
    return [name_by_id.get(number, f"id {number}" if str(number) in taken else str(number)) for number in ids]


def _counts_from_one(raw: RawAnnotations, other: RawAnnotations, ids: list[int], name_by_id: dict[int, str]) -> bool:
    """Whether these are Ultralytics' results for YOLO labels. Only a predicted last class would show it in the ids."""
    has_file_names = raw.format in ("coco", "ultralytics-obb") and all(ref.id is None for ref in raw.images)
    is_of_yolo = raw.has_scores and not raw.names and other.format in ("yolo", "ultralytics-ndjson")
    # For COCO's own 80 classes it writes COCO's ids.
    return has_file_names and is_of_yolo and len(name_by_id) != 80 and all(number - 1 in name_by_id for number in ids)


def _renumbered(ids: list[int], known: list[int], fixes: Fixes) -> list[int]:
    tables = {
        "ids-from-0": dict(enumerate(known)),
        "ids-from-1": dict(enumerate(known, 1)),
        "coco-80-to-91": dict(enumerate(COCO_IDS)),
        "coco-91-to-80": {number: position for position, number in enumerate(COCO_IDS)},
    }
    for name, arguments in fixes.items():
        if name == "shift":
            ids = [number + int(arguments[0]) for number in ids]
        elif name in tables:
            # An id that the convention does not have stays apart from every real class.
            ids = [tables[name].get(number, -abs(number) - 1000) for number in ids]
    return ids


def _renumbered_to_fit(
    ids: list[int], name_by_id: dict[int, str], source: AnnotationSource, notices: list[Notice]
) -> list[int]:
    """Renumbers ids that fall outside the class list, with a notice, if exactly one convention fits them all."""
    known = sorted(name_by_id)
    conventions = ["ids-from-0", "ids-from-1", *(["coco-91-to-80"] if known == list(range(80)) else [])]
    readings = {tuple(_renumbered(ids, known, {name: ()})): name for name in reversed(conventions)}
    fitting = [(name, list(reading)) for reading, name in readings.items() if set(reading) <= name_by_id.keys()]
    if len(fitting) != 1:
        return ids
    name, renumbered = fitting[0]
    old, new = min((old, new) for old, new in zip(ids, renumbered, strict=True) if old not in name_by_id)
    text = (
        f"{source.shown}: the class id {old} is not in the class list ({known[0]} to {known[-1]}), so all ids "
        f"were read {RENUMBERINGS[name]}: {old} is {name_by_id[new]}."
    )
    notices.append(Notice(text, Fix("Keep the ids as they are", (source.role,), "keep-ids")))
    return renumbered
