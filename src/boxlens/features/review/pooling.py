"""One queue from the doubts of several runs. Agreement raises a suspect, and a run that disagrees lowers it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from math import prod

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import argsort_desc
from boxlens.core.dataset import Dataset, ImageInfo
from boxlens.core.wording import counted, listed
from boxlens.features.review.double_labels import twins
from boxlens.features.review.finder import doubts
from boxlens.features.review.score_calibration import FITS, ScoreCalibration
from boxlens.features.review.suspects import Shape, Suspect, SuspectKind

LEAST_QUEUED = 0.25
Voices = list[tuple[str, Suspect]]


def same_object(a: Shape | None, b: Shape | None) -> bool:
    return bool(a and b and a.name == b.name and geometry.iou(a.box, b.box) >= FITS)


def pooled(runs: Mapping[str, Dataset], shared: Callable[[ImageInfo], ImageInfo]) -> list[Suspect]:
    """`shared` gives the one description of an image that stands for it in all runs."""
    calibrations = {name: data.derived(ScoreCalibration) for name, data in runs.items()}
    groups: dict[object, list[Voices]] = defaultdict(list)
    found = [
        (name, doubt)
        for name, calibration in calibrations.items()
        for doubt in on_shared(doubts(calibration, name if len(runs) > 1 else "The model"), shared)
    ]
    for name, doubt in sorted(found, key=lambda voice: -voice[1].likelihood):
        rivals = groups[doubt.image if doubt.label is None else (doubt.label, doubt.kind)]
        if group := next((voices for voices in rivals if _joins(voices, name, doubt)), None):
            group.append((name, doubt))
        else:
            rivals.append([(name, doubt)])
    support = {
        name: dict(zip(calibration.data.gt.row.tolist(), calibration.support.tolist(), strict=True))
        for name, calibration in calibrations.items()
    }
    suspects = [_weighed(voices, support) for rivals in groups.values() for voices in rivals]
    widest = max(calibrations.values(), key=lambda calibration: len(calibration.data.gt))
    confirmed = np.zeros(len(widest.data.gt), dtype=bool)
    confirmed[widest.matches.hits.gt] = True
    suspects += on_shared(twins(widest.data, confirmed), shared)
    return queued([suspect for suspect in suspects if suspect.likelihood >= LEAST_QUEUED])


def on_shared(suspects: Iterable[Suspect], shared: Callable[[ImageInfo], ImageInfo]) -> list[Suspect]:
    return [replace(suspect, image=shared(suspect.image)) for suspect in suspects]


def queued(suspects: list[Suspect]) -> list[Suspect]:
    """Likeliest first, and one for each label. A label with a twin is asked about that, whatever else is doubted."""
    ranked = sorted(suspects, key=lambda suspect: (suspect.kind != SuspectKind.TWICE, -suspect.likelihood))
    first = {suspect.subject: suspect for suspect in reversed(ranked)}
    return sorted((s for s in ranked if first[s.subject] is s), key=lambda suspect: -suspect.likelihood)


def _joins(voices: Voices, name: str, doubt: Suspect) -> bool:
    lead = voices[0][1]
    return all(name != other for other, _ in voices) and (not lead.offered or same_object(lead.offered, doubt.offered))


def _weighed(voices: Voices, support: Mapping[str, Mapping[int, float]]) -> Suspect:
    (name, lead), agreeing = voices[0], [other for other, _ in voices[1:]]
    if len(support) == 1:
        return lead
    likelihood = 1 - prod(1 - doubt.likelihood for _, doubt in voices)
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


def notices(runs: Mapping[str, Dataset]) -> Iterator[str]:
    """What would flood the queue if it were asked box by box."""
    boxes: dict[str, int] = defaultdict(int)
    images: dict[str, None] = {}
    for data in runs.values():
        calibration = data.derived(ScoreCalibration)
        predicted = np.bincount(data.pred.class_index, minlength=len(data.classes)) * calibration.never_labelled
        for label in argsort_desc(predicted)[: np.count_nonzero(predicted)]:
            boxes[data.classes[label]] += int(predicted[label])
        images |= dict.fromkeys(data.images[index].name for index in np.flatnonzero(calibration.unlabelled_images))
    # A run may cover only some images, and so only some of the labels.
    labelled = {data.classes[label] for data in runs.values() for label in np.unique(data.gt.class_index)}
    if classes := sorted(boxes.keys() - labelled, key=lambda name: (-boxes[name], name)):
        total = counted(sum(boxes[name] for name in classes), "box is", "boxes are")
        yield (
            f"{counted(len(classes), 'class is', 'classes are')} predicted but labelled nowhere "
            f"({listed(classes, 8)}). Those {total} not in the queue."
        )
    if images:
        yield f"The labels do not mention {counted(len(images), 'image')} ({listed(images)}), so the queue skips them."
