from PIL import Image, ImageEnhance, ImageFilter

from boxlens.core.file import File
from boxlens.io.photo_measures import CachedPhotoMeter
from tests.support import SAMPLES


def test_darkness_and_blur_are_told_apart_with_progress_and_a_damaged_photo_has_neither(tmp_path):
    with Image.open(SAMPLES / "photos/horse.jpg") as photo:
        versions = photo, ImageEnhance.Brightness(photo).enhance(0.3), photo.filter(ImageFilter.GaussianBlur(4))
        for number, version in enumerate(versions):
            version.save(tmp_path / f"{number}.png")
    (tmp_path / "3.png").write_bytes(b"no picture")
    meter, photos, shares = CachedPhotoMeter(), [File.on_disk(path) for path in sorted(tmp_path.iterdir())], []
    assert not meter.has_measured(photos)
    (bright, dark, blurred, damaged) = meter.measure(photos, shares.append)
    assert dark[0] < 0.35 * bright[0]
    assert abs(dark[1] - bright[1]) < 0.05 < 0.2 < blurred[1] - bright[1]
    assert abs(blurred[0] - bright[0]) < 0.01
    assert str(damaged.tolist()) == "[nan, nan]"
    assert shares == [0.25, 0.5, 0.75, 1]
    assert meter.has_measured(photos)
