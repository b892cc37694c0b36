"""The limits on files and photos in docs/formats.md, at their real values and under a cap on memory."""

import io
import os
import zipfile

import pytest
from PIL import Image

from tests.io.support import photo
from tests.limits.support import FULL_SIZE, counts_of, grid, output_of, records, refusal_of, write_coco

pytestmark = FULL_SIZE
GB = 1024**3
LABEL = "cat 10 20 40 60\n"


@pytest.fixture
def pred(tmp_path):
    (tmp_path / "pred.csv").write_text("image,label,score,x1,y1,x2,y2\na,cat,0.9,10,20,40,60\n")
    return ["--pred", tmp_path / "pred.csv"]


class SparseFile(io.FileIO):
    """Long runs of zeros take no room on disk."""

    def write(self, content):
        if len(content) < 2**20:
            return super().write(content)
        self.seek(len(content), os.SEEK_CUR)
        return len(content)


def test_the_largest_file(tmp_path):
    flags = write_coco(tmp_path, [], records(grid(1), scores=grid(1)[:, 2]))
    # A Python string would take four bytes for each character of a file that has this one.
    head = '{"info":"🐈","images":[{"id":1}],"annotations":['.encode()
    record = b'{"image_id":1,"category_id":1,"bbox":[0,0,8,8],"segmentation":{"counts":"%s"}}' % (b"NaN0" * 25_000)
    try:
        with flags[1].open("wb") as stream:
            stream.writelines([head, record, *[b"," + record] * 21_000, b"]}"])
            stream.write(b" " * (2 * GB - stream.tell()))
        assert counts_of(*flags) == (1, 0, 21_000)
        os.truncate(flags[1], 2 * GB + 1)
        assert "limit of 2 GB a file" in refusal_of("eval", *flags)
    finally:
        flags[1].unlink()


def write_zip_of(path, size):
    """Stored photos with zeros after their end. Only their headers are read, so no checksum is needed."""
    with SparseFile(path, "w") as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.txt", LABEL)
        left, content = size - len(LABEL), photo()
        while left:
            entry = zipfile.ZipInfo(f"{left}.jpg" if left > GB else "a.jpg")
            archive.writestr(entry, content)
            entry.file_size = entry.compress_size = min(left, GB)
            archive.start_dir = stream.seek(entry.file_size - len(content), os.SEEK_CUR)
            left -= entry.file_size
    return path


def test_the_largest_zip(tmp_path, pred):
    assert counts_of("--gt", write_zip_of(tmp_path / "a.zip", 50 * GB), *pred) == (1, 0, 0)
    assert "limit is 50 GB" in refusal_of("eval", "--gt", write_zip_of(tmp_path / "a.zip", 50 * GB + 1), *pred)


def test_the_most_that_a_zip_may_expand(tmp_path, pred):
    def zipped(size, stored=0):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("a.txt", LABEL.ljust(size), zipfile.ZIP_DEFLATED)
            archive.writestr(".padding", bytes(stored))
        return ["--gt", tmp_path / "a.zip", *pred]

    assert counts_of(*zipped(64 * 2**20)) == (1, 0, 0)
    assert "200 times" in refusal_of("eval", *zipped(64 * 2**20 + 1))
    # 80 MB of spaces pack into 78 KB, so these are 195 and 205 times their size.
    assert counts_of(*zipped(80 * 10**6, stored=334_000)) == (1, 0, 0)
    assert "200 times" in refusal_of("eval", *zipped(80 * 10**6, stored=314_000))


def test_the_most_files_and_images(tmp_path, pred):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a", *range(499_999)):
            archive.writestr(zipfile.ZipInfo(f"{name}.txt"), LABEL)
    assert counts_of("--gt", tmp_path / "a.zip", *pred) == (1, 0, 499_999)
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.txt", LABEL)
    assert "limit of 500,000 files" in refusal_of("eval", "--gt", tmp_path / "a.zip", *pred)
    assert "limit of 500,000 images" in refusal_of("eval", *write_coco(tmp_path, [], [], images=500_001))


def test_the_most_frames(tmp_path):
    def video(last, shape_at):
        meta = f"<meta><start_frame>0</start_frame><stop_frame>{last}</stop_frame></meta>"
        track = f'<track label="cat"><box frame="{shape_at}" xtl="1" ytl="1" xbr="9" ybr="9"/></track>'
        (tmp_path / "a.xml").write_text(f"<annotations>{meta}{track}</annotations>")
        (tmp_path / "frame_000000.txt").write_text("cat 0.9 1 1 9 9")
        return ["--gt", tmp_path / "a.xml", "--pred", tmp_path / "frame_000000.txt"]

    assert counts_of(*video(499_999, 0)) == (1, 0, 0)
    assert "limit of 500,000 frames" in refusal_of("eval", *video(500_000, 0))
    assert "limit of 500,000 frames" in refusal_of("eval", *video(499_999, 500_000))


def test_the_deepest_folder(tmp_path, pred):
    (folder := tmp_path.joinpath("gt", *"x" * 32)).mkdir(parents=True)
    (folder / "a.txt").write_text(LABEL)
    assert counts_of("--gt", tmp_path / "gt", *pred) == (1, 0, 0)
    (folder / "x").mkdir()
    assert "limit of 32" in refusal_of("eval", "--gt", tmp_path / "gt", *pred)


def test_the_longest_name(tmp_path):
    for role, name in (("gt", "c" * 1000), ("pred", "c" * 1001)):
        (tmp_path / f"{role}.csv").write_text(f"image,label,score,x1,y1,x2,y2\na,{name},0.9,10,20,40,60\n")
    assert counts_of("--gt", tmp_path / "gt.csv", "--pred", tmp_path / "pred.csv") == (1, 0, 0)


@pytest.mark.parametrize(
    ("name", "mode", "colour", "megapixels", "options"),
    [
        ("a.png", "RGBA", (255, 0, 0, 128), 170, {"compress_level": 1}),
        ("a.tif", "I;16", 3000, 170, {"compression": "packbits"}),
        ("a.webp", "RGBA", (255, 0, 0, 128), 100, {"lossless": True, "method": 0, "quality": 0}),
    ],
)
def test_the_largest_photo(tmp_path, pred, name, mode, colour, megapixels, options):
    (gt := tmp_path / "gt").mkdir()
    (gt / "a.txt").write_text(LABEL)
    Image.new(mode, (10_000, megapixels * 100), colour).save(gt / name, **options)
    output_of("draw", "--gt", gt, *pred, "--out", tmp_path / "drawn", "--size", 4097)
    with Image.open(tmp_path / "drawn/a.png") as drawn:
        assert drawn.getpixel((1000, 2000)) == ((255, 127, 127) if mode == "RGBA" else (32, 32, 32))
    Image.new("L", (10_000, megapixels * 100 + 1)).save(gt / name, **options)
    assert f"limit of {megapixels} megapixels" in output_of("eval", "--json", "--gt", gt, *pred)
