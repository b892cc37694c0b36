"""Names that a spreadsheet would run are text in every CSV, and come back as they were."""

import csv
import json
from itertools import product

import pytest

import boxlens
from boxlens.io.parsing.formula_guard import guarded, unguarded

NAMES = ["+cat", "=1+1", "@home", "-x", "'+cat", "''=a", "'tis", "' -a", "o'clock"]


def test_every_short_text_comes_back_and_none_is_a_formula():
    for text in ("".join(letters) for length in range(5) for letters in product("'=+-@ \ta", repeat=length)):
        assert unguarded(guarded(text)) == text
        assert not guarded(text).lstrip().startswith(tuple("=+-@"))


@pytest.mark.parametrize(
    "command",
    [
        ("convert", "--to", "csv", "--out"),
        ("convert", "--to", "open-images", "--out"),
        ("nms", "--out"),
        ("eval", "--trace"),
    ],
)
def test_names_survive_a_round_trip(run, tmp_path, command):
    source, out, numbered = tmp_path / "source.json", tmp_path / "out.csv", list(enumerate(NAMES, 1))
    content = {
        "images": [{"id": i, "file_name": f"{name}.jpg", "width": 40, "height": 40} for i, name in numbered],
        "categories": [{"id": i, "name": name} for i, name in numbered],
        "annotations": [{"image_id": i, "category_id": i, "bbox": [1, 1, 9, 9], "score": 0.5} for i, _ in numbered],
    }
    source.write_text(json.dumps(content))
    assert run(*command, out, "--gt", source, *["--pred", source] * (command[0] != "convert")).status == 0
    rows = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    # Open Images writes the number -1 in a flag such as IsOccluded that is not known.
    cells = [cell for row in rows for key, cell in row.items() if not (key.startswith("Is") and cell == "-1")]
    assert "'+cat" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    data = boxlens.load(out, source)
    assert (sorted(data.classes), len(data.images)) == (sorted(NAMES), len(NAMES))
    assert boxlens.evaluate(data).counts.tp == len(NAMES)
