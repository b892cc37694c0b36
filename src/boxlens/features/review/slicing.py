"""Which suspects a slice keeps."""

import numpy as np

from boxlens.engine.evaluation import Evaluation
from boxlens.features.review.suspects import Suspect


class SuspectsInSlice:
    """A suspect is where its label is. One without a label goes by its image, since any run may have proposed it."""

    def __init__(self, evaluation: Evaluation) -> None:
        data = evaluation.data
        inside = data.gt.inside.copy()
        # A slice of predictions alone holds the objects that they find.
        inside[evaluation.matches.hits.gt] = True
        images = np.unique(data.pred.image[data.pred.inside]) if data.slice.names_boxes else data.images_in_slice()
        self._labels = set(data.gt.row[inside].tolist())
        # Each run spells the images' names in its own way, but all know a labelled one by its origin.
        self._images = {*data.images.origin[images].tolist(), *data.images.name[images].tolist()}

    def __contains__(self, suspect: Suspect) -> bool:
        if suspect.label is not None:
            return suspect.label in self._labels
        return (suspect.image.name if suspect.image.origin is None else suspect.image.origin) in self._images
