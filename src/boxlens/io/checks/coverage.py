"""Images that only the labels or only the predictions cover."""

from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.dataset import Dataset
from boxlens.core.notices import Fix, Notice, Question, Repair
from boxlens.core.wording import listed, number_of
from boxlens.io.checks.interpretation import Interpretation
from boxlens.io.pairing.coverage import IMAGE_FIXES, judged_images, unreached

_MANY = 1 / 3


def check_splits(reading: Interpretation) -> Iterator[Repair]:
    """It needs no boxes, so it can come before any complaint about the images of another split."""
    images = reading.paired.images
    if "split" not in images.fields or _has_chosen_images(reading) or not images.predicted.any():
        return
    splits = images.fields["split"]
    reached = set(splits[images.predicted & images.labelled].tolist())
    inside = np.isin(splits.astype(str), sorted(map(str, reached))) & images.labelled
    others = images.labelled & ~inside
    if None in reached or not reached or not others.any():
        return
    # A timid detector may have found nothing in the other splits.
    is_whole = images.predicted[inside].all()
    if is_whole or _chance(images.predicted[images.labelled], inside[images.labelled]) < 0.01:
        names = sorted(reached)
        evidence = f"The predictions are all of {' and '.join(names)}, and leave out {_some(reading, others)}."
        fix = Fix("Judge that split", ("gt",), f"split={'+'.join(names)}")
        yield Repair(evidence, fix, f"Only {' and '.join(names)} {'are' if names[1:] else 'is'} judged")


def check_label_files(reading: Interpretation) -> Iterator[Question]:
    """An image without labels is background. Where many are, the labels are more likely incomplete."""
    images, sources = reading.paired.images, reading.sources
    judged = judged_images(reading.paired, sources["gt"], sources["pred"])
    lacking = judged & (images.origin < 0)
    if (
        len(reading.raw["gt"].images)
        and lacking.sum() >= max(3, _MANY * judged.sum())
        and not sources["pred"].as_labels
        and not _is_asked(reading, "keep-unpaired")
    ):
        evidence = f"{sources['gt'].shown}: does not mention {_some(reading, lacking, judged)} that have predictions."
        drop = Fix("If nobody has labelled them, leave them out", ("gt",), "only-label-files")
        keep = Fix("If they hold no objects, judge them as background", ("pred",), "keep-unpaired")
        yield Question(evidence, ("pred", "gt"), (drop, keep))


def check_cut_short(reading: Interpretation) -> Iterator[Question]:
    data = reading.data
    if _has_chosen_images(reading) or _is_asked(reading, "keep-unreached") or not len(data.pred):
        return
    # A model of one class rightly finds nothing on the images of the others, which may well come last.
    expected = np.zeros(len(data.images), bool)
    expected[data.gt.image[np.isin(data.gt.class_index, data.pred.class_index) & ~data.gt.ignored]] = True
    predicted, tail = data.images.predicted[expected], unreached(data.images)
    reached = ~tail[expected]
    if not predicted.any() or reached.mean() > 0.95 or predicted[reached].mean() < 0.8:
        return
    if _chance(predicted, reached) < 1e-4:
        names = listed(data.images.name[tail])
        evidence = (
            f"{reading.sources['pred'].shown}: the predictions stop after {int((~tail).sum()):,} of "
            f"{number_of(len(tail), 'image')}, as those of a run that was cut short would. "
            f"There are none on the rest ({names})."
        )
        drop = Fix("Judge only the images that it reached", ("gt",), "drop-unreached")
        keep = Fix("If it saw them all, count their objects as missed", ("pred",), "keep-unreached")
        yield Question(evidence, ("gt", "pred"), (drop, keep))


def coverage_notices(reading: Interpretation) -> Iterator[Notice]:
    paired, gt, pred = reading.paired, reading.sources["gt"], reading.sources["pred"]
    images, judged = paired.images, judged_images(paired, gt, pred)
    if (unknown := paired.unknown & ~judged).any() and "drop-unpaired" not in pred.fixes:
        text = f"Nobody has labelled {_some(reading, unknown)}, so they are left out."
        yield Notice(text, Fix("Judge them as images with no objects", ("pred",), "keep-unpaired"))
    if pred.as_labels:
        return
    if pred.origin and not gt.all_images and (unseen := images.labelled & ~images.predicted).any():
        yield Notice(f"The model was not run on {_some(reading, unseen)}, so their labels are left out.")
    if images.labelled.any():
        yield from filter(None, [_unlabelled_images(reading.data)])
    if len(paired.pred):
        yield from filter(None, [_silent_images(reading.data)])


def _unlabelled_images(data: Dataset) -> Notice | None:
    if not (unlabelled := ~data.images.labelled).any():
        return None
    text = f"The labels do not mention {_some_of(data, unlabelled)}, so every prediction there is a false positive."
    return Notice(text, Fix("Leave those images out", ("pred",), "drop-unpaired"), recount=_unlabelled_images)


def _silent_images(data: Dataset) -> Notice | None:
    # A detector that finds nothing writes nothing, so a few silent images are normal.
    if (silent := ~data.images.predicted).sum() < _MANY * len(silent):
        return None
    text = f"The predictions do not mention {_some_of(data, silent)}, so every object there is a miss."
    text += " That is right if the detector found nothing there. If it never saw them:"
    return Notice(text, Fix("Leave those images out", ("gt",), "drop-unpaired"), recount=_silent_images)


def _some_of(data: Dataset, flags: Flags) -> str:
    return f"{flags.sum():,} of {number_of(len(flags), 'image')} ({listed(data.images.name[flags])})"


def _is_asked(reading: Interpretation, fix: str) -> bool:
    return any(fix in source.fixes for source in reading.sources.values())


def _has_chosen_images(reading: Interpretation) -> bool:
    gt, pred = reading.sources["gt"], reading.sources["pred"]
    is_chosen = any(fix.partition("=")[0] in IMAGE_FIXES and fix != "only-label-files" for fix in gt.fixes)
    return is_chosen or gt.all_images or pred.as_labels or bool(pred.origin)


def _chance(predicted: Flags, inside: Flags) -> float:
    """That as many images, drawn at random, would all lie `inside`."""
    drawn = np.arange(predicted.sum())
    return float(np.exp(np.log((inside.sum() - drawn) / (len(inside) - drawn)).sum()))


def _some(reading: Interpretation, flags: Flags, among: Flags | None = None) -> str:
    names, total = reading.paired.images.name[flags], len(flags) if among is None else int(among.sum())
    return f"{len(names):,} of {number_of(total, 'image')} ({listed(names)})"
