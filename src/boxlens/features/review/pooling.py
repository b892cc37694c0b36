"""One queue from the suspects of several runs. Agreement raises a suspect, and a run that disagrees lowers it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from math import prod

import numpy as np

from boxlens.core.arrays import argsort_desc
from boxlens.core.images import ImageInfo
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluator import Evaluator
from boxlens.features.review.double_labels import twins
from boxlens.features.review.finder import find_suspects
from boxlens.features.review.score_calibration import SAME_OBJECT_IOU, ScoreCalibration
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind

MIN_QUEUED_LIKELIHOOD = 0.25
Votes = list[tuple[str, Suspect]]
"""The runs that suspect one thing, each by name and with its own suspect, likeliest first."""


def same_object(a: Shape | None, b: Shape | None) -> bool:
    return bool(a and b and a.name == b.name and a.iou(b) >= SAME_OBJECT_IOU)


def pooled(runs: Mapping[str, Evaluator], shared: Callable[[ImageInfo], ImageInfo]) -> list[Suspect]:
    """`shared` gives the one description of an image that stands for it in all runs."""
    calibrations = {name: evaluator.cached(ScoreCalibration) for name, evaluator in runs.items()}
    groups: dict[object, list[Votes]] = defaultdict(list)
    found = [
        (name, suspect)
        for name, calibration in calibrations.items()
        for suspect in on_shared(find_suspects(calibration, name if len(runs) > 1 else "The model"), shared)
    ]
    for name, suspect in sorted(found, key=lambda vote: -vote[1].likelihood):
        candidates = groups[suspect.image if suspect.label is None else (suspect.label, suspect.kind)]
        if group := next((votes for votes in candidates if _joins(votes, name, suspect)), None):
            group.append((name, suspect))
        else:
            candidates.append([(name, suspect)])
    support = {
        name: dict(zip(calibration.data.gt.row.tolist(), calibration.support.tolist(), strict=True))
        for name, calibration in calibrations.items()
    }
    suspects = [_combined(votes, support) for candidates in groups.values() for votes in candidates]
    widest = max(calibrations.values(), key=lambda calibration: len(calibration.data.gt))
    confirmed = np.zeros(len(widest.data.gt), dtype=bool)
    confirmed[widest.matches.hits.gt] = True
    suspects += on_shared(twins(widest.data, confirmed), shared)
    return queued([suspect for suspect in suspects if suspect.likelihood >= MIN_QUEUED_LIKELIHOOD])


def on_shared(suspects: Iterable[Suspect], shared: Callable[[ImageInfo], ImageInfo]) -> list[Suspect]:
    return [replace(suspect, image=shared(suspect.image)) for suspect in suspects]


def queued(suspects: list[Suspect]) -> list[Suspect]:
    """Likeliest first, and one for each label. A label with a twin is asked about that, whatever else is doubted."""
    ranked = sorted(suspects, key=lambda suspect: (suspect.kind != SuspectKind.TWICE, -suspect.likelihood))
    first = {suspect.subject: suspect for suspect in reversed(ranked)}
    return sorted((s for s in ranked if first[s.subject] is s), key=lambda suspect: -suspect.likelihood)


def _joins(votes: Votes, name: str, suspect: Suspect) -> bool:
    lead = votes[0][1]
    return all(name != other for other, _ in votes) and (not lead.offered or same_object(lead.offered, suspect.offered))


def _combined(votes: Votes, support: Mapping[str, Mapping[int, float]]) -> Suspect:
    (name, lead), agreeing = votes[0], [other for other, _ in votes[1:]]
    if len(support) == 1:
        return lead
    likelihood = 1 - prod(1 - suspect.likelihood for _, suspect in votes)
    evidence = lead.evidence
    if agreeing:
        evidence += f" {listed(agreeing)} {'agree' if agreeing[1:] else 'agrees'}."
    if lead.label is not None:
        against = {run: of.get(lead.label, 0.0) for run, of in support.items() if run not in (name, *agreeing)}
        strongest = max(against.values(), default=0.0)
        likelihood *= 1 - (1 if lead.kind == SuspectKind.UNSUPPORTED else 0.6) * strongest
        if confirming := [run for run, strength in against.items() if strength >= 0.3]:
            evidence += f" The label is confirmed by {listed(confirming)}."
    return replace(lead, evidence=evidence, likelihood=likelihood)


def notices(runs: Mapping[str, Evaluator]) -> Iterator[str]:
    """What would flood the queue if it were asked box by box."""
    boxes: dict[str, int] = defaultdict(int)
    images: dict[str, None] = {}
    for evaluator in runs.values():
        if not evaluator.data.labels_given:
            continue
        data, calibration = evaluator.data, evaluator.cached(ScoreCalibration)
        predicted = np.bincount(data.pred.class_index, minlength=len(data.classes)) * calibration.never_labelled
        for class_index in argsort_desc(predicted)[: np.count_nonzero(predicted)]:
            boxes[data.classes[class_index]] += int(predicted[class_index])
        images |= dict.fromkeys(data.images.name[index] for index in np.flatnonzero(calibration.unlabelled_images))
    # A run may cover only some images, and so only some of the labels.
    labelled = {run.data.classes[index] for run in runs.values() for index in np.unique(run.data.gt.class_index)}
    if classes := sorted(boxes.keys() - labelled, key=lambda name: (-boxes[name], name)):
        total = number_of(sum(boxes[name] for name in classes), "box is", "boxes are")
        yield (
            f"{number_of(len(classes), 'class is', 'classes are')} predicted but labelled nowhere "
            f"({listed(classes, 8)}). Those {total} not in the queue."
        )
    if images:
        unmentioned = f"{number_of(len(images), 'image')} ({listed(images)})"
        yield f"The labels do not mention {unmentioned}, so the queue skips them."
