"""The same seeded boxes in every format, and what the command line makes of them."""

import contextlib
import hashlib
import io
import json
import random

from boxlens.cli import main
from tests.io.examples import HEIGHT, WIDTH, WRITERS
from tests.io.support import photo, under, write

FORMATS = {writer.__name__: writer for writer in WRITERS}
FLAGS = {"coco": [], "voc": ["--protocol", "voc", "--iou", "0.3", "--conf", "0.4"]}
_IMAGES = [f"yard{number}.jpg" for number in range(6)]
_CLASSES = ["cat", "dog", "traffic light"]


def _rows():
    """Labels, and predictions that are right, doubled, loose, of another class or absent."""
    rng, labels, predictions = random.Random(0), [], []

    def below(limit):
        # Only `random` itself is promised to give the same numbers in every Python.
        return int(rng.random() * limit)

    for image in _IMAGES:
        for _ in range(5):
            name, left, top = _CLASSES[below(3)], 12 + below(120), 12 + below(30)
            box = (left, top, left + 24 + below(30), top + 24 + below(20))
            labels.append((image, name, *box))
            for _ in range(below(4)):
                said = name if rng.random() < 0.8 else _CLASSES[below(3)]
                predictions.append((image, said, *(edge + below(11) - 5 for edge in box), (1 + below(99)) / 100))
    return labels, predictions


def write_inputs(folder, format_name):
    labels, predictions = map(FORMATS[format_name], _rows())
    photos = dict.fromkeys(_IMAGES, photo(WIDTH, HEIGHT))
    return write(folder, under("gt", labels) | under("pred", predictions) | under("photos", photos))


def evaluated(folder, flags):
    """The output of `eval --json`, and the SHA-256 of the trace."""
    paths = ["--gt", "gt", "--pred", "pred", "--images", "photos", "--trace", "trace.csv"]
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main(["eval", "--json", *paths, *flags])
    return {
        "json": json.loads(out.getvalue()),
        "trace": hashlib.sha256((folder / "trace.csv").read_bytes()).hexdigest(),
    }
