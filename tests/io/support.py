"""Write small inputs, and turn what was read into plain values."""

import io
import json
import re
import zipfile

import pytest
from PIL import Image

import boxlens
from boxlens.core.file import File
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.source import NO_PREDICTIONS, AnnotationSource
from boxlens.io.uploads.upload_set import BOTH, LABELS, PREDICTIONS, UploadSet
from tests.support import tp_fp_fn


def as_bytes(content):
    """Text is saved as UTF-8, and lists and dicts as JSON."""
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), compression)
    return stream.getvalue()


def photo(width=200, height=100, kind="JPEG", orientation=1):
    stream, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", (width, height), "grey").save(stream, kind, exif=exif)
    return stream.getvalue()


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def read_alone(name, path, images=None, **options):
    """One side, against nothing."""
    side, nothing = (
        source_from(name, path, **options),
        AnnotationSource("pred" if name == "gt" else "gt", "nothing", arrays=[]),
    )
    return open_run(*((side, nothing) if name == "gt" else (nothing, side)), photos_for(path, side, images)).data


def rows(data, side="gt"):
    """Each box as (image, class, left, top, right, bottom), and then the score for a prediction."""
    boxes = getattr(data, side)
    return [
        (data.images[image].name, data.classes[label], *xyxy, *([score] if side == "pred" else []))
        for image, label, xyxy, score in zip(
            boxes.image, boxes.class_index, boxes.xyxy.round(4).tolist(), boxes.score.tolist(), strict=True
        )
    ]


def counts(data):
    return tp_fp_fn(boxlens.evaluate(data))


def upload_set_of(files):
    return UploadSet([File.in_memory(name, as_bytes(content)) for name, content in files.items()])


def open_upload_set(upload_set, **gt_options):
    """The runs that the Data page opens when nobody changes a role."""
    labels, runs = ([part for part in upload_set.parts if part.role in (role, BOTH)] for role in (LABELS, PREDICTIONS))
    return [
        open_run(
            upload_set.source("gt", labels).with_options(gt_options),
            upload_set.source("pred", [run]),
            upload_set.photos_beside(runs),
        )
        for run in runs
    ]


def only_warning(data, *words):
    """The one notice, which must hold all the words."""
    assert len(data.notices) == 1, data.warnings
    assert all(word in data.warnings[0] for word in words), data.warnings
    return data.notices[0]


def refused(*words):
    """Expects an `InputError` with these words, in this order."""
    return pytest.raises(boxlens.InputError, match=".*".join(map(re.escape, words)))


def labels_at(path, images=None, **options):
    side = source_from("gt", path, **options)
    return open_run(side, NO_PREDICTIONS, photos_for(path, side, images)).labels
