"""The transform that renames, merges and leaves out classes, and the check of its settings against the data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.class_settings import (
    ANY_CLASS,
    ClassMap,
    ClassValues,
    entry_text,
    mapped_name,
    one_value_each,
    renames_of,
)
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError, QuestionError
from boxlens.core.names import folded, natural_key
from boxlens.core.protocols import FREQUENCIES
from boxlens.core.settings import Settings
from boxlens.core.wording import listed, quoted
from boxlens.engine.iou_types import require_masks
from boxlens.engine.recount import with_recounted_notices
from boxlens.engine.slices.checking import checked_conditions

_LISTED = 8


def apply_class_settings(data: Dataset, class_map: ClassMap, classes: tuple[str, ...]) -> Dataset:
    """The data under its mapped names, with only `classes` if any are given. Boxes keep their numbers.

    A name that this run lacks changes nothing, since another run may have it. `checked_settings` refuses wrong ones.
    """
    renames = renames_of(class_map)
    names = [mapped_name(name, renames) for name in data.classes]
    kept = tuple(sorted(set(classes or names), key=lambda name: (natural_key(name), name)))
    position = {name: index for index, name in enumerate(kept)}
    new_index = np.array([position.get(name, -1) for name in names], np.intp)

    def mapped(boxes: Boxes) -> Boxes:
        boxes = replace(boxes, class_index=new_index[boxes.class_index], numbering=boxes.number)
        return boxes[boxes.class_index >= 0] if classes else boxes

    rarest_first = sorted(data.class_facts.frequencies.items(), key=lambda entry: FREQUENCIES.index(entry[1]))
    facts = replace(
        data.class_facts,
        predicted=frozenset(mapped_name(name, renames) for name in data.class_facts.predicted),
        declared=frozenset(mapped_name(name, renames) for name in data.class_facts.declared),
        # Classes that are merged are as frequent as the most frequent of them.
        frequencies={mapped_name(name, renames): frequency for name, frequency in rarest_first},
        applied=(class_map, classes),
    )
    gt, pred = mapped(data.gt), mapped(data.pred)
    return with_recounted_notices(replace(data, gt=gt, pred=pred, classes=kept, class_facts=facts, suppressed=None))


def checked_settings(settings: Settings, runs: Sequence[Dataset]) -> Settings:
    """The settings with each class, field and value as loading spelled it, so that they mean the same in every run.

    Args:
        settings: As a person gave them.
        runs: The runs that are open together, as loaded. It is enough that one of them has a name.

    Raises:
        InputError: No run has a name, the map contradicts itself, nothing is left to judge, or a side lacks the masks.
        QuestionError: As `require_comparable_classes`.
    """
    if settings.iou_type == "segm":
        require_masks(runs)
    settings = _with_checked_classes(with_default_protocol(settings, runs), runs)
    if settings.max_dets and not (protocol := settings.effective_protocol).cap:
        raise InputError(
            f"--max-dets caps a protocol's official figures, and {protocol.title} has no cap. Leave it out."
        )
    settings = _with_checked_thresholds(settings, runs)
    if not (settings.ignore or settings.where):
        return settings
    if settings.class_map or settings.classes:
        runs = [apply_class_settings(data, settings.class_map, settings.classes) for data in runs]
    return checked_conditions(settings, runs)


def with_default_protocol(settings: Settings, runs: Sequence[Dataset]) -> Settings:
    """Names the protocol if none is named and the labels ask for another than the usual one."""
    asked = [data.default_protocol for data in runs if data.has_class_lists]
    return replace(settings, protocol=asked[0]) if asked and not settings.protocol else settings


def _known_names(runs: Sequence[Dataset]) -> tuple[set[str], dict[str, str]]:
    """The classes as loaded, and the other spellings that stand for one of them."""
    known = {name for data in runs for name in (*data.classes, *data.class_facts.declared)}
    return known, {old: new for data in runs for old, new in data.class_facts.respelled.items() if old not in known}


def class_finder(class_map: ClassMap, runs: Sequence[Dataset], verb: str) -> Callable[[str], str]:
    """Gives a class's name after a checked map, or raises `InputError`: "Cannot `verb` NAME, which is no class"."""
    (known, respelled), renames = _known_names(runs), renames_of(class_map)
    mapped = {mapped_name(each, renames) for each in known}

    def find(name: str) -> str:
        if name in mapped:
            return name
        if (loaded := respelled.get(name, name)) not in known:
            raise InputError(f"Cannot {verb} {quoted(name)}, which is no class of this data. {_near(name, mapped)}")
        if (new := mapped_name(loaded, renames)) != loaded:
            raise InputError(f"Cannot {verb} {quoted(name)}, since the class map renames it. Choose {quoted(new)}.")
        return loaded

    return find


def judged_class(name: str, runs: Sequence[Dataset], verb: str) -> int:
    """A class's index in runs that share their classes, after the class settings. Raises as `class_finder` does."""
    if (found := class_finder((), runs, verb)(str(name))) not in runs[0].classes:
        raise InputError(f"Cannot {verb} {quoted(found)}, since no box that is judged has that class.")
    return runs[0].classes.index(found)


