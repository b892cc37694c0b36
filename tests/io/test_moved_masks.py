"""A mask follows its box only where that is sound."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from boxlens.core import masks
from boxlens.core.shapes import of_mask
from boxlens.io.writers.masks import as_one_polygon, cropped_pixels, moved_mask

BOX, SIZE = [10, 10, 30, 20], (40, 30)
TRIANGLE = [[10, 10, 30, 10, 30, 20]]


def rle_of(pixels):
    rle = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
    return rle | {"counts": rle["counts"].decode()}


def speckled():
    pixels = np.zeros(SIZE[::-1], bool)
    pixels[10:20, 10:30] = np.random.default_rng(0).random((10, 20)) < 0.6
    pixels[10, 10] = pixels[19, 29] = True
    return pixels


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([15, 8, 35, 18], [[15, 8, 35, 8, 35, 18]]),
        ([15, 8, 35.5, 18], [[15, 8, 35.5, 8, 35.5, 18]]),
        ([10, 10, 36, 20], None),
        ([25, 10, 45, 20], None),
    ],
    ids=["shifted", "shifted and rounded", "resized", "out of the image"],
)
def test_a_polygon_follows_a_shift_and_is_never_stretched(new, expected):
    assert moved_mask(TRIANGLE, BOX, new, SIZE) == expected


def test_a_mask_stays_when_its_box_is_moved_onto_it():
    assert moved_mask(TRIANGLE, [0, 0, 20, 10], BOX, SIZE) == TRIANGLE
    assert moved_mask(TRIANGLE, [0, 0, 39, 29], BOX, SIZE) == TRIANGLE


@pytest.mark.parametrize("shift", [(3, -4), (-10, -10), (10, 10), (0, 5)])
def test_run_lengths_are_shifted_as_their_pixels_would_be(shift):
    pixels, new = speckled(), np.add(BOX, shift * 2)
    expected = rle_of(np.roll(pixels, shift[::-1], (0, 1)))
    assert moved_mask(rle_of(pixels), BOX, new, SIZE) == expected
    assert moved_mask(expected, new, BOX, SIZE) == rle_of(pixels)
    plain = {"size": [30, 40], "counts": masks.run_lengths(rle_of(pixels)).tolist()}
    assert moved_mask(plain, BOX, new, SIZE)["counts"] == masks.run_lengths(expected).tolist()


@pytest.mark.parametrize("entry", [None, [[1, 2, 3]], {"size": [30, 40], "counts": [5, 5]}, b"{"])
def test_a_damaged_mask_is_one_to_redraw(entry):
    assert moved_mask(entry, BOX, [11, 10, 31, 20], SIZE) is None


def test_pixels_do_not_wrap_round_the_image():
    assert moved_mask(rle_of(speckled()), BOX, [10, 21, 30, 31], SIZE) is None


def test_cropping_keeps_every_pixel():
    box, pixels = cropped_pixels(rle_of(speckled()))
    assert (box, pixels.tolist()) == (BOX, speckled()[10:20, 10:30].tolist())


def test_parts_joined_into_one_polygon_cover_the_same_area():
    parts = [*TRIANGLE, [0, 0, 5, 0, 5, 5, 0, 5]]
    assert of_mask([as_one_polygon(parts)]).equals(of_mask(parts))
