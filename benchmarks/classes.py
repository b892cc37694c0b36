"""The same 24,000 objects and 60,000 predictions in 12,000 classes and in 1,200. Each figure is of a whole process."""

import json
import tempfile
from pathlib import Path

from benchmarks.comparison import write_second_run
from benchmarks.data import write_data
from benchmarks.engine import processes

MANY, FEW = 12_000, 1_200
FILES = ("gt.json", "pred.json", "other.json")
CONFUSION = """import sys
from tests.app.test_classes import app_with
from tests.app.test_pages import view_of
view = view_of(*sys.argv[1:])
view.navigation.page, view.navigation.tabs["metrics"] = "metrics", "Confusion"
app = app_with(view, "metrics", tab="Confusion")
assert not app.exception and any("Commonest mix-ups" in each.value for each in app.markdown)
print("shown")"""


def write_both(folder):
    """Nearly every class has boxes, which is the hardest case. Ten of the many classes make one of the few."""
    (many := folder / "many").mkdir()
    (few := folder / "few").mkdir()
    write_data(many, images=2000, objects=12, predictions=30, classes=MANY, skew=0)
    write_second_run(many)
    labels, *runs = (json.loads((many / name).read_text()) for name in FILES)
    del labels["categories"][FEW:]
    for record in (record for records in (labels["annotations"], *runs) for record in records):
        record["category_id"] = record["category_id"] % FEW + 1
    for name, content in zip(FILES, (labels, *runs), strict=True):
        (few / name).write_text(json.dumps(content))
    return many, few


def commands(folder):
    gt, pred, other = (folder / name for name in FILES)
    return {
        "boxlens eval, as tables": ("-m", "boxlens", "eval", "--gt", gt, "--pred", pred),
        "Metrics' Confusion tab": ("-c", CONFUSION, gt, pred),
        "boxlens compare, as tables": ("-m", "boxlens", "compare", "--gt", gt, "--pred", pred, "--pred", other),
    }


def main():
    with tempfile.TemporaryDirectory() as name:
        with_many, with_few = map(commands, write_both(Path(name)))
        for title in with_many:
            many, few = processes(with_many[title], with_few[title], rounds=3)
            print(
                f"{title}: {many[0]:.1f} s and {many[1]:.0f} MB with {MANY:,} classes, "
                f"{many[0] / few[0]:.1f} and {many[1] / few[1]:.1f} times those with {FEW:,}"
            )


if __name__ == "__main__":
    main()
