import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask

from boxlens.core import masks, shapes


def encoded(bitmap):
    rle = coco_mask.encode(np.asfortranarray(bitmap, np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def bitmaps():
    rng = np.random.default_rng(0)
    noisy = [rng.random(rng.integers(1, 12, 2)) < share for share in (0, 0.1, 0.5, 0.9, 1) for _ in range(60)]
    large = np.zeros((1500, 2000), bool)
    large[700:900, 1200:1230] = large[3, 1990] = True
    return [*noisy, large]


def test_run_lengths_are_those_that_pycocotools_compressed():
    for bitmap in bitmaps():
        counts = masks.run_lengths(encoded(bitmap))
        assert (np.repeat(np.arange(len(counts)) % 2, counts) == bitmap.ravel(order="F")).all()


def test_sound_masks_are_told_from_corrupt_ones_among_them():
    sound = [encoded(bitmap) for bitmap in bitmaps()]
    corrupt = [
        {"size": [4, 4], "counts": counts}
        for counts in ("", "4", "444o", "44 44", "é", "a0O", "oooooooooo0", [], [4, 4], [20, -4])
    ] + [{"size": size, "counts": "0"} for size in ([0, 0], [4], [10**6, 10**6])]
    mixed = [each for pair in zip(sound, corrupt, strict=False) for each in pair]
    assert masks.are_sound(mixed).tolist() == [True, False] * len(corrupt)
    assert masks.are_sound([*sound * 4, {"size": [4, 4], "counts": [6, 10]}]).all()


def test_the_outline_of_a_mask_covers_exactly_its_pixels():
    for bitmap in bitmaps()[:-1:3]:
        geometry, (y, x) = shapes.of_mask(encoded(bitmap)), np.indices(bitmap.shape)
        assert geometry.area == bitmap.sum()
        assert (shapely.contains_xy(geometry, x + 0.5, y + 0.5) == bitmap).all()


def test_areas_of_many_masks():
    every = bitmaps()
    assert masks.boxes_and_areas([*map(encoded, every)])[1].tolist() == [bitmap.sum() for bitmap in every]


@pytest.mark.parametrize("text", [b"null", b"[]", b'"none"', b'{"counts": "0"}', b'[["a"]]'])
def test_json_that_is_no_mask(text):
    assert masks.segmentation(text) is None
