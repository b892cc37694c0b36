"""Writing pictures and reports, for the commands and for Python alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.io.loading import Progress, Run
from boxlens.writing.outputs import PICTURE, REPORT, Outputs


@dataclass(frozen=True, repr=False)
class Written:
    """What a function has written."""

    paths: list[Path]
    summary: str
    warnings: list[str] = field(default_factory=list)
    """Such as what the format cannot hold."""

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"Warning: {each}" for each in self.warnings)])


def quietly(share: float, step: str) -> None:
    pass


def checked_size(size: object) -> int | None:
    from boxlens.render.drawing.photo_cache import LARGEST_SIDE  # Slow to load.

    if size is not None and not (isinstance(size, Integral) and 16 <= int(size) <= LARGEST_SIDE):
        raise InputError(f"The size must be a whole number from 16 to {LARGEST_SIDE}; found {size!r}.")
    return None if size is None else int(size)


def write_pictures(
    outputs: Outputs, out: Path, run: Run, evaluation: Evaluation, size: int | None, progress: Progress
) -> Written:
    """After `outputs.claim_folder`."""
    from boxlens.io.pairing.image_names import file_names
    from boxlens.render.drawing.marks import marks_on
    from boxlens.render.drawing.pictures import Pictures, visible  # Slow to load.
    from boxlens.writing.leftovers import remove_earlier_pictures

    outputs.inputs = outputs.inputs.with_photos_in_use([image.photo for image in run.data.images if image.photo])
    names = list(file_names((image.name for image in run.data.images), ".png"))
    outputs.claim_all(paths := [out / name for name in names], PICTURE)
    removed = remove_earlier_pictures(outputs, out, names)
    pictures, settings, warnings = Pictures(run.evaluator), evaluation.caption, []
    with outputs:
        for image, name in enumerate(names):
            progress(image / len(names), "Drawing")
            if damage := pictures.damage(image, size or pictures.natural_size(image)):
                warnings.append(f"{damage} Its boxes are drawn on a plain canvas.")
            outputs.write(out / name, pictures.png(image, visible(marks_on(evaluation, image)), settings, size, name))
    earlier = f" Removed {number_of(removed, 'picture')} that an earlier run drew there." * bool(removed)
    return Written(paths, f"Drew {number_of(len(names), 'picture')} in {out} ({settings}).{earlier}", warnings)


def write_report(outputs: Outputs, out: Path, render: Callable[[], bytes]) -> Written:
    outputs.claim(out, REPORT)
    content = render()
    with outputs:
        outputs.write(out, content)
    return Written([out], f"Wrote {out} ({len(content) / 1e6:.1f} MB).")
