import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

import boxlens
from boxlens.engine.evaluator import Evaluator
from boxlens.render.drawing import painter as painter_module
from boxlens.render.drawing.lettering import write
from boxlens.render.drawing.marks import STYLES, frame_of, image_marks
from boxlens.render.drawing.painter import PLAIN_CANVAS, Painter
from boxlens.render.drawing.pictures import Pictures, visible
from tests.support import evaluated, scene

OBJECTS = [[50, 50, 150, 150], [300, 50, 400, 150]]
PREDICTIONS = [
    ([54, 54, 154, 154], 0.9),
    ([40, 60, 140, 165], 0.8),
    ([480, 200, 560, 280], 0.7),
    ([0, 200, 80, 280], 0.1),
]


def marks_of(data):
    return image_marks(evaluated(data, conf=0.3), 0)


def styles_in(picture):
    colours = {colour for _, colour in picture.getcolors(1 << 24)}
    return {key for key, style in STYLES.items() if ImageColor.getrgb(style.colour) in colours}


def test_each_verdict_has_its_colour_on_a_plain_canvas():
    data = scene(OBJECTS, PREDICTIONS)
    picture = Pictures(Evaluator(data)).whole(0, visible(marks_of(data)), 800)
    assert styles_in(picture) == {"tp", "duplicate", "fp", "missed", "found"}
    assert picture.getpixel((330, 300)) == ImageColor.getrgb(PLAIN_CANVAS)


def test_a_box_is_drawn_where_it_is():
    data = scene([], [([100, 200, 300, 260], 0.9)])
    painter = Painter(None, (400, 400), (0, 0, 400, 400), 800)
    painter.outline(marks_of(data))
    ys, xs = np.nonzero((np.asarray(painter.picture) == ImageColor.getrgb(STYLES["fp"].colour)).all(axis=2))
    assert (xs.min(), ys.min(), xs.max(), ys.max()) == (199, 399, 601, 521)


def test_a_crop_shows_the_box_its_partner_and_its_rival_alone():
    data = scene(OBJECTS, PREDICTIONS)
    crop = Pictures(Evaluator(data)).crop(0, marks_of(data), "P2", (400, 200))
    assert crop.size == (400, 200)
    assert styles_in(crop) == {"duplicate", "found", "tp"}


@pytest.mark.parametrize("box", [[5, 5, 5, 5], [90, 90, 10, 10], [-5e8, -5e8, 5e8, 5e8], [-90, -90, -50, -50]])
def test_odd_boxes_can_be_drawn_and_cropped(box, tmp_path):
    Image.new("RGB", (120, 100), "grey").save(tmp_path / "a.png")
    data = boxlens.load({"a": [[10, 10, 50, 50]]}, {"a": [[*box, 0.9]]}, tmp_path)
    pictures = Pictures(Evaluator(data))
    assert pictures.whole(0, marks_of(data), 240).size == (240, 200)
    assert pictures.crop(0, marks_of(data), "P1", (200, 100)).size == (200, 100)


def test_a_canvas_holds_all_boxes():
    assert frame_of(scene(OBJECTS, PREDICTIONS), 0) == (588, 294)


@pytest.fixture
def written(monkeypatch):
    texts = []
    monkeypatch.setattr(painter_module, "write", lambda canvas, x, y, text, *look: texts.append(text))
    return texts


def test_a_mix_up_names_both_classes_on_both_boxes(written):
    data = scene([([50, 50, 200, 200], "sofa")], [([52, 52, 200, 200], 0.91, "bed")])
    Pictures(Evaluator(data)).whole(0, marks_of(data), 640)
    assert written == ["✗ P1 bed 0.91, labelled sofa", "Missed G1 sofa, called bed"]


def test_where_captions_collide_the_errors_keep_theirs_and_then_the_confident(written):
    scores = [0.99, 0.4, 0.7, 0.5, 0.6, 0.35]
    data = scene([([100, 100, 300, 300], "cat")], [([100 + i, 100, 300, 300], s, "cat") for i, s in enumerate(scores)])
    Painter(None, (400, 400), (0, 0, 400, 400), 400).caption(marks_of(data))
    assert written == [f"Duplicate P{number} cat 0.{score}0" for number, score in ((3, 7), (5, 6), (4, 5), (2, 4))]


def test_a_crowded_picture_keeps_whole_captions_and_those_that_a_text_names(written):
    grid = [([x, y, x + 60, y + 40], 0.9 - x / 2000, "cat") for x in range(0, 900, 150) for y in range(30, 900, 60)]
    data = scene([([950, 950, 955, 955], "ant")], grid)
    Pictures(Evaluator(data)).whole(0, marks_of(data), 800, named=["G1", "P90"])
    assert written[:3] == ["Missed G1 ant", "✗ P90 cat 0.53", "✗ P1 cat 0.90"]
    assert 20 < len(written) < len(grid) / 1.5


def test_a_crop_names_the_boxes_of_its_sentence(written):
    data = scene(OBJECTS, PREDICTIONS)
    Pictures(Evaluator(data)).crop(0, marks_of(data), "P2", (400, 225))
    assert [re.search(r"[PG]\d", text)[0] for text in written] == ["P2", "G1", "P1"]


def test_a_png_states_its_settings():
    data = scene(OBJECTS, PREDICTIONS)
    png = Image.open(io.BytesIO(Pictures(Evaluator(data)).png(0, marks_of(data), "IoU ≥ 0.50")))
    assert png.text["Description"] == "IoU ≥ 0.50"


@pytest.mark.parametrize("letter", "éşбİ猫ね한✓✗")
def test_the_fonts_have_the_letter(letter):
    def drawn(text):
        picture = Image.new("L", (60, 40))
        write(ImageDraw.Draw(picture), 5, 30, text, 24, "white")
        return picture.tobytes()

    # A blank, and what each font draws for a letter that it lacks.
    assert drawn(letter) not in (drawn(" "), drawn("\u0378"), drawn("\u2e9a"))
