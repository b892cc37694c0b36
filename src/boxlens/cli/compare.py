"""`boxlens compare`."""

import json
from typing import TYPE_CHECKING, Annotated

from boxlens.api.comparison import comparison_dict, differences_for, disagreement_dict, missed_by_b
from boxlens.cli import two_runs
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, FailOver, FailUnder
from boxlens.cli.output import exit_if_missed, printing, progress_bar
from boxlens.features.gates.parsing import read_gates
from boxlens.writing.outputs import require_stdout_apart

if TYPE_CHECKING:
    from boxlens.features.comparison.differences import Differences
    from boxlens.features.comparison.runs import Comparison

_LISTED_IMAGES = 10


def compare(
    options: DataOptions,
    pair: two_runs.TwoRuns,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
    fail_on_drop: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=VALUE]", help="Exit with 1 if B is below A: map=0.01, map=noise, '*:recall'. Repeatable."
        ),
    ] = None,
    fail_under: FailUnder = None,
    fail_over: FailOver = None,
) -> None:
    """Compare two runs object by object. The first --pred is A; gates judge the second, B. Labels are optional."""
    require_stdout_apart(pair.inputs(options))
    _, comparison = pair.open(options)
    gates = read_gates(comparison.evaluations, fail_under, fail_over, fail_on_drop)
    if not comparison.data.has_labels:
        _print_disagreement(comparison, as_json)
        return
    if as_json:
        two_runs.warn_of_coverage(comparison)
    with progress_bar() as progress:
        differences = differences_for(comparison, gates, progress)
    with printing():
        if as_json:
            print(json.dumps(comparison_dict(differences), allow_nan=False))
        else:
            _print(differences)
    exit_if_missed(missed_by_b(gates, comparison, differences))


def _print_disagreement(comparison: "Comparison", as_json: bool) -> None:
    from boxlens.cli.tables import print_line, print_table  # Rich is slow to load.
    from boxlens.features.comparison import disagreement

    with printing():
        if as_json:
            two_runs.warn_of_coverage(comparison)
            print(json.dumps(disagreement_dict(comparison), allow_nan=False))
        else:
            _print_runs(comparison)
            print_table(("Class", *disagreement.COLUMNS.values()), disagreement.class_cells(comparison))
            print_line(f"{disagreement.METHOD}\n\n{disagreement.summary(comparison)}")


def _print_runs(comparison: "Comparison") -> None:
    from boxlens.cli.tables import print_line
    from boxlens.features.comparison.runs import LETTERS

    for letter, compared_run in zip(LETTERS, comparison.compared_runs, strict=True):
        print_line(f"{letter}: {compared_run.title}")
    for note in comparison.coverage:
        print_line(note)
    print_line(comparison.caption)


def _print(differences: "Differences") -> None:
    from boxlens.cli.tables import print_line, print_table  # Rich is slow to load.
    from boxlens.features.comparison.changes import KINDS
    from boxlens.features.comparison.difference import CLASS_COLUMNS, COLUMNS
    from boxlens.features.comparison.differences import METHOD

    comparison = differences.comparison
    _print_runs(comparison)
    for title, rows in differences.tables().items():
        print_table((title, *COLUMNS), ((each.title, *each.cells) for each in rows.values()))
    print_table(
        ("From A to B", "Boxes"), ((kind.title, f"{len(comparison.changed(k)):,}") for k, kind in KINDS.items())
    )
    # Two tables, since one would not fit a terminal.
    by_class = [CLASS_COLUMNS, *(each.cells for each in differences.classes)]
    for columns in (range(7), (0, *range(7, len(CLASS_COLUMNS)))):
        header, *body = ([row[i] for i in columns] for row in by_class)
        print_table(header, body)
    changes = [comparison.changes_by_image()[kind] for kind in ("fixed", "broken", "fp_gone", "fp_new")]
    images = [i for i in comparison.most_changed_images()[:_LISTED_IMAGES] if any(column[i] for column in changes)]
    print_table(
        ("Most changed", "Fixed", "Broken", "FP gone", "FP new"),
        ((comparison.data.images.name[image], *(f"{column[image]:,}" for column in changes)) for image in images),
    )
    for look in differences.second_looks():
        print_line(look.caption + (f" · {', '.join(look.classes)}" if look.classes else ""))
        print_table((look.title, *COLUMNS), ((each.title, *each.cells) for each in look.metrics.values()))
    if differences.worse_slices:
        print_line("Where B has lost more than elsewhere:")
        print_line("".join(f"  {each.sentence}\n" for each in differences.worse_slices))
    # Last, where a terminal leaves it in sight.
    print_line(f"{METHOD}\n\n{differences.verdict()}")


COMMAND = command_of(compare)
