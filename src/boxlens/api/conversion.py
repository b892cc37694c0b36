"""Labels in another format, and predictions as pre-annotations."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from boxlens.api.evaluation import open_together
from boxlens.api.files import Written
from boxlens.api.opened import require_labels
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of
from boxlens.io.loading import PathLike, Run
from boxlens.io.writers.labels import GUIDE, Export, Labels
from boxlens.io.writers.pre_annotations import pre_annotations
from boxlens.writing.outputs import BOXES, Outputs, is_stream

if TYPE_CHECKING:
    from boxlens.io.writers.registry import Writer

_FILE_SUFFIXES = (".json", ".csv", ".xml", ".txt")


def convert(
    data: Dataset,
    to: str,
    out: PathLike,
    *,
    predictions: bool = False,
    boxes_only: bool = False,
    overwrite: bool = False,
    **settings: object,
) -> Written:
    """Writes the labels in another format, as `boxlens convert` does.

    Args:
        data: What `load` returned. For labels alone, load them with `[]` as the predictions.
        to: The format, such as "coco" or "yolo".
        out: A file, a zip or a folder.
        predictions: Write the predictions instead, as pre-annotations for "cvat" or "label-studio".
        boxes_only: Leave out masks and rotation.
        overwrite: Replace files that exist, but never an input.
        settings: With `predictions`, the keywords of `evaluate` that choose among them, such as `conf`.
    """
    if settings and not predictions:
        raise InputError(f"{min(settings)} chooses among predictions, so it needs predictions=True.")
    opened = open_together([data], settings)
    (run,) = opened.runs
    if not predictions:
        require_labels(run.data, "Without predictions=True, converting")
    if not predictions and (opened.settings.class_map or opened.settings.classes):
        raise InputError("Labels are written as their files have them. Load them without class_map and classes.")
    chosen = predicted_labels(run, opened.settings) if predictions else run.labels
    return write_labels(opened.outputs(overwrite), Path(out), lambda: chosen, to, boxes_only)


def predicted_labels(run: Run, settings: Settings) -> Labels:
    return pre_annotations(run, settings, Path(run.pred.shown).stem or "model")


def write_labels(outputs: Outputs, out: Path, read: Callable[[], Labels], to: str, boxes_only: bool) -> Written:
    """`read` is called only once the format and the path are known to be allowed."""
    from boxlens.io.writers.registry import export, writer_named  # Slow to load.
    from boxlens.writing.leftovers import require_no_other_labels

    writer = writer_named(to)
    is_folder = not is_stream(out) and (out.is_dir() or out.suffix.lower() not in (".zip", *_FILE_SUFFIXES))
    if is_folder:
        outputs.claim_folder(out, ".txt")
    else:
        outputs.claim(out, BOXES)
    labels = read()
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
    boxes = number_of(len(labels.boxes) if written.boxes is None else written.boxes, "box", "boxes")
    summary = f"Wrote {boxes} on {number_of(len(labels.written_images), 'image')} to {out}."
    if GUIDE in written.files and not is_folder and out.suffix.lower() != ".zip":
        summary += (
            f" Write to a folder to get a {GUIDE} too, with the steps and the labeling interface for importing this."
        )
    return Written(list(files), summary, list(written.notes))


def _as_one_file(written: Export, out: Path, writer: "Writer") -> bytes:
    suffix = out.suffix.lower()
    if suffix == ".zip":
        return written.zipped()
    if writer.file_per_image or len(written.label_files) > 1:
        raise InputError(f"{out}: these labels take several files; expected a folder or a name that ends in .zip.")
    ((name, content),) = written.label_files.items()
    if suffix in _FILE_SUFFIXES and Path(name).suffix != suffix:
        raise InputError(f"{out}: expected a name that ends in {Path(name).suffix} or .zip, or a folder.")
    return content
