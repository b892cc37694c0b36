"""A printable worksheet with both exercises, with or without their answers."""

import base64
from dataclasses import replace
from functools import lru_cache

from jinja2 import Environment, PackageLoader

from boxlens.core import geometry
from boxlens.core.wording import score_text, threshold_text
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import sample_photo, sample_run
from boxlens.features.lessons.board import ASKED, LABEL, PREDICTION, measure_text, number_text
from boxlens.features.lessons.puzzles import THRESHOLD, Puzzle, guessing, marking
from boxlens.render.drawing.marks import Mark
from boxlens.render.drawing.painter import Painter
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_TEMPLATES = Environment(loader=PackageLoader("boxlens.features.lessons", ""), autoescape=True)
# Dashed, so that predictions differ from labels on a black-and-white copy.
_PREDICTION = replace(PREDICTION, dash=(3, 2), width=3)


def _marks(puzzle: Puzzle) -> list[Mark]:
    marks = []
    for box_id, item in puzzle.scene.by_id.items():
        style, caption = (LABEL, box_id) if box_id[0] == "G" else (_PREDICTION, f"{box_id} {score_text(item.score)}")
        if len(puzzle.scene.predictions) > 1 and box_id[0] == "P":
            style = ASKED[int(box_id[1:]) - 1]
        marks.append(Mark(box_id, item.box, 0, style, caption, ()))
    return marks


def _close_up(puzzle: Puzzle) -> str:
    run, marks = sample_run(), _marks(puzzle)
    painter = run.evaluator.cached(Pictures).close_up(
        run.data.images.find(puzzle.backdrop.name), [m.box for m in marks], (320, 240)
    )
    painter.outline(marks)
    return _data_url(painter)


def _whole(puzzle: Puzzle) -> str:
    frame, marks = puzzle.backdrop.frame, _marks(puzzle)
    painter = Painter(sample_photo(puzzle.backdrop.name), frame, (0, 0, *frame), 640)
    painter.outline(marks)
    painter.name(marks)
    return _data_url(painter)


def _data_url(painter: Painter) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(painter.picture)).decode()}"


def _division(puzzle: Puzzle) -> str:
    boxes = puzzle.scene.objects[0].box, puzzle.scene.predictions[0].box
    common, union = (number_text(float(area(*boxes))) for area in (geometry.intersection_area, geometry.union_area))
    return f"{common} / {union} = {measure_text(float(geometry.iou(*boxes)))}"


@lru_cache(maxsize=16)
def sheet(number: int, answers: bool) -> bytes:
    """The worksheet for an exercise number, as an HTML file."""
    puzzle = marking(number)
    evaluation = puzzle.scene.judged(THRESHOLD)
    predictions = [
        (
            score_text(item.score),
            "TP" if row in evaluation.matches.hits.pred else "FP",
            judged.sentence(evaluation, row).text,
        )
        for row, item in enumerate(puzzle.scene.predictions)
    ]
    page = _TEMPLATES.get_template("sheet.html").render(
        number=number,
        answers=answers,
        pairs=[(_close_up(each), _division(each)) for each in guessing(number)],
        threshold=threshold_text(THRESHOLD),
        picture=_whole(puzzle),
        predictions=predictions,
        misses=[miss.text for miss in judged.misses(evaluation)],
    )
    return page.encode()
