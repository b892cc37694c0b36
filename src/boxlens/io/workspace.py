"""The runs that are open together, and the samples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path, PurePath

from boxlens.core.model_info import USUAL_CONF
from boxlens.core.settings import DEFAULTS, Settings
from boxlens.io.file_changes import WatchedFiles
from boxlens.io.loading import Run, open_run, photos_for, source_from
from boxlens.io.sharing import shareable
from boxlens.io.source import Lister

_PACKAGE = Path(__file__).parents[1]
# A wheel carries app.py, pages/ and sample_images/ inside the package; a checkout has them at its top.
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent.parent


@dataclass(frozen=True, eq=False)
class Workspace:
    """One set of labels and the runs judged against it, with where to start looking."""

    runs: Mapping[str, Run]
    image: str | None = None
    settings: Settings = DEFAULTS
    raw_example: tuple[str, str] | None = None
    """A run and an image that show what suppression is for."""
    sample: str | None = None
    """Which of `SAMPLES` this is."""
    photo_listers: tuple[Lister, ...] = ()
    is_own: bool = False
    """One visitor opened it in the app, and it is freed when that visitor has gone."""

    @cached_property
    def files(self) -> WatchedFiles:
        return WatchedFiles([] if self.is_samples else list(self.runs.values()), self.photo_listers)

    @property
    def is_samples(self) -> bool:
        return self.sample is not None


def named_runs(runs: Sequence[Run]) -> dict[str, Run]:
    return dict(zip(distinct_names([run.pred.shown for run in runs]), runs, strict=True))


def distinct_names(shown: Sequence[str]) -> list[str]:
    """The shortest ends of these paths that tell them apart."""
    paths = [PurePath(each).parts for each in shown]
    for depth in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-depth:]) for parts in paths]
        if len(set(names)) == len(shown):
            return names
    return [f"{each} ({number})" for number, each in enumerate(shown, 1)]


def settings_for_models(runs: Sequence[Run], settings: Settings) -> Settings:
    """Raw candidates open as the model's own tools would show them, at the usual confidence and after its NMS."""
    return replace(settings, conf=USUAL_CONF, nms=runs[0].own_nms) if runs[0].pred.origin else settings


@cache
def samples() -> Workspace:
    folder = SITE / "sample_images"
    gt = source_from("gt", folder / "labels.json")
    photos = photos_for(None, gt, folder / "photos")
    # The raw candidates cover three of the photos.
    labels = {"detr-first-layer": gt, "detr-final": gt, "raw-candidates": gt.with_options({"fix": "drop-unpaired"})}
    runs = [open_run(source, source_from("pred", folder / f"{name}.csv"), photos) for name, source in labels.items()]
    # The weaker run on the horses shows a match, a duplicate and a miss in one uncluttered picture.
    return Workspace(
        named_runs(shareable(runs)),
        image="horse.jpg",
        settings=Settings(conf=0.7),
        raw_example=("raw-candidates.csv", "coins.jpg"),
        sample="photos",
    )


@cache
def _shape_sample(name: str, labels: str, predictions: str) -> Workspace:
    folder = SITE / "sample_images" / "shapes" / name
    gt = source_from("gt", folder / labels)
    run = open_run(gt, source_from("pred", folder / predictions), photos_for(None, gt, folder / "photos"))
    return Workspace(named_runs(shareable([run])), sample=name)


@dataclass(frozen=True)
class Sample:
    title: str
    about: str
    workspace: Callable[[], Workspace]


_GENERATED = "A script drew the pictures, wrote their labels and made up the predictions; no detector was run."
SAMPLES = {
    "photos": Sample("Photos", "Freely licensed photos with real detectors' output. A model labelled them.", samples),
    "rotated": Sample("Rotated boxes", _GENERATED, partial(_shape_sample, "rotated", "labels", "made-up")),
    "masks": Sample("Masks", _GENERATED, partial(_shape_sample, "masks", "labels.json", "made-up.json")),
}
