"""Models that run on photos in the background, for the app to watch, stop and then open."""

import io
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from boxlens.core.errors import OUT_OF_MEMORY, InputError
from boxlens.core.file import MAX_FILE_BYTES, File
from boxlens.core.model_info import ModelOrigin
from boxlens.core.wording import number_of
from boxlens.features.models.detections import Detections
from boxlens.features.models.messages import Options, Skipped
from boxlens.features.models.process import ModelProcess
from boxlens.features.models.writing import CocoWriter
from boxlens.io.limits import MAX_BOXES
from boxlens.io.source import AnnotationSource

LOWEST_SCORE = 0.05
MOST_MODELS = 4
_PICTURES = 6
_NAMED_SKIPS = 10
_THREAD = "model job"


def jobs_running() -> int:
    return sum(thread.name == _THREAD for thread in threading.enumerate())


def raw_options(conf: float = LOWEST_SCORE, names: tuple[str, ...] = ()) -> Options:
    """Candidates well below the usual confidence are kept too, so that the slider can go down."""
    return Options(max(0.0, min(conf, LOWEST_SCORE)), is_raw=True, names=names, pictures=_PICTURES)


@dataclass(eq=False)
class _Run:
    process: ModelProcess
    content: io.BytesIO = field(default_factory=io.BytesIO)
    pictures: list[tuple[str, bytes]] = field(default_factory=list)
    boxes: int = 0

    def __post_init__(self) -> None:
        self.writer = CocoWriter(self.content, self.process.info)

    def add(self, photo: File, found: Detections) -> None:
        if self.boxes + len(found) > MAX_BOXES["pred"] or self.content.tell() > 0.9 * MAX_FILE_BYTES:
            raise InputError(f"{self.process.name}: it has given as many candidates as boxlens can open.")
        self.writer.add(photo.name, found)
        self.boxes += len(found)
        self.pictures += [(photo.name, found.input_picture)] if found.input_picture else []

    def source(self, class_lists: Sequence[File], warnings: Sequence[str]) -> AnnotationSource:
        self.writer.finish()
        process = self.process
        own = process.warnings(are_classes_named=bool(class_lists))
        if not self.boxes:
            advice = "“What the model saw”, on the Data page, shows its input."
            own.append(f"{process.name}: it found nothing that scores {process.options.conf:g} or more. {advice}")
        origin = ModelOrigin(process.info, process.options.conf, tuple(self.pictures), (*own, *warnings))
        files = (
            File.in_memory("candidates.json", self.content.getvalue()),
            *(() if process.info.classes else class_lists),
        )
        names = {str(number): name for number, name in enumerate(process.options.names)} or None
        return AnnotationSource("pred", process.name, files, format="coco", names=names, is_shared=True, origin=origin)


class ModelJob:
    """All models go through the photos in step, so that a job which is stopped still compares like with like.

    Args:
        processes: The job closes them.
        photos: To run them on.
        class_lists: Files that may name the classes of a model that names none.
        then: Is called with the job, on its thread, before it counts as finished.
    """

    def __init__(
        self,
        processes: Sequence[ModelProcess],
        photos: Sequence[File],
        class_lists: Sequence[File] = (),
        then: Callable[["ModelJob"], None] = lambda job: None,
    ) -> None:
        self.processes, self.photos, self._class_lists = processes, photos, class_lists
        self.done = 0
        """How many photos have been run or skipped."""
        self.skipped: list[str] = []
        self.sources: list[AnnotationSource] = []
        """Once it has finished: the candidates of each model, unless no photo was run."""
        self.problem: str | None = None
        self.is_finished = False
        self._runs: list[_Run] = []
        self._started: float | None = None
        self._is_stopped = False
        threading.Thread(target=self._work, args=(then,), name=_THREAD, daemon=True).start()

    @property
    def is_loading(self) -> bool:
        return self._started is None

    @property
    def seconds_left(self) -> float | None:
        if self._started is None or self.done < 3:
            return None
        return (time.monotonic() - self._started) / self.done * (len(self.photos) - self.done)

    @property
    def pictures(self) -> list[tuple[ModelProcess, list[tuple[str, bytes]]]]:
        """Each model, with its first inputs so far."""
        return [(run.process, list(run.pictures)) for run in self._runs]

    def close(self) -> None:
        """Stops it at once. What has been found is kept."""
        self._is_stopped = True
        for process in self.processes:
            process.close()

    def _work(self, then: Callable[["ModelJob"], None]) -> None:
        try:
            try:
                self._run()
            except (InputError, MemoryError) as error:
                self.problem = None if self._is_stopped else str(error) or OUT_OF_MEMORY
            finally:
                self.close()
            if self.done > len(self.skipped):
                self.sources = [run.source(self._class_lists, self._warnings()) for run in self._runs]
            elif self.skipped and not self.problem:
                self.problem = f"No photo could be read. {self.skipped[0]}"
            self._runs = []
            then(self)
        finally:
            self.is_finished = True

    def _run(self) -> None:
        self._runs = [_Run(process) for process in self.processes]
        self._started = time.monotonic()
        for photo, *answers in zip(self.photos, *(each.run(self.photos) for each in self.processes), strict=True):
            if skipped := next((answer for answer in answers if isinstance(answer, Skipped)), None):
                self.skipped.append(skipped.reason)
            else:
                for run, found in zip(self._runs, answers, strict=True):
                    run.add(photo, found)
            self.done += 1

    def _warnings(self) -> list[str]:
        warnings = [f"Skipped {reason}" for reason in self.skipped[:_NAMED_SKIPS]]
        if (more := len(self.skipped) - _NAMED_SKIPS) > 0:
            warnings.append(f"Skipped {number_of(more, 'more photo')}. The command boxlens predict names them all.")
        if self.done < len(self.photos):
            share = f"{self.done:,} of {number_of(len(self.photos), 'photo')}"
            warnings.append(f"The run {'ended' if self.problem else 'was stopped'} after {share}. {self.problem or ''}")
        return [warning.strip() for warning in warnings]
