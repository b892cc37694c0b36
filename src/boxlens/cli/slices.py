"""`boxlens slices`."""

import json
import shlex
from typing import Annotated, Any

from boxlens.api.result import result_of
from boxlens.cli.flags import Option, command_of
from boxlens.cli.options import DataOptions, measure_photos_if
from boxlens.cli.output import printing
from boxlens.core.errors import InputError
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.slices.checking import checked_field
from boxlens.features.slices.by_field import INTERVALS, Breakdown, by_field
from boxlens.features.slices.weak import WeakSlices, weak_slices
from boxlens.render.sentences import slice_sentence


def slices(
    options: DataOptions,
    by: Annotated[str | None, Option(metavar="FIELD", help="Give figures for each value or range of it.")] = None,
    measure_photos: Annotated[
        bool, Option("--measure-photos", help="Search by brightness and blur too, which opens every photo.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")] = False,
) -> None:
    """Find where the model is weak, or give figures by a field."""
    _, evaluation = options.open_one()
    fields = evaluation.evaluator.fields
    if measure_photos and not fields.of_photos:
        raise InputError("--measure-photos needs the photos: name them with --images PATH.")
    name = None if by is None else checked_field(by, [fields])
    measure_photos_if(fields, fields.of_photos if measure_photos else [name or ""])
    found = weak_slices(evaluation) if name is None else by_field(evaluation, name)
    with printing():
        if as_json:
            print(json.dumps(_as_dict(evaluation, found), allow_nan=False))
        else:
            _print(evaluation, found)


def _as_dict(evaluation: Evaluation, found: Breakdown | WeakSlices) -> dict[str, Any]:
    return result_of(evaluation).settings_dict() | found.to_dict() | {"warnings": evaluation.data.warnings}


def _print(evaluation: Evaluation, found: Breakdown | WeakSlices) -> None:
    from boxlens.cli.tables import print_line, print_table  # Rich is slow to load.

    data = evaluation.data
    print_line(str(evaluation.settings))
    if evaluation.settings.where:
        print_line(slice_sentence(data))
    if isinstance(found, Breakdown):
        rows = ([each.group.title, *(each.cells[title] for title in found.columns)] for each in found.groups)
        print_table([found.field, *found.columns], rows)
        print_line(INTERVALS)
        if found.slice.note != data.slice.note:
            print_line(str(found.slice.note))
        return
    print_line(found.summary)
    for number, each in enumerate(found.slices, 1):
        print_line(f"\n{number}. {each.sentence}")
        examples = (f"{data.images.name[image]} {box}" for image, box in each.example_boxes(data))
        print_line(f"   For example: {', '.join(examples)}")
        print_line("   " + " ".join(f"--where {shlex.quote(str(condition))}" for condition in each.where))
    print_line(f"\nFields searched: {', '.join(found.fields) or 'none'}. For the figures by one, add --by FIELD.")
    if evaluation.evaluator.fields.needs_measuring:
        print_line("To search by brightness and blur too, add --measure-photos.")


COMMAND = command_of(slices)
