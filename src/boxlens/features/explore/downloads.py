"""A selection as files: the names of its images, or its labels."""

import numpy as np

from boxlens.features.explore.selection import Selection
from boxlens.io.writers.labels import Labels


def image_list(selection: Selection) -> bytes:
    """One name a line, in the selection's order."""
    return "".join(f"{name}\n" for name in selection.judged.data.images.name[selection.images]).encode()


def selected_labels(selection: Selection, labels: Labels, only_chosen: bool) -> Labels:
    """The part of `labels` that is on the selection's images. Write it as new files, since no source file holds it.

    Args:
        selection: Of the same labels, perhaps under other class settings.
        labels: All of them, under the names that their files give.
        only_chosen: Leaves out every label but the chosen ones, and those that chosen predictions took.
    """
    judged, boxes = selection.judged, labels.boxes
    rows = {judged.data.images.name[row]: row for row in np.flatnonzero(selection.chosen_images).tolist()}
    row_of_image = np.array([rows.get(image.name, -1) for image in labels.images], np.intp)
    wanted = np.ones(len(boxes), bool)
    if only_chosen:
        chosen = judged.counted_as[selection.chosen] - judged.first_label
        ids = (judged.data.gt.image << 32 | judged.data.gt.number)[chosen[chosen >= 0]]
        wanted = np.isin(row_of_image[boxes.image] << 32 | boxes.number, ids)
    return labels.part(wanted, row_of_image >= 0)
