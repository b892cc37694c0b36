"""Data of each kind, open in all three ways, and seeded draws of settings for it."""

import random
import shutil
import time

import pytest

import boxlens
from boxlens.app.state.links import _follow
from boxlens.app.state.view import View
from boxlens.cli import main, serve_models
from boxlens.core.settings import flag_of
from boxlens.features.models.finding import find_model
from boxlens.features.models.job import LOWEST_SCORE, ModelJob, raw_options
from boxlens.features.models.process import ModelProcess
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.sharing import shareable
from boxlens.io.source import NO_LABELS
from boxlens.io.workspace import Workspace, named_runs
from tests.features.review.support import fix_label, label_rows, task_of
from tests.support import SAMPLES, real

DETR = ("detr-first-layer.csv", "detr-final.csv")
# The labels, the runs, the photos, and a shape other than upright boxes.
SETS = {
    "boxes": ("labels.json", DETR, "photos", "obb"),
    "rotated": ("shapes/rotated/labels", ["shapes/rotated/made-up"], "shapes/rotated/photos", "obb"),
    "masks": ("shapes/masks/labels.json", ["shapes/masks/made-up.json"], "shapes/masks/photos", "segm"),
    "unlabelled": (None, DETR, "photos", "obb"),
    # The name that the report's command gives the model's candidates.
    "model": ("labels.json", ["predictions.json"], "photos", "obb"),
}


class Files:
    """A copy of one sample in the working folder. One of its labels has been deleted in the app."""

    def __init__(self, folder, name):
        self.name, (self.gt, self.preds, self.images, self.iou_type) = name, SETS[name]
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
        gt = source_from("gt", self.gt) if self.gt else NO_LABELS
        photos = photos_for(self.gt, gt, self.images)
        if name == "model":
            in_python, self.workspace = self._run_model(gt, photos)
        else:
            runs = [open_run(gt, source_from("pred", pred), photos) for pred in self.preds]
            in_python, self.workspace = self.preds, Workspace(named_runs(shareable(runs)))
        if self.gt:
            task = task_of(self.gt, *self.preds, images=self.images)
            fix_label(folder / "data", task, label_rows(task.labels)[0])
        self.data = [boxlens.load(self.gt, pred, self.images, data_dir=folder / "data") for pred in in_python]
        counts = {name: each["counts"] for name, each in boxlens.evaluate(self.data[0]).classes.items()}
        self.classes = sorted(counts, key=lambda name: -counts[name]["tp" if self.gt else "ignored"])[:2]

    def _run_model(self, gt, photos):
        """Its raw candidates: into a file, from Python, and as `boxlens app --model` opens them."""
        pytest.importorskip("onnxruntime")
        model = str(real("tiny-yolo") / "tiny-yolo.onnx")
        flags = ["--model", model, "--images", self.images, "--raw", "--conf", str(LOWEST_SCORE)]
        with pytest.raises(SystemExit, match="0"):
            main(["predict", *flags, "--out", *self.preds])
        job = ModelJob([ModelProcess(find_model(model), raw_options())], photos)
        while not job.is_finished:
            time.sleep(0.05)
        in_python = boxlens.predict(model, self.images, conf=LOWEST_SCORE, raw=True)
        return [in_python], serve_models._workspace(job, gt, job.sources, {})

    def flags(self, runs, settings):
        files = [("gt", self.gt or []), ("pred", [*self.preds[:runs]]), ("images", self.images)]
        given = [*files, ("data_dir", "data"), *settings.items()]
        return [word for key, value in given for text in texts(value) for word in (flag_of(key), text)]

    def followed(self, page, query):
        """A new browser's view after the link, and what it refused of it."""
        view = View.of(self.workspace)
        view.navigation.page = page
        return view, _follow(view, query)

    def draw(self, seed):
        """Mostly settings that fit each other, so that most draws have figures to compare."""
        rng, (first, second) = random.Random(f"{self.name} {seed}"), self.classes
        swapped = [f"{first}={second}", f"{second}={first}"]
        class_map = rng.choice([[], [], [f"{first}=a, b"], swapped, [f"*={first}"]])
        name = "a, b" if class_map == [f"{first}=a, b"] and rng.random() < 0.9 else first
        choices = {
            "iou": [0.3, 0.625],
            "conf": [0.2, 0.555],
            "class_conf": [[f"{name}=0.8"], [f"{name}=0.1", f"{second}=0.7"]],
            "classes": [[name], [second, name]],
            "nms": ["greedy_0.4", "diou_0.5_agnostic", f"soft-linear_0.3,{name}=off", f"greedy_off,{name}=0.2"],
            "protocol": ["coco", "voc", "voc07", "ultralytics", "ultralytics@8.3.0", "lvis"],
            "rule": [None, None, "optimal_count"],
            "max_dets": [0, 3],
            "iou_type": ["bbox", self.iou_type],
            "ignore": [["area<900"], [f"class={second}"]],
            "where": [["area>=1000"], ["size=medium", "size=large"], [f"class={name}"], ["score>0.5"]],
            "labels": ["original", "corrected", "corrected"] if self.gt else [None],
        }
        drawn = {key: rng.choice(options) for key, options in choices.items() if rng.random() < 0.45}
        return {key: value for key, value in (drawn | {"class_map": class_map}).items() if value not in (None, [])}


def texts(value):
    return value if isinstance(value, list) else [str(value)]


def link_to(settings):
    """A link states what the app would otherwise choose for the data."""
    return {"conf": "0.0", "nms": ""} | {key: texts(value) for key, value in settings.items()}
