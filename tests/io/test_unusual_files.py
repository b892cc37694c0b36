"""Files that are sound, or nearly, but not in the form that is easiest to read."""

import io
import os
import pickle
import threading
import zipfile

import numpy as np
import pytest
from PIL import Image

import boxlens
from boxlens.core.file import File
from boxlens.io.files import unzipped
from boxlens.io.photos import decode
from tests.io.support import counts, photo, refused, zipped


@pytest.mark.parametrize(("written", "name"), [("Käse".encode("cp437"), "Käse"), ("一表".encode("shift_jis"), "êΩò_")])
def test_a_zip_entry_in_a_legacy_code_page_is_kept(written, name):
    content = zipped({"xxxx.txt": ""}, zipfile.ZIP_STORED).replace(b"xxxx", written)
    assert [file.name for file in unzipped([File.in_memory("a.zip", content)])] == [f"{name}.txt"]


def test_a_jpeg_may_lack_its_end_marker():
    stream = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(stream, "JPEG")
    whole, cut = (decode(File.in_memory("a.jpg", stream.getvalue()[:end]), 64) for end in (None, -2))
    assert cut.tobytes() == whole.tobytes()
    with refused("a.jpg: is damaged"):
        decode(File.in_memory("a.jpg", stream.getvalue()[:-500]), 64)


def test_a_heic_photo_gives_way_to_its_conversion(load):
    data = load({"a.txt": "cat 0 0 9 9"}, {"a.txt": "cat 0.9 0 0 9 9"}, {"a.HEIC": b"ftypheic", "a.jpg": photo()})
    assert (data.images[0].photo.name, data.warnings) == ("a.jpg", [])


@pytest.mark.skipif(os.name != "posix", reason="other systems have no named pipes")
def test_predictions_may_come_from_a_pipe(folder_of):
    folder = folder_of({"a.txt": "cat 0 0 9 9"})
    os.mkfifo(pipe := folder / "pipe")
    threading.Thread(
        target=pipe.write_text, args=["image,label,score,x1,y1,x2,y2\na,cat,1,0,0,9,9"], daemon=True
    ).start()
    assert counts(boxlens.load(folder / "a.txt", pipe)) == (1, 0, 0)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pkl", pickle.dumps([1.5]), "is a Python pickle"),
        ("a.csv", zipped({"xl/workbook.xml": "é" * 99}), "a spreadsheet"),
        ("a.bin", b"ab\xff\xfe\0\0\1", "is a binary file"),
        ("a.xlsx", b"PK", 'Save it as "CSV UTF-8"'),
    ],
    ids=["pickle", "spreadsheet", "binary", "xlsx"],
)
def test_a_binary_file_is_named_for_what_it_is(read, name, content, words):
    with refused(name, words):
        read({name: content})
