"""A model in a process of its own, so that a crash or a hang there leaves this one alone."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from boxlens.core.errors import InputError
from boxlens.core.file import File, reading
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Detections
from boxlens.features.models.messages import Failure, Options, Photo, Skipped, Task, receive, send
from boxlens.io.model_files import ModelFiles
from boxlens.io.raw_annotations import clean_name

_ENVIRONMENT = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    # Otherwise a model could choose its own session options, among them files to write.
    "ORT_LOAD_CONFIG_FROM_MODEL": "0",
    # glibc would give each photo's memory back and fault it in again, which took a quarter of a small model's time.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}
_UNNAMED = "it has no class names, so classes go by number, unless the labels or a class list name them."


class ModelProcess:
    """Starts to load the model at once. `close` it, from any thread, or use it in a `with` block."""

    def __init__(self, model: ModelFiles, options: Options) -> None:
        self.name, self.options = model.name, options
        self._info: ModelInfo | None = None
        with ExitStack() as resources:
            path = model.path or _written(model, Path(resources.enter_context(TemporaryDirectory())))
            self._folder = (path.parent if model.is_onnx else path).absolute()
            # With -P, no module is taken from the working folder, which may be a download that came with the model.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "boxlens.features.models.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": _python_path()},
            )
            self._resources = resources.pop_all()
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        send(self._requests, Task(path.absolute(), model.is_onnx, options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._requests, self._answers):
            with suppress(OSError):
                pipe.close()
        self._resources.close()

    @property
    def info(self) -> ModelInfo:
        """Waits until the model has loaded. Raises `InputError` if it cannot be run."""
        if self._info is None:
            self._info = self._answer("while it was loading")
        return self._info

    def warnings(self, are_classes_named: bool = False) -> list[str]:
        unnamed = [] if self.info.classes or are_classes_named else [_UNNAMED]
        return [f"{self.name}: {text}" for text in (*self.info.warnings, *unnamed)]

    def run(self, photos: Sequence[File]) -> Iterator[Detections | Skipped]:
        """One answer for each photo, in order. A process runs once. Raises `InputError` if the model fails."""
        self.info  # noqa: B018 (its answer comes first)
        # The pipe holds little, so only a few photos are ever in memory.
        threading.Thread(target=self._feed, args=(photos,), daemon=True).start()
        for photo in photos:
            yield self._answer(f"at about {photo.name}")

    def _feed(self, photos: Sequence[File]) -> None:
        with suppress(OSError, ValueError), self._requests:
            for photo in photos:
                send(self._requests, _read(photo))

    def _answer(self, when: str) -> Any:
        try:
            answer = receive(self._answers)
        except ValueError:  # Another thread has closed the pipe.
            answer = None
        if isinstance(answer, Failure):
            # Runtimes quote whole paths, and others may see the message.
            raise InputError(f"{self.name}: {answer.reason.replace(f'{self._folder}{os.sep}', '')}")
        if answer is None:
            self._process.kill()
            raise InputError(f"{self.name}: the model crashed {when} (exit status {self._process.wait()}).")
        return answer


def _python_path() -> str:
    """With boxlens, which a notebook may have found through its own `sys.path`."""
    own = str(Path(__file__).parents[3])
    is_installed = own.endswith("-packages")
    return os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), None if is_installed else own]))


def _read(photo: File) -> Photo | Skipped:
    name = clean_name(photo.name)
    try:
        return Photo(name, photo.read())
    except InputError as error:
        return Skipped(str(error).replace(photo.shown, name))
    except MemoryError:
        return Skipped(f"{name}: there is not enough memory to read it.")


def _written(model: ModelFiles, folder: Path) -> Path:
    """An upload gets a folder of its own, where it finds no other file."""
    for file in model.files:
        with reading(file.shown), file.opener() as source, (folder / Path(file.basename).name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return folder / Path(model.files[0].basename).name if model.is_onnx else folder
