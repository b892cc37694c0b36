"""Running boxlens under a cap on memory, and writing data of a given size quickly."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

MEMORY_CAP = 3 * 10**9
FULL_SIZE = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")]
# OpenBLAS and malloc reserve addresses for each core. The cap would count them, though they take no memory.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}


def capped(command, cap=MEMORY_CAP):
    settings = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    return ["env", *settings, "prlimit", f"--as={cap}", sys.executable, *map(str, command)]


def run(*command, cap=MEMORY_CAP):
    done = subprocess.run(capped(command, cap), capture_output=True, text=True, env=os.environ | {"COLUMNS": "200"})
    assert "Traceback" not in done.stderr, done.stderr
    return done


def output_of(*arguments):
    done = run("-m", "boxlens", *arguments)
    assert done.returncode == 0, done.stderr
    assert "memory" not in done.stderr
    return done.stdout


def counts_of(*arguments):
    counts = json.loads(output_of("eval", "--json", *arguments))["counts"]
    return counts["tp"], counts["fp"], counts["fn"]


def refusal_of(*arguments, cap=MEMORY_CAP):
    done = run("-m", "boxlens", *arguments, cap=cap)
    assert done.returncode == 2, done.stderr
    return done.stderr.splitlines()[-1]


def records(boxes, image=1, category=1, scores=None):
    """COCO records as text. `boxes` are left, top, width and height."""
    columns = (np.broadcast_to(column, len(boxes)).tolist() for column in (image, category))
    ends = [""] * len(boxes) if scores is None else [f',"score":{score}' for score in scores.tolist()]
    return [
        f'{{"image_id":{image},"category_id":{category},"bbox":{box}{end}}}'
        for image, category, box, end in zip(*columns, np.asarray(boxes).tolist(), ends, strict=True)
    ]


def write_list(path, items, before="", after=""):
    with path.open("w") as stream:
        stream.write(before + "[")
        for number, item in enumerate(items):
            stream.write("," + item if number else item)
        stream.write("]" + after)
    return path


def write_coco(folder, labels, predictions, images=1, classes=1, width=4000):
    """Returns the flags that open the two files."""
    folder.mkdir(exist_ok=True)
    listing = {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": width, "height": 4000} for i in range(1, images + 1)],
        "categories": [{"id": i, "name": f"class {i}"} for i in range(1, classes + 1)],
    }
    gt = write_list(folder / "gt.json", labels, json.dumps(listing)[:-1] + ',"annotations":', "}")
    return ["--gt", gt, "--pred", write_list(folder / "pred.json", predictions)]


def pile(count, seed):
    """Different boxes, of which any two overlap by an IoU above 0.6."""
    return (np.array([100, 100, 200, 200]) + np.random.default_rng(seed).uniform(0, 15, (count, 4))).round(2)


def scores(count, seed=0):
    return np.random.default_rng(seed).uniform(0.3, 1, count).round(6)


def write_pile(folder, labels, predictions, other_labels=0, seed=1):
    """Every label overlaps every prediction. `other_labels` are of a second class."""
    gt = records(pile(labels, 0)) + records(pile(other_labels, 2), category=2)
    return write_coco(folder, gt, records(pile(predictions, seed), scores=scores(predictions, seed)), classes=2)


def grid(count):
    """Boxes that do not touch, within 4,000 pixels for up to 160,000."""
    row, column = np.divmod(np.arange(count), 400)
    return np.column_stack([column * 10, row * 10, np.full((count, 2), 8)])
