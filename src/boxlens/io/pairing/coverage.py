"""Which of the paired images are judged."""

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.errors import InputError
from boxlens.core.images import Images
from boxlens.core.wording import listed
from boxlens.io.pairing.images import PairedImages
from boxlens.io.source import AnnotationSource

IMAGE_FIXES = ("drop-unpaired", "drop-unreached", "only-label-files", "split")
"""Those that leave images out, and change no box."""


def judged_images(paired: PairedImages, gt: AnnotationSource, pred: AnnotationSource) -> Flags:
    """Raises `InputError` if there are none."""
    images = paired.images
    judged = np.ones(len(images), bool)
    if not (gt.is_as_written or pred.as_labels or "keep-unpaired" in (*gt.fixes, *pred.fixes)):
        judged &= ~paired.unknown
    if "drop-unpaired" in pred.fixes:
        judged &= images.labelled
    if "only-label-files" in gt.fixes:
        judged &= images.origin >= 0
    if not gt.all_images:
        # Where boxlens ran the model, it knows which photos that saw.
        if "drop-unpaired" in gt.fixes or pred.origin:
            judged &= images.predicted
        if "drop-unreached" in gt.fixes:
            judged &= ~unreached(images)
        if names := gt.named_by_fix("split"):
            judged &= _in_splits(images, names.split("+"), gt)
    if paired.unknown.all() and not judged.any():
        raise InputError(f"{gt.shown}: none of its images has been annotated, so there is nothing to judge.")
    if not judged.any():
        raise InputError(f"No image is in both {gt.shown} and {pred.shown}.")
    return judged


def unreached(images: Images) -> Flags:
    """The images after the last one that has predictions, in whichever usual order leaves most of them."""
    tails = []
    for order in (np.arange(len(images)), np.argsort(images.name), np.argsort(images.origin, kind="stable")):
        tails.append(order[np.flatnonzero(images.predicted[order]).max(initial=-1) + 1 :])
    return np.isin(np.arange(len(images)), max(tails, key=len))


def _in_splits(images: Images, names: list[str], gt: AnnotationSource) -> Flags:
    splits = images.fields.get("split", np.full(len(images), None)).tolist()
    if missing := set(names) - set(splits):
        known = listed(sorted({split for split in splits if split})) or "none"
        raise InputError(f"{gt.shown}: has no split called {min(missing)}. Its splits: {known}.")
    return np.array([split in names for split in splits])
