"""`boxlens convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from boxlens.cli.options import DataOptions, input_paths
from boxlens.cli.output import say, writing
from boxlens.core.errors import InputError
from boxlens.core.wording import counted, listed
from boxlens.io.writers.labels import Export
from boxlens.io.writers.registry import WRITERS, export

OPTIONS = ("gt", "images", "gt_format", "gt_box", "gt_names", "gt_columns", "gt_fix")
_FILE_SUFFIXES = (".json", ".csv", ".xml", ".txt")


def convert(
    options: DataOptions,
    to: Annotated[str, Option(metavar="|".join(WRITERS), help="The format to write.")],
    out: Annotated[Path, Option(metavar="PATH", help="A .json or .csv file, a .zip, or a folder.")],
) -> None:
    """Write labels in another format, and say what it cannot hold."""
    run = options.open_labels()
    labels, inputs = run.labels, input_paths(run)
    written = export(labels, to)
    files = _placed(written, out, to)
    # All are checked first, so that a refusal leaves nothing half written.
    if clashes := [str(path) for path in files if path.resolve() in inputs]:
        raise InputError(f"{listed(clashes)}: among the input files, which will not be overwritten.")
    for note in written.notes:
        say(f"warning: {note}")
    if others := _others_beside(files, out):
        say(f"warning: {out} also holds {counted(len(others), 'older label file')} ({listed(others)}).")
    for path, content in files.items():
        with writing(path, inputs):
            path.write_bytes(content)
    boxes = len(labels.boxes) - int(labels.boxes.crowd.sum()) * (to == "yolo")
    say(f"Wrote {counted(boxes, 'box', 'boxes')} on {counted(len(labels.written_images), 'image')} to {out}.")


def _placed(written: Export, out: Path, format_name: str) -> dict[Path, bytes]:
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix == ".zip":
        return {out: written.zipped()}
    if suffix not in _FILE_SUFFIXES:
        return {out / name: content for name, content in written.files.items()}
    if format_name in ("yolo", "voc") or len(written.files) > 1:
        raise InputError(f"{out}: these labels take several files; expected a folder or a name that ends in .zip.")
    ((name, content),) = written.files.items()
    if Path(name).suffix != suffix:
        raise InputError(f"{out}: expected a name that ends in {Path(name).suffix} or .zip, or a folder.")
    return {out: content}


def _others_beside(files: dict[Path, bytes], out: Path) -> list[str]:
    """With a file an image, what an earlier conversion left there would be read as part of this one."""
    kinds = {(path.parent, path.suffix) for path in files if path != out and path.parent != out}
    return sorted(path.name for folder, suffix in kinds for path in folder.glob(f"*{suffix}") if path not in files)
