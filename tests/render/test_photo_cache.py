import gc
import io
import weakref

import numpy as np
import pytest
from PIL import Image

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io import photos
from boxlens.render.drawing import photo_cache
from boxlens.render.drawing.photo_cache import LARGEST_SIDE, decoded_photo


def file_of(photo):
    photo.save(stream := io.BytesIO(), "PNG")
    return File.in_memory("a.png", stream.getvalue())


def grey(side=40):
    return file_of(Image.new("RGB", (side, side), "grey"))


def test_views_of_similar_size_share_one_decoding():
    file = grey(600)
    assert decoded_photo(file, 300) is decoded_photo(file, 512)
    assert [decoded_photo(file, longest).width for longest in (1, 129, 300, 513)] == [128, 256, 512, 600]


def test_a_photo_is_freed_with_its_file_even_a_damaged_one():
    sound, damaged = grey(), File.in_memory("b.png", b"no photo")
    assert isinstance(decoded_photo(damaged, 100), InputError)
    held = [weakref.ref(each) for each in (decoded_photo(sound, 100), sound, damaged)]
    assert all(each() for each in held)
    del sound, damaged
    gc.collect()
    assert not any(each() for each in held)


def test_only_one_photo_of_the_largest_size_is_kept():
    files = [grey(), grey()]
    first, second = (weakref.ref(decoded_photo(file, LARGEST_SIDE)) for file in files)
    assert (bool(first()), bool(second())) == (False, True)


def test_the_photos_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(photo_cache, "_budget", photo_cache._Budget(2 * 40 * 40, int))
    a, b, c = grey(), grey(), grey()
    held = {file: weakref.ref(decoded_photo(file, 100)) for file in (a, b, a, c)}
    assert [bool(held[file]()) for file in (a, b, c)] == [True, False, True]


@pytest.mark.parametrize("longest", [301, 200, 77])
def test_a_photo_scaled_in_strips_has_no_seams(monkeypatch, longest):
    coarse = np.random.default_rng(0).integers(0, 256, (30, 20, 3), dtype=np.uint8)
    photo = Image.fromarray(coarse).resize((199, 301))
    monkeypatch.setattr(photos, "_STRIP_PIXELS", 3000)
    decoded = photos.decode(file_of(photo), longest)
    assert decoded.size == (round(199 * longest / 301), longest)
    assert np.abs(np.asarray(decoded, int) - np.asarray(photo.resize(decoded.size))).max() <= 1
