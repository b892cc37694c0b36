"""Data sets that are ready to be judged together, with what is known of their files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.names import folded
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.io.loading import Run
from boxlens.io.source import AnnotationSource
from boxlens.writing.inputs import Inputs
from boxlens.writing.outputs import Outputs

NOT_LOADED = "This needs what boxlens.load returned in this process. A copy, such as a pickled one, has only the boxes."


@dataclass(frozen=True)
class Loaded:
    """What `load` knows beyond the data set."""

    run: Run
    settings: Settings
    data_dir: Path | None
    paths: dict[AnnotationSource, Path]
    """Of the sources that are on disk."""
    images: Path | None


@dataclass(frozen=True, eq=False)
class Opened:
    evaluators: Sequence[Evaluator]
    """Against the corrected labels, if the settings ask for those."""
    settings: Settings
    """Checked against all the data sets."""
    _loaded: Sequence[Loaded | None]

    @property
    def loaded(self) -> list[Loaded]:
        if not all(self._loaded):
            raise InputError(NOT_LOADED)
        return [each for each in self._loaded if each]

    @property
    def runs(self) -> list[Run]:
        pairs = zip((each.run for each in self.loaded), self.evaluators, strict=True)
        return [run if run.evaluator is evaluator else replace(run, data=evaluator.data) for run, evaluator in pairs]

    def shareable_runs(self) -> list[Run]:
        from boxlens.io.sharing import shareable

        return shareable(self.runs)

    def outputs(self, overwrite: bool) -> Outputs:
        """The guard that keeps an output off the files that were loaded."""
        paths = {source: path for each in self.loaded for source, path in each.paths.items()}
        photos = [photo for each in self.loaded for photo in each.run.photos]
        return Outputs(Inputs(paths, photos, self.loaded[0].images), overwrite)


def require_labels(data: Dataset, what: str) -> None:
    if not data.has_labels:
        raise InputError(f"{what} needs the labels. Pass them to boxlens.load as gt.")


def require_same_labels(a: Dataset, b: Dataset) -> None:
    """Either may lack some images, but a label that both have must be the same one."""
    shared, in_a, in_b = np.intersect1d(a.gt.row, b.gt.row, return_indices=True)
    is_same = np.allclose(a.gt.xyxy[in_a], b.gt.xyxy[in_b], atol=0.01) and bool(len(shared) or len(a.gt) == len(b.gt))
    sides = (a, in_a), (b, in_b)
    classes = (np.array(data.classes, object)[data.gt.class_index[rows]].tolist() for data, rows in sides)
    images = (data.images.name[data.gt.image[rows]].tolist() for data, rows in sides)
    if not (is_same and _correspond(*classes) and _correspond(*images)):
        raise InputError("These data sets have different labels. Load each run with the same ones, in the same order.")


def _correspond(first: list[str], second: list[str]) -> bool:
    """Loading may name a class as a run's predictions do, so a name may stand for one that only the other side has."""
    pairs = {(folded(a), folded(b)) for a, b in set(zip(first, second, strict=True))}
    own, other = {a for a, _ in pairs}, {b for _, b in pairs}
    return len(pairs) == len(own) == len(other) and all(a == b or (a not in other and b not in own) for a, b in pairs)
