"""Files as people, Windows and spreadsheets really save them."""

import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from boxlens.core.file import File
from boxlens.io.files import unzipped
from boxlens.io.photos import decode, upright_size
from tests.io import examples
from tests.io.examples import LABELS, PHOTOS, WRITERS, by_stem
from tests.io.support import as_bytes, photo, refused, rows, zipped

SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n") + "\n \n",
    "no last line end": str.rstrip,
}


def resaved(files, change):
    return {name: change(as_bytes(content).decode()) for name, content in files.items()}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("way", SAVED_AS)
def test_every_format_in_every_way_of_saving(read, writer, way):
    data = read(resaved(writer(LABELS), SAVED_AS[way]) | PHOTOS)
    assert (by_stem(rows(data)), data.warnings) == (by_stem(LABELS), [])


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ["кошка", "İnşaat ışığı", "猫", "고양이 🐈"])
def test_names_in_any_alphabet(read, writer, name):
    boxes = [(f"{name}.jpg", name, 10, 20, 40, 60)]
    data = read(writer(boxes) | {f"{name}.jpg": photo(), "other.jpg": photo(9, 9)})
    assert (by_stem(rows(data)), data.images[0].photo.name) == (by_stem(boxes), f"{name}.jpg")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_legacy_code_page_gets_a_message_and_not_a_guess(read, writer):
    files = resaved(writer([("a.jpg", "кошка", 10, 20, 40, 60)]), lambda text: text.encode("cp1251"))
    with refused(", line ", "expected UTF-8 text"):
        read(files)


def test_a_zip_from_a_mac_has_utf8_names_without_saying_so():
    content = zipped({"xxxx.txt": ""}, zipfile.ZIP_STORED).replace(b"xxxx", "яд".encode())
    assert [file.name for file in unzipped([File.in_memory("a.zip", content)])] == ["яд.txt"]


HEADER, ROW = "image,label,score,x1,y1,x2,y2", "a.jpg,cat,0.9,10.5,20,1040.25,60"


@pytest.mark.parametrize(
    "table",
    [
        "image;label;score;x1;y1;x2;y2\na.jpg;cat;0,9;10,5;20;1040,25;60",
        "sep=;\nimage;label;score;x1;y1;x2;y2\na.jpg;cat;0,9;10,5;20;1.040,25;60",
        "image;label;score;x1;y1;x2;y2\na.jpg;cat;90 %;10,5;20;1\u202f040,25;60",
        f'{HEADER}\na.jpg,cat,"0,9","10,5",20,"1040,25",60',
        f'{HEADER}\n"a.jpg","cat","0.9","10.5","20","1,040.25","60"',
        f"{HEADER}\n{ROW}".replace(",", "\t"),
        f"{HEADER}\n{ROW}".replace(",", " | "),
        f"{HEADER}\n{ROW}".replace(",", " , "),
        f"{HEADER.upper()}\n{ROW}",
        f"İMAGE,Label,Score,X_1,Y 1,x-2,Y2\n{ROW}",
        f"Detections, 3 May\nModel,7\n,,,,,,\n{HEADER}\n,,,,,,\n{ROW}\n,,,,,,",
        f",{HEADER},,\n,{ROW},,",
        f'{HEADER},note\n{ROW},"seen twice,\nat dusk"',
    ],
)
def test_a_table_from_any_spreadsheet(read, table):
    data = read({"a.csv": table}, "pred")
    assert (rows(data, "pred"), data.warnings) == ([("a.jpg", "cat", 10.5, 20, 1040.25, 60, 0.9)], [])


def saved(picture, kind, **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return File.in_memory(f"a.{kind.lower()}", stream.getvalue())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_fractions_are_of_the_upright_photo(read, kind, orientation):
    content, size = photo(200, 100, kind, orientation), (100, 200) if orientation > 4 else (200, 100)
    assert rows(read({"a.txt": "0 0.5 0.5 1 1", "a.jpg": content}))[0][2:] == (0, 0, *size)
    assert decode(File.in_memory("a.jpg", content), 500).size == size


def test_a_turned_photo_is_shown_upright():
    picture, exif = Image.new("RGB", (2, 1), "red"), Image.Exif()
    picture.putpixel((1, 0), (0, 0, 255))
    exif[0x0112] = 6
    assert np.asarray(decode(saved(picture, "PNG", exif=exif), 9)).tolist() == [[[255, 0, 0]], [[0, 0, 255]]]


@pytest.mark.parametrize(
    ("picture", "kind", "colour"),
    [
        (Image.new("CMYK", (8, 4), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGBA", (8, 4), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 4), (0, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (8, 4), "blue").convert("P"), "GIF", (0, 0, 255)),
        (Image.new("1", (8, 4), 1), "BMP", (255, 255, 255)),
    ],
)
def test_photos_of_any_mode_keep_their_colour(picture, kind, colour):
    file = saved(picture, kind)
    assert upright_size(file) == (8, 4)
    assert np.allclose(decode(file, 9).getpixel((0, 0)), colour, atol=3)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.array([[7000, 7400]], np.uint16), "PNG"),
        (np.array([[7000, 7400]], ">u2"), "TIFF"),
        (np.array([[0.1, 0.2, np.nan, np.inf, -np.inf]], np.float32), "TIFF"),
    ],
)
def test_deep_greys_show_their_contrast(values, kind):
    picture = decode(saved(Image.fromarray(values), kind), 9)
    assert picture.getpixel((1, 0))[0] - picture.getpixel((0, 0))[0] > 150


def test_a_broken_json_file_is_named_with_its_line(read):
    with refused("a.json, line 3: expected valid JSON (trailing comma"):
        read({"a.json": '[{"image_id": 1,\n"category_id": 1,\n"bbox": [1, 2, 3, 4],}]'})


def test_nan_inside_a_name_stays_a_name(read):
    assert read(examples.coco([("a.jpg", 'a "NaN" Infinity', 1, 2, 3, 4)])).classes == ('a "NaN" Infinity',)
