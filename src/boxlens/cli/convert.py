"""`boxlens convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.cli.options import DataOptions, Overwrite
from boxlens.cli.output import say
from boxlens.core.errors import InputError
from boxlens.core.settings import SETTINGS
from boxlens.core.wording import number_of
from boxlens.io.writers.labels import GUIDE, Export, Labels
from boxlens.io.writers.pre_annotations import pre_annotations
from boxlens.io.writers.registry import WRITERS, Writer, export, writer_named
from boxlens.writing.leftovers import require_no_other_labels
from boxlens.writing.outputs import BOXES, Outputs, is_stream

_READING = ("format", "box", "names", "columns", "fix")
OPTIONS = (
    "gt",
    "pred",
    "images",
    *(f"{role}_{option}" for role in ("gt", "pred") for option in _READING),
    "given_settings",
)
OTHER_SETTINGS = SETTINGS.keys() - {"conf", "class_conf"}
_FILE_SUFFIXES = (".json", ".csv", ".xml", ".txt")


def convert(
    options: DataOptions,
    to: Annotated[str, Option(metavar="FORMAT", help=f"The format to write: {', '.join(WRITERS)}.")],
    out: Annotated[Path, Option(metavar="PATH", help="A .json, .xml or .csv file, a .zip, or a folder.")],
    boxes_only: Annotated[
        bool, Option("--boxes-only", help="Write new files of upright boxes, without masks or rotation.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write labels in another format, or predictions as pre-annotations, and say what the format cannot hold."""
    writer = writer_named(to)
    if options.given_settings and not options.pred:
        raise InputError("A confidence chooses among predictions, so it needs --pred PATH.")
    outputs = Outputs(options.inputs(), overwrite)
    is_folder = not is_stream(out) and (out.is_dir() or out.suffix.lower() not in (".zip", *_FILE_SUFFIXES))
    if is_folder:
        outputs.claim_folder(out, ".txt")
    else:
        outputs.claim(out, BOXES)
    labels = _predictions(options) if options.pred else options.open_labels().labels
    written = export(labels, to, boxes_only)
    if is_folder:
        files = {out / name: content for name, content in written.files.items()}
        outputs.claim_all(files, BOXES)
        require_no_other_labels(outputs.inputs, out, written.files)
    else:
        files = {out: _as_one_file(written, out, writer)}
    with outputs:
        for path, content in files.items():
            outputs.write(path, content)
    for note in written.notes:
        say(f"warning: {note}")
    if GUIDE in written.files and not is_folder and out.suffix.lower() != ".zip":
        say(f"Write to a folder to get a {GUIDE} too, with the steps and the labeling interface for importing this.")
    boxes = len(labels.boxes) if written.boxes is None else written.boxes
    say(f"Wrote {number_of(boxes, 'box', 'boxes')} on {number_of(len(labels.written_images), 'image')} to {out}.")


def _predictions(options: DataOptions) -> Labels:
    options.require_one_pred()
    (run,) = options.open_runs(needs_labels=False)
    return pre_annotations(run, options.settings, Path(run.pred.shown).stem or "model")


def _as_one_file(written: Export, out: Path, writer: Writer) -> bytes:
    suffix = out.suffix.lower()
    if suffix == ".zip":
        return written.zipped()
    if writer.file_per_image or len(written.label_files) > 1:
        raise InputError(f"{out}: these labels take several files; expected a folder or a name that ends in .zip.")
    ((name, content),) = written.label_files.items()
    if suffix in _FILE_SUFFIXES and Path(name).suffix != suffix:
        raise InputError(f"{out}: expected a name that ends in {Path(name).suffix} or .zip, or a folder.")
    return content
