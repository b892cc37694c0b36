"""`boxlens convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.cli.options import DataOptions
from boxlens.cli.output import say
from boxlens.cli.writing.leftovers import require_no_other_labels
from boxlens.cli.writing.outputs import BOXES, Outputs, Overwrite, is_stream
from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.io.writers.labels import Export
from boxlens.io.writers.registry import WRITERS, export

OPTIONS = ("gt", "images", "gt_format", "gt_box", "gt_names", "gt_columns", "gt_fix")
_FILE_SUFFIXES = (".json", ".csv", ".xml", ".txt")


def convert(
    options: DataOptions,
    to: Annotated[str, Option(metavar="|".join(WRITERS), help="The format to write.")],
    out: Annotated[Path, Option(metavar="PATH", help="A .json or .csv file, a .zip, or a folder.")],
    overwrite: Overwrite = False,
) -> None:
    """Write labels in another format, and say what it cannot hold."""
    outputs = Outputs(options.inputs(), overwrite)
    is_folder = not is_stream(out) and (out.is_dir() or out.suffix.lower() not in (".zip", *_FILE_SUFFIXES))
    if is_folder:
        outputs.claim_folder(out, ".txt")
    else:
        outputs.claim(out, BOXES)
    labels = options.open_labels().labels
    written = export(labels, to)
    if is_folder:
        files = {out / name: content for name, content in written.files.items()}
        outputs.claim_all(files, BOXES)
        require_no_other_labels(outputs.inputs, out, written.files)
    else:
        files = {out: _as_one_file(written, out, to)}
    with outputs:
        for path, content in files.items():
            outputs.write(path, content)
    for note in written.notes:
        say(f"warning: {note}")
    boxes = len(labels.boxes) - int(labels.boxes.crowd.sum()) * (to == "yolo")
    say(f"Wrote {number_of(boxes, 'box', 'boxes')} on {number_of(len(labels.written_images), 'image')} to {out}.")


def _as_one_file(written: Export, out: Path, format_name: str) -> bytes:
    suffix = out.suffix.lower()
    if suffix == ".zip":
        return written.zipped()
    if format_name in ("yolo", "voc") or len(written.files) > 1:
        raise InputError(f"{out}: these labels take several files; expected a folder or a name that ends in .zip.")
    ((name, content),) = written.files.items()
    if suffix in _FILE_SUFFIXES and Path(name).suffix != suffix:
        raise InputError(f"{out}: expected a name that ends in {Path(name).suffix} or .zip, or a folder.")
    return content
