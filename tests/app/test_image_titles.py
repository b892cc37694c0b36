"""Long names in the lists of images."""

from dataclasses import replace

import pytest

from boxlens.app.widgets.image_titles import image_titles, telling_parts
from boxlens.core.table import object_column
from boxlens.engine.evaluator import Evaluator
from boxlens.io.workspace import samples

FOLDER = "leftImg8bit/val/frankfurt/frankfurt_000000"


@pytest.mark.parametrize(
    ("names", "parts"),
    [
        (["b.jpg", "a.jpg"], None),
        (["frame_12_jpg.rf.0cc175b9c0f1b6a831c3.jpg", "frame_13_jpg.rf.92eb5ffee6ae2fec3ad7.jpg"], None),
        (
            [f"{FOLDER}_000576_leftImg8bit.png", f"{FOLDER}_000294_leftImg8bit.png", "short.png"],
            ["…nkfurt_000000_000576", "…nkfurt_000000_000294", "short.png"],
        ),
        ([FOLDER, f"{FOLDER}_copy"], ["…urt/frankfurt_000000", "…rankfurt_000000_copy"]),
    ],
)
def test_the_part_that_differs_is_in_sight(names, parts):
    assert telling_parts(names) == (parts or names)


def test_a_name_that_is_cut_can_still_be_typed_in_full():
    data = next(iter(samples().runs.values())).data
    names = [f"{FOLDER}_{index:03}.png" for index in range(len(data.images))]
    evaluator = Evaluator(replace(data, images=replace(data.images, name=object_column(names))))
    assert image_titles(evaluator)[1] == f"…frankfurt_000000_001 · {names[1]}"
    assert image_titles(evaluator, ["2 extra"] * len(names))[1] == f"…frankfurt_000000_001 (2 extra) · {names[1]}"
