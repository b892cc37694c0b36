"""Limits are lowered here, so that small files pass them."""

import socket

import pytest

import boxlens
from boxlens.core.file import File
from boxlens.io.photos import decode
from tests.io import examples
from tests.io.support import photo, read_alone, refused, rows, under, zipped

ROW = "cat 10 20 40 60\n"
THREE = {f"{name}.txt": ROW for name in "abc"}


@pytest.mark.parametrize("path", ["all", "all.zip"])
@pytest.mark.parametrize(
    ("limit", "value", "files", "words"),
    [
        ("io.files.MAX_FILES", 3, THREE, "more than the limit of 2 files"),
        ("io.files.MAX_DEPTH", 3, under("x/y/z", THREE), "nested deeper than the limit of 2"),
        ("core.file.MAX_FILE_BYTES", len(ROW), THREE, "larger than the limit"),
        (
            "io.pairing.assembly.MAX_BOXES_AN_IMAGE",
            3,
            {"a.txt": ROW * 3},
            "a has more than the limit of 2 boxes an image",
        ),
    ],
)
def test_up_to_a_limit_and_past_it(monkeypatch, folder_of, path, limit, value, files, words):
    folder = folder_of({"all.zip": zipped(files), **under("all", files)})
    monkeypatch.setattr(f"boxlens.{limit}", value)
    assert len(read_alone("gt", folder / path).gt) == 3
    monkeypatch.setattr(f"boxlens.{limit}", value - 1)
    with refused(path, words):
        read_alone("gt", folder / path)


@pytest.mark.parametrize("limit", ["MAX_UNZIPPED_BYTES", "_HARMLESS_BYTES"])
def test_a_zip_that_unzips_to_too_much_is_refused_before_it_is_read(monkeypatch, folder_of, limit):
    path = folder_of({"a.zip": zipped({"a.txt": b"\xff" * 2_000_000})}) / "a.zip"
    monkeypatch.setattr(f"boxlens.io.files.{limit}", 1000)
    with refused("a.zip: would unzip to 1 MB"):
        read_alone("gt", path)


def test_too_many_pixels(monkeypatch, read):
    monkeypatch.setattr("boxlens.io.photos.MAX_PIXELS", 200 * 100 - 1)
    with refused("a.jpg: larger than the limit"):
        decode(File.in_memory("a.jpg", photo()), 100)
    data = read({"a.txt": ROW, "a.jpg": photo()})
    assert (data.images[0].photo, "megapixels" in data.warnings[0]) == (None, True)


def test_too_many_overlaps(monkeypatch):
    monkeypatch.setattr("boxlens.engine.overlaps.MAX_PAIRS", 8)
    with refused("limit of 8 pairs"):
        boxlens.evaluate(boxlens.load([[0, 0, 9, 9]] * 3, [[0, 0, 9, 9, 0.5]] * 3))


def test_too_many_frames(read):
    meta = "<meta><start_frame>0</start_frame><stop_frame>999999999</stop_frame></meta>"
    with refused("a.xml", "limit of 500,000 frames"):
        read({"a.xml": f"<annotations>{meta}<track/></annotations>"})


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": "[" * 100_000},
        {"a.json": '{"annotations": [], "x": ' + "[" * 100_000},
        {"a.txt": ROW, "a.yaml": "names: " + "[" * 2000},
        {"a.xml": "<x>" * 20_000 + "</x>" * 20_000},
    ],
)
def test_deep_nesting(read, files):
    with refused(list(files)[-1]):
        read(files)


@pytest.mark.parametrize("name", ["../a.txt", "x/../../a.txt", "/a.txt", "..\\a.txt"])
def test_a_zip_entry_cannot_point_outside(folder_of, name):
    with refused("a.zip", "points outside the zip"):
        read_alone("gt", folder_of({"a.zip": zipped({name: ROW})}) / "a.zip")


def test_an_image_name_cannot_reach_a_photo_outside_the_folder(folder_of):
    folder = folder_of({"private.jpg": photo(), "photos/a.jpg": photo()})
    gt = examples.coco([(name, "cat", 1, 2, 3, 4) for name in ("../private.jpg", str(folder / "private.jpg"))])
    assert [image.photo for image in read_alone("gt", folder_of(gt), folder / "photos").images] == [None, None]


def test_a_folder_that_links_to_itself_is_read_once(folder_of):
    folder = folder_of(THREE)
    (folder / "again").symlink_to(folder)
    assert len(read_alone("gt", folder).gt) == 3


@pytest.mark.parametrize("entity", ['"cat"', 'SYSTEM "name.md"'])
def test_xml_entities_are_not_expanded(read, entity):
    xml = f"<!DOCTYPE annotation [<!ENTITY e {entity}>]>" + examples.voc_file(examples.voc_object("&e;", 1, 2, 3, 4))
    with refused("a.xml: declares XML entities"):
        read({"a.xml": xml, "name.md": "cat"})


@pytest.mark.parametrize("writer", [examples.coco, examples.label_studio, examples.cvat, examples.csv])
def test_no_address_is_fetched(monkeypatch, read, writer):
    attempts = []
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *arguments, **_: attempts.append(arguments))
    address = "http://photos.invalid/a.jpg"
    data = read(writer([(address, "cat", 1, 2, 3, 4)]) | {"data.yaml": f"download: {address}"})
    assert (len(data.gt), data.images[0].photo, attempts) == (1, None, [])


def test_yaml_builds_no_python_objects(read):
    assert read({"a.txt": "0 1 2 3 4", "data.yaml": "names: [!!python/name:math.pi cat]"}).classes == ("cat",)


@pytest.mark.parametrize(("name", "read_as"), [("=1+1", "=1+1"), ("<b>x</b>", "<b>x</b>"), ("a\x1b[2Jb", "a [2Jb")])
def test_a_name_stays_text_and_loses_only_control_characters(read, name, read_as):
    assert rows(read(examples.coco([(name, name, 1, 2, 3, 4)])))[0][:2] == (read_as, read_as)
