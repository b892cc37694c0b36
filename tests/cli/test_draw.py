from PIL import Image

from boxlens.io.pairing.image_names import file_names
from tests.support import SAMPLES


def test_one_picture_an_image_at_the_size_of_its_photo(run, tmp_path):
    flags = ["--gt", SAMPLES / "labels.json", "--pred", SAMPLES / "raw-candidates.csv", "--images", SAMPLES / "photos"]
    assert run("draw", *flags, "--gt-fix", "drop-unpaired", "--out", tmp_path).status == 0
    sizes = {path.name: Image.open(path).size for path in tmp_path.iterdir()}
    assert sizes == {"brandenburg.png": (1024, 768), "coins.png": (384, 303), "italy.png": (1024, 683)}


def test_names_stay_inside_the_folder_and_apart():
    names = ["../../up.jpg", "/etc/x.jpg", "C:\\a\\b.png", "a.jpg", "A.png", "..", "clip.v2"]
    assert list(file_names(names, ".png")) == [
        "up.png",
        "etc/x.png",
        "C_/a/b.png",
        "a.png",
        "A-2.png",
        "image.png",
        "clip.v2.png",
    ]


def test_a_photo_is_never_overwritten(run, files, tmp_path):
    Image.new("RGB", (40, 20)).save(tmp_path / "yard.png")
    done = run("draw", *files(image="yard.png"), "--images", tmp_path, "--out", tmp_path)
    assert (done.status, "will not be overwritten" in done.err) == (2, True)


def test_a_photo_cut_short_is_reported(run, files, tmp_path):
    (tmp_path / "yard.jpg").write_bytes((SAMPLES / "photos/cow.jpg").read_bytes()[:20_000])
    done = run("draw", *files(), "--images", tmp_path, "--out", tmp_path / "out")
    assert (done.status, "yard.jpg: is damaged" in done.err) == (0, True)
    assert Image.open(tmp_path / "out/yard.png").size == (1024, 768)