def _with_checked_thresholds(settings: Settings, runs: Sequence[Dataset]) -> Settings:
    def checked(values: ClassValues, noun: str) -> ClassValues:
        find = class_finder(settings.class_map, runs, f"set the {noun} of")
        return one_value_each(((find(name), value) for name, value in values), noun)

    if settings.class_conf:
        settings = replace(settings, class_conf=checked(settings.class_conf, "confidence"))
    if (nms := settings.nms) and nms.by_class:
        settings = replace(settings, nms=replace(nms, by_class=checked(nms.by_class, "NMS threshold")))
    return settings


def _with_checked_classes(settings: Settings, runs: Sequence[Dataset]) -> Settings:
    if not (settings.class_map or settings.classes):
        require_comparable_classes((), runs)
        return settings
    known, respelled = _known_names(runs)
    renames = _checked_renames(settings.class_map, known, respelled)
    require_comparable_classes(tuple(renames.items()), runs)
    _require_predictions_kept(renames, runs)
    classes = tuple(dict.fromkeys(map(class_finder(tuple(renames.items()), runs, "judge"), settings.classes)))
    if classes:
        _require_something_to_judge(classes, renames, runs)
    return replace(settings, class_map=tuple(renames.items()), classes=classes)


def require_comparable_classes(class_map: ClassMap, runs: Sequence[Dataset]) -> None:
    """Raises `QuestionError` where one side has no classes, or only their ids, and the map does not make up for it."""
    renames = renames_of(class_map)
    for data in runs:
        if question := data.class_facts.question:
            gt, pred = ({mapped_name(name, renames) for name in data.classes_of(each)} for each in (data.gt, data.pred))
            if gt and pred and gt.isdisjoint(pred):
                raise QuestionError(question)


def _checked_renames(class_map: ClassMap, known: set[str], respelled: Mapping[str, str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for entry in class_map:
        old, new = _split(entry, known, respelled)
        if (other := renames.setdefault(respelled.get(old, old), new)) != new:
            raise InputError(f"The class map gives {quoted(old)} two names: {quoted(other)} and {quoted(new)}.")
    # Where couch was read as sofa, "bed=couch" must still join the beds to that class.
    for new in list(renames.values()):
        if new in respelled:
            renames.setdefault(respelled[new], new)
    return renames


def _split(entry: tuple[str, ...], known: set[str], respelled: Mapping[str, str]) -> tuple[str, str]:
    """FROM and TO. Of several `=`, the one that follows a class's name divides them."""
    splits = [("=".join(entry[:cut]).strip(), "=".join(entry[cut:]).strip()) for cut in range(1, len(entry))]
    fitting = [(old, new) for old, new in splits if new and (old in known or old in respelled or old == ANY_CLASS)]
    if len(fitting) > 1:
        ways = " or ".join(map(entry_text, fitting))
        raise InputError(f"The class map's entry {quoted('='.join(entry))} reads in several ways. Write {ways}.")
    if not fitting:
        old = splits[-1][0]
        raise InputError(f"The class map names {quoted(old)}, which is no class of this data. {_near(old, known)}")
    return fitting[0]


def _near(name: str, known: Collection[str]) -> str:
    names = sorted(known, key=lambda each: (natural_key(each), each))
    if len(parts := [part.strip() for part in name.split(",")]) > 1 and set(parts) <= set(known):
        return "Give each class by itself: repeat the flag, or pass a list."
    alike = get_close_matches(folded(name), list(map(folded, names)), n=4)
    near = [each for key in alike for each in names if folded(each) == key]
    near += [each for each in names if len(name) > 1 and folded(name) in folded(each)]
    if near:
        return f"Did you mean {' or '.join(map(quoted, list(dict.fromkeys(near))[:4]))}?"
    return f"Its classes are {listed(names, _LISTED)}." if names else "It has no classes."


def _require_predictions_kept(renames: Mapping[str, str], runs: Sequence[Dataset]) -> None:
    """Pairing a class whose predictions were dropped in loading would show its objects as missed."""
    for data in (data for data in runs if data.class_facts.dropped):
        labelled = {mapped_name(name, renames) for name in data.classes_of(data.gt)}
        if lost := sorted(name for name in data.class_facts.dropped if renames.get(name, name) in labelled):
            raise InputError(
                f"The fix drop-unlabelled has left out the predictions of {listed(lost)}, which the class map needs. "
                "Do without that fix, and choose the classes to judge instead (--classes)."
            )


def _require_something_to_judge(classes: Sequence[str], renames: Mapping[str, str], runs: Sequence[Dataset]) -> None:
    objects = {name for data in runs for name in data.classes_of(data.gt[~data.gt.ignored])}
    present = objects or {name for data in runs for name in data.classes_of(data.pred)}
    if not {mapped_name(name, renames) for name in present} & set(classes):
        noun = "labelled object" if objects else "prediction"
        raise InputError(f"Nothing is left to judge: no {noun} is of the chosen classes ({listed(classes, _LISTED)}).")
