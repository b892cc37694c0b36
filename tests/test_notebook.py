import re

import numpy as np
import pytest
from PIL import ImageColor

import boxlens
from boxlens.render.drawing.marks import STYLES
from tests.support import SAMPLES

BOX = [10, 10, 90, 90]


def test_a_result_shows_as_a_table_in_which_names_stay_text():
    predictions = {"boxes": [BOX, BOX], "labels": ["cat", "<img src=x>"], "scores": [0.9, 0.8]}
    shown = boxlens.evaluate(boxlens.load({"boxes": [BOX], "labels": ["cat"]}, predictions))._repr_html_()
    header, overall = (re.findall("<t[hd]>(.*?)</t", row) for row in shown.split("<tr>")[1:3])
    cells = dict(zip(header, overall, strict=True))
    assert (cells["TP"], cells["FP"], cells["Precision"], cells["mAP"]) == ("1", "1", "0.500", "1.000")
    assert "twelve numbers: AP 1.000 · AP50 1.000" in shown
    assert "&lt;img src=x&gt;" in shown
    assert "<img" not in shown


def has_colour(picture, style):
    return (np.asarray(picture) == ImageColor.getrgb(STYLES[style].colour)).all(axis=2).any()


def test_an_image_is_drawn_by_name_by_position_or_as_the_worst():
    result = boxlens.evaluate(boxlens.load({"found": [BOX], "lost": [BOX]}, {"found": [[*BOX, 0.9]]}))
    assert has_colour(result.draw("found"), "tp")
    assert not has_colour(result.draw("found"), "missed")
    assert has_colour(result.draw(), "missed")
    assert result.draw(1) == result.draw("lost") == result.draw()


def test_a_photo_is_drawn_at_the_size_asked_for():
    result = boxlens.evaluate(boxlens.load(SAMPLES / "labels.json", SAMPLES / "detr-final.csv", SAMPLES / "photos"))
    assert max(result.draw("horse", size=300).size) == 300


@pytest.mark.parametrize("arguments", [("nowhere",), (1,), (-1,), (0.5,), (0, 0), (0, "large")])
def test_bad_arguments(arguments):
    with pytest.raises(boxlens.InputError):
        boxlens.evaluate(boxlens.load([BOX], [])).draw(*arguments)
