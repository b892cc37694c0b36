"""Damaged files load, or raise `InputError` and name the file. Set DAMAGE_SEEDS to try more of them."""

import copy
import json
import os
import random
import re
import zipfile

import pytest

import boxlens
from boxlens.core.file import File
from boxlens.io.files import unzipped
from boxlens.io.loading import open_run
from boxlens.io.photos import decode, upright_size
from boxlens.io.source import AnnotationSource
from tests.io import examples
from tests.io.support import as_bytes, photo, upload_set_of, zipped
from tests.support import ROOT

SEEDS = range(int(os.environ.get("DAMAGE_SEEDS", "40")))
VALUES = [None, True, "", "x", "²", "\x00", -1, 0, 0.5, 1e308, -1e308, 1e-320, 10**30, [], {}, [[]], [1], {"a": 1}]
VALUES += [float("nan"), float("inf"), "1" * 5000, "1,000", "1..2", "%", '"']
PHOTOS = [File.in_memory(name, content) for name, content in examples.PHOTOS.items()]


def from_cases(*paths):
    return lambda _: {path.rpartition("/")[2]: (ROOT / "tests/cases" / path).read_bytes() for path in paths}


SOURCES = {writer.__name__: writer for writer in examples.WRITERS} | {
    "results": from_cases("ultralytics-json-stem-ids/predictions.json"),
    "polygons": from_cases("yolo-segment-labels/gt/labels/yard.txt", "clean-yolo/dataset/data.yaml"),
    "rotated": from_cases("cvat-rotated-box/annotations.xml"),
    "annotators": from_cases("label-studio-several-annotators/export.json"),
    "headerless": from_cases("csv-without-header/boxes.csv"),
}


def truncate(content, rng):
    return content[: rng.randrange(len(content) + 1)]


def flip_bytes(content, rng):
    damaged = bytearray(content)
    for _ in range(rng.randint(1, 4) if content else 0):
        damaged[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    return bytes(damaged)


def move_a_stretch(content, rng):
    a, b, c = sorted(rng.randrange(len(content) + 1) for _ in range(3))
    return content[:a] + content[b:c] * rng.randint(0, 2) + content[c:]


def swap_words(content, rng):
    pieces = re.split(rb"([\w.]+)", content)
    for _ in range(rng.randint(1, 3) if len(pieces) > 1 else 0):
        pieces[rng.randrange(1, len(pieces), 2)] = str(rng.choice(VALUES)).encode()
    return b"".join(pieces)


def swap_values(content, rng):
    """Keeps JSON valid, so that the damage reaches the reader behind the parser."""
    if not content.startswith((b"{", b"[")):
        return swap_words(content, rng)

    def slots(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from slots(node[key])

    root = json.loads(content)
    for node, key in rng.sample(list(slots(root)), rng.randint(1, 2)):
        node[key] = copy.deepcopy(rng.choice(VALUES))
    return json.dumps(root).encode()


def side_of(name, files, source):
    return AnnotationSource(
        name, source, tuple(unzipped(File.in_memory(key, as_bytes(value)) for key, value in files.items()))
    )


def outcome(name, files):
    """The message, or None where the files load and give finite numbers."""
    other, boxes = ("pred", examples.PREDICTIONS) if name == "gt" else ("gt", examples.LABELS)
    try:
        upload_set_of(files)
        sides = {name: side_of(name, files, ", ".join(files)), other: side_of(other, examples.coco(boxes), "sound")}
        data = open_run(sides["gt"], sides["pred"], PHOTOS).data
    except boxlens.InputError as error:
        return str(error)
    assert all(abs(value) < float("inf") for boxes in (data.gt, data.pred) for value in boxes.xyxy.flat)
    assert boxlens.evaluate(data).counts.tp <= len(data.gt)
    return None


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("name", "boxes"), [("gt", examples.LABELS), ("pred", examples.PREDICTIONS)])
def test_damaged_annotations(source, name, boxes):
    for seed in SEEDS:
        rng, files = random.Random(f"{source} {name} {seed}"), SOURCES[source](boxes)
        victim = rng.choice(list(files))
        damage = rng.choice([truncate, flip_bytes, move_a_stretch, swap_words, swap_values, swap_values])
        files[victim] = damage(as_bytes(files[victim]), rng)
        message = outcome(name, files)
        assert message is None or any(file in message for file in files), (seed, files[victim])


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_damaged_zips(compression):
    content = zipped(examples.voc(examples.LABELS), compression)
    for seed in SEEDS:
        rng = random.Random(seed)
        message = outcome("gt", {"a.zip": rng.choice([truncate, flip_bytes, flip_bytes, move_a_stretch])(content, rng)})
        assert message is None or "a.zip" in message, seed


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "AVIF"])
def test_damaged_photos(monkeypatch, kind):
    monkeypatch.setattr("boxlens.io.photos.MAX_PIXELS", 10**6)
    content = photo(16, 8, kind, orientation=6)
    for seed in SEEDS:
        rng = random.Random(seed)
        file = File.in_memory("a.jpg", rng.choice([truncate, flip_bytes, move_a_stretch])(content, rng))
        try:
            result = min(upright_size(file)) > 0 and decode(file, 64).mode
        except boxlens.InputError as error:
            result = str(error).partition(":")[0]
        assert result in ("RGB", "a.jpg"), seed
