"""Nothing of a photo's file but its pixels reaches a picture that boxlens serves, draws or embeds."""

import base64
import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

import boxlens
from boxlens.core.file import File
from boxlens.engine.evaluator import Evaluator
from boxlens.features.report.parts import ReportPicture
from boxlens.io import photos
from boxlens.render.drawing.pictures import Pictures, for_browsers

SECRET = b"taken at 12 Private Lane"
KINDS = [
    ("a.jpg", "RGB"),
    ("a.jpg", "CMYK"),
    ("a.png", "RGB"),
    ("a.png", "RGBA"),
    ("a.png", "I;16"),
    ("a.gif", "P"),
    ("a.tif", "RGB"),
    ("a.webp", "RGB"),
    ("a.avif", "RGB"),
]


def annotated_photo(path, mode):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.ImageDescription] = SECRET.decode()
    for key in ("comment", "Description"):
        text.add_text(key, SECRET)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + SECRET
    Image.new(mode, (64, 48)).save(path, comment=SECRET, exif=exif, xmp=SECRET, icc_profile=profile, pnginfo=text)
    assert SECRET in path.read_bytes()
    return path


@pytest.mark.parametrize(("name", "mode"), KINDS)
def test_no_metadata_reaches_a_picture(tmp_path, name, mode):
    path = annotated_photo(tmp_path / name, mode)
    (tmp_path / "a.txt").write_text("cat 1 2 30 40")
    pictures = Pictures(Evaluator(boxlens.load(tmp_path, tmp_path / "a.txt")))
    decoded = pictures.photo(0, 64)
    assert (decoded.info, dict(decoded.getexif())) == ({}, {})
    served = for_browsers(name, path.read_bytes(), 2048)
    embedded = base64.b64decode(ReportPicture(decoded, "").address.partition(",")[2])
    for content in (served, embedded, pictures.png(0, [], "settings")):
        assert SECRET not in content
        assert not {"comment", "exif", "xmp", "icc_profile"} & set(Image.open(io.BytesIO(content)).info)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_a_photo_is_turned_upright_before_its_orientation_is_dropped(monkeypatch, orientation, kind):
    monkeypatch.setattr(photos, "_STRIP_PIXELS", 20)
    exif, stream = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    pixels = np.random.default_rng(0).integers(0, 256, (5, 8, 3), np.uint8)
    Image.fromarray(pixels).save(stream, kind, exif=exif, lossless=True)
    decoded = photos.decode(File.in_memory("a", stream.getvalue()), 100)
    assert np.array_equal(decoded, ImageOps.exif_transpose(Image.open(stream)))
