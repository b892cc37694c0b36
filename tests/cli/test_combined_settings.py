"""Seeded draws of settings: the command line, Python, a link and the report's command agree, or all refuse."""

import json
import random
import shlex
import shutil

import pytest

import boxlens
from boxlens.api.comparison import comparison_dict, differences_for
from boxlens.api.result import result_of
from boxlens.app.pages.compare.choice import comparison_of
from boxlens.app.server import launch
from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.links import _follow, query_of
from boxlens.app.state.view import View
from boxlens.core.settings import flag_of
from boxlens.features.report.provenance import command
from boxlens.io.workspace import Workspace, named_runs
from tests.features.review.support import fix_label, label_rows, run_of, task_of
from tests.support import SAMPLES

SETS = {
    "boxes": ("labels.json", "detr-first-layer.csv", "detr-final.csv"),
    "rotated": ("shapes/rotated/labels", "shapes/rotated/made-up"),
    "masks": ("shapes/masks/labels.json", "shapes/masks/made-up.json"),
}
DRAWS = 24


class Files:
    """A copy of one sample in which one label has been deleted in the app."""

    def __init__(self, folder, name):
        self.folder, self.gt, *self.preds = folder, *SETS[name]
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
        self.images = "photos" if name == "boxes" else f"shapes/{name}/photos"
        task = task_of(self.gt, *self.preds, images=self.images)
        fix_label(folder / "data", task, label_rows(task.labels)[0])
        self.data = [boxlens.load(self.gt, pred, self.images, data_dir=folder / "data") for pred in self.preds]
        self.workspace = Workspace(named_runs([run_of(self.gt, pred, self.images) for pred in self.preds]))
        by_objects = boxlens.evaluate(self.data[0]).classes
        self.classes = sorted(by_objects, key=lambda each: -by_objects[each]["counts"]["tp"])[:2]
        self.iou_type = {"boxes": "obb", "rotated": "obb", "masks": "segm"}[name]

    def flags(self, runs):
        preds = [word for pred in self.preds[:runs] for word in ("--pred", pred)]
        return ["--gt", self.gt, *preds, "--images", self.images]


@pytest.fixture(scope="module", params=SETS)
def files(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp(request.param))
        patch.setattr(launch.current, "data_dir", folder / "data")
        yield Files(folder, request.param)


def draw(seed, files):
    """Mostly settings that fit each other, so that most draws have figures to compare."""
    rng, (first, second) = random.Random(seed), files.classes
    class_map = rng.choice([[], [], [f"{first}=a, b"], [f"{first}={second}", f"{second}={first}"], [f"*={first}"]])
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
        "iou_type": ["bbox", files.iou_type],
        "ignore": [["area<900"], [f"class={second}"]],
        "where": [["area>=1000"], ["size=medium", "size=large"], [f"class={name}"], ["score>0.5"]],
        "labels": ["original", "corrected", "corrected"],
    }
    drawn = {key: rng.choice(options) for key, options in choices.items() if rng.random() < 0.45}
    return {key: value for key, value in (drawn | {"class_map": class_map}).items() if value not in (None, [])}


def texts(value):
    return value if isinstance(value, list) else [str(value)]


def flags_of(settings):
    return [word for key, value in settings.items() for text in texts(value) for word in (flag_of(key), text)]


def followed(files, page, query):
    view = View.of(files.workspace)
    view.navigation.page = page
    return view, _follow(view, query)


def plain(result):
    return json.loads(json.dumps(result))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["eval", "compare"])
def test_every_way_in_gives_one_answer(files, run, name):
    answered = 0
    for seed in range(DRAWS):
        settings, runs = draw(f"{name} {files.gt} {seed}", files), 1 if name == "eval" else len(files.preds)
        query = {"conf": "0.0"} | {key: texts(value) for key, value in settings.items()}
        if name == "compare":
            own = {"conf_b": 0.4} if seed % 2 else {}
            query |= {key: str(value) for key, value in own.items()}
            if runs == 1:
                # On the page, B is then A after the setting that is being tried, and A is not suppressed.
                own["nms_b"] = settings.pop("nms", "greedy_0.5")
                query |= {"b": AFTER_NMS}
            settings |= own
        shared = ["--data-dir", "data", "--json"]
        printed = run(name, *files.flags(runs), *flags_of(settings), *shared)
        view, refused = followed(files, "compare" if name == "compare" else "", query)
        try:
            function = boxlens.evaluate if name == "eval" else boxlens.compare
            expected = plain(function(*files.data[:runs], **settings).to_dict())
        except boxlens.InputError as error:
            expected = f"error: {error}"
        if isinstance(expected, str):
            assert (printed.status, printed.err.splitlines()[-1], bool(refused)) == (2, expected, True), settings
            continue
        answered += 1
        assert (printed.status, refused) == (0, []), (settings, printed.err)
        assert json.loads(printed.out) == expected, settings

        # The address that the app then writes, opened in another browser.
        view, refused = followed(files, view.navigation.page, query_of(view))
        if name == "eval":
            evaluations, shown = [view.evaluation], result_of(view.evaluation).to_dict()
        else:
            evaluations = comparison_of(view).evaluations
            shown = comparison_dict(differences_for(comparison_of(view), []))
        assert (refused, plain(shown)) == ([], expected), settings

        opened = list(files.workspace.runs.values())[:runs]
        reported = command([opened[0], opened[-1]][: len(evaluations)], evaluations)
        again = run(name, *shlex.split(reported.text)[2:-2], *shared)
        assert (again.status, json.loads(again.out or "null")) == (0, expected), (reported.text, again.err)
    assert answered >= DRAWS / 2
