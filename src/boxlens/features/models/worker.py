"""The process that runs a model. It decodes the next photos, and finishes the last, while the model works on one."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import IO, Any, NoReturn, TypeVar

import psutil

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.features.models.detections import Detections, on_photo
from boxlens.features.models.detector import Detector, Prepared
from boxlens.features.models.input_picture import input_picture
from boxlens.features.models.messages import Failure, Options, Photo, Skipped, Task, receive, send
from boxlens.io import photos

T = TypeVar("T")
_DECODERS = 2
_MEMORY_SHARE = 0.75
"""Of the memory that is free when the model starts."""


class _Answers:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._lock = pipe, threading.Lock()

    def send(self, message: object) -> None:
        with self._lock:
            send(self._pipe, message)

    def fail(self, reason: str) -> NoReturn:
        try:
            self.send(Failure(reason))
        finally:
            os._exit(1)


def _watch(answers: _Answers) -> None:
    """A model may never return, or take all memory. Neither may outlast or take down the process that started it."""
    me, limit = psutil.Process(), psutil.virtual_memory().available * _MEMORY_SHARE
    parent = me.parent()
    while parent and parent.is_running() and me.ppid() == parent.pid:
        if me.memory_info().rss > limit:
            answers.fail(f"it was stopped for taking more than {limit / 2**30:.1f} GB of memory.")
        time.sleep(0.2)
    os._exit(1)


def _load(task: Task) -> Detector:
    if task.is_onnx:
        from boxlens.features.models.onnx_model import OnnxDetector

        return OnnxDetector(task.path, task.options.names)
    from boxlens.features.models.transformers_model import TransformersDetector

    return TransformersDetector(task.path, task.options.names)


def _prepare(detector: Detector, photo: Photo | Skipped) -> Prepared | Skipped:
    if isinstance(photo, Skipped):
        return photo
    try:
        # At full size, since a JPEG that is decoded smaller has other pixels than the model's own tools give it.
        picture = photos.decode(File.in_memory(photo.name, photo.content), photos.MAX_PIXELS)
    except InputError as error:
        return Skipped(str(error))
    return detector.prepare(picture)


def _ahead(work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """`map` on other threads, which are never more than a few items ahead."""
    with ThreadPoolExecutor(_DECODERS) as pool:
        waiting: deque[Future[T]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _DECODERS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _finish(detector: Detector, options: Options, prepared: Prepared, outputs: Any, is_shown: bool) -> Detections:
    candidates = detector.decode(outputs, prepared.placement, options.conf)
    found = on_photo(candidates, prepared.placement, options.suppression(detector.info))
    return replace(found, input_picture=input_picture(prepared, candidates, detector.info)) if is_shown else found


def _serve(requests: IO[bytes], answers: _Answers) -> None:
    task: Task = receive(requests)
    detector, options = _load(task), task.options
    answers.send(detector.info)

    def answer(number: int, prepared: Prepared | Skipped, outputs: Any) -> None:
        is_shown = number < options.pictures
        try:
            answers.send(
                prepared if isinstance(prepared, Skipped) else _finish(detector, options, prepared, outputs, is_shown)
            )
        except Exception as error:
            answers.fail(_reason(error))

    with ThreadPoolExecutor(1) as finisher:
        previous: Future[None] | None = None
        for number, prepared in enumerate(_ahead(partial(_prepare, detector), iter(partial(receive, requests), None))):
            outputs = None if isinstance(prepared, Skipped) else detector.run(prepared.inputs)
            if previous:
                previous.result()
            previous = finisher.submit(answer, number, prepared, outputs)


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"it cannot be run ({type(error).__name__}: {' '.join(str(error).split())[:400].rstrip('.')})."


def main() -> None:
    # Whatever a library prints must not get among the answers.
    answers = _Answers(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    threading.Thread(target=_watch, args=(answers,), daemon=True).start()
    try:
        _serve(sys.stdin.buffer, answers)
    except Exception as error:  # A model can make its runtime raise anything.
        answers.fail(_reason(error))


if __name__ == "__main__":
    main()
