"""What was evaluated: the files with their hashes, and the command that reads them in the same way."""

import hashlib
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from boxlens.core.file import File
from boxlens.core.settings import CORRECTED
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.io.loading import Run
from boxlens.io.photos import is_photo
from boxlens.io.source import AnnotationSource

_LISTED_FILES = 3
_FOLDERS = ("labels", "predictions", "predictions-b")


@dataclass(frozen=True)
class SourceSummary:
    role: str
    name: str
    reading: str
    hashes: list[tuple[str, str]]
    problem: str = ""


@dataclass(frozen=True)
class Command:
    text: str
    remarks: list[str]


def summarise(role: str, run: Run, source: AnnotationSource) -> SourceSummary:
    files = [file for file in source.files if not is_photo(file)]
    reading = run.descriptions[source.role] + (f"; fixes: {', '.join(source.fixes)}" if source.fixes else "")
    if changed := [file.name for file in files if file.stamp() != run.stamps[file]]:
        problem = f"No hash: {listed(changed)} changed on disk after it was opened. This report is of what was opened."
        return SourceSummary(role, source.shown, reading, [], problem)
    hashes = [(file.name, file.sha256()) for file in files]
    if len(files) > _LISTED_FILES:
        # The lines that sha256sum prints, so that anyone can check it.
        listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes))
        digest = hashlib.sha256(listing.encode()).hexdigest()
        hashes = [(f"the listing of {number_of(len(files), 'file')}", digest)]
    for file in filter(None, (_class_list(source), source.metadata)):
        hashes = list(dict.fromkeys([*hashes, (file.basename, file.sha256())]))
    return SourceSummary(role, source.shown, reading, hashes)


def command(runs: Sequence[Run], judged: Sequence[Evaluation]) -> Command:
    """For one run, or for A and B."""
    first, last = runs[0], runs[-1]
    sources = [first.gt, first.pred, *([last.pred] if len(runs) > 1 else [])]
    if any(source.holds_arrays for source in sources) or first.pred.arrays is not None:
        return Command("", ["The boxes came from no file, so no command reproduces this report."])
    words, remarks = ["boxlens", "report"], []
    settings = [run.settings for run in judged]
    if first is last and settings[0].nms != settings[-1].nms:
        del sources[2]
    for source, folder in zip(sources, _FOLDERS, strict=False):
        if origin := source.origin:
            words += ["--pred", f"{folder}.json"]
            flags = ["--images", _photos_path(first.photos), "--raw", "--conf", str(origin.lowest_score)]
            making = shlex.join(["boxlens", "predict", "--model", source.shown, *flags, "--out", words[-1]])
            remarks.append(f"First run the model: {making}")
            continue
        if source.arrays is None:
            words += [f"--{source.role}", source.shown if _is_a_path(source) else folder]
        if source.arrays is None and not _is_a_path(source):
            remarks.append(f"First put {source.shown} in a folder named {folder}.")
    if first.photos:
        words += ["--images", _photos_path(first.photos)]
    if first.gt.metadata:
        words += ["--metadata", first.gt.metadata.shown]

    # Without the repairs, which the command makes and reports again.
    reading_a, reading_b = map(_reading_of_run, (first, last))
    for option, values in reading_a.items():
        words += [word for value in values for word in (f"--{option}", value)]
    for option in (option for option, values in reading_b.items() if values != reading_a[option]):
        words += [word for value in reading_b[option] or [""] for word in ("--read-b", f"{option}={value}")]

    a, b = settings[0], settings[-1]
    if len(judged) == 1:
        words += a.to_flags()
    else:
        words += [*a.to_flags(without=["conf"]), "--conf-a", str(a.conf), "--conf-b", str(b.conf)]
        # No overlap is above 1, so that threshold stands for none.
        words += ["--nms-b", b.nms.key if b.nms else "greedy_1"] if b.nms != a.nms else []
    remarks.append(f"Run this in a folder that holds {listed(_top_entries(words, sources, first.photos), 6)}.")
    for role in dict.fromkeys(source.role for source in sources if _has_names_without_a_path(source)):
        remarks.append(f"It also needs the class names that were given: add --{role}-names FILE.")
    if a.labels == CORRECTED:
        remarks.append("It also needs the reviews.sqlite with the corrections: name its folder with --data-dir.")
    return Command(shlex.join([*words, "--out", "report.html"]), remarks)


def _top_entries(words: Sequence[str], sources: Sequence[AnnotationSource], photos: Sequence[File]) -> list[str]:
    """The files and folders where the command's paths begin."""
    paths = [path for flag, path in pairwise(words) if flag in ("--gt", "--pred", "--images")]
    paths += [file.shown for source in sources if _is_a_path(source) for file in source.files]
    paths += [file.shown for source in sources for file in source.side_files]
    paths += [photo.shown for photo in photos] if "." in paths else []
    return sorted({_slashed(path).partition("/")[0] for path in paths} - {"."})


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _within(source: AnnotationSource, file: File) -> bool:
    """A data.yaml stands for its folder."""
    root = _slashed(source.shown)
    root = posixpath.dirname(root) if root.endswith((".yaml", ".yml")) else root
    return root in ("", ".") or f"{_slashed(file.shown)}/".startswith(f"{root}/")


def _is_a_path(source: AnnotationSource) -> bool:
    """The app also takes several loose files, or a part of a zip, which no one path names."""
    return ".zip/" not in source.shown and (not source.files or _within(source, source.files[0]))


def _class_list(source: AnnotationSource) -> File | None:
    """The one that the command has to name."""
    # The app takes a class list from anywhere in an upload, and such a file has no other path than its name.
    uploaded = (f for f in source.files if _is_a_path(source) and not _within(source, f) and f.shown == f.name)
    return source.names if isinstance(source.names, File) else next(uploaded, None)


def _has_names_without_a_path(source: AnnotationSource) -> bool:
    """Those that were given in Python, or to a model. A model's files are its candidates, then any class lists."""
    return isinstance(source.names, Mapping) or bool(source.origin and source.files[1:])


def _reading_of_run(run: Run) -> dict[str, list[str]]:
    gt = run.given["gt"]
    if run.pred.origin and gt.is_given:
        # A file does not say that it holds every photo which the model saw.
        gt = gt.with_options({"fix": "drop-unpaired"})
    return dict([*_reading(gt), *_reading(run.given["pred"])])


def _reading(source: AnnotationSource) -> Iterator[tuple[str, list[str]]]:
    names = _class_list(source)
    options = {
        "format": source.format,
        "box": source.box,
        "names": names.shown if names else None,
        "columns": source.columns,
    }
    for option, value in options.items():
        yield f"{source.role}-{option}", [value] if value else []
    yield f"{source.role}-fix", list(source.fixes)


def _photos_path(photos: Sequence[File]) -> str:
    paths = [_slashed(photo.shown) for photo in photos]
    root = paths[0].removesuffix(photos[0].name).rstrip("/") if len(photos) > 1 else paths[0]
    root = root or "/".join(posixpath.commonprefix([path.split("/")[:-1] for path in paths])) or "."
    archive, inside, _ = root.partition(".zip/")
    return archive + inside.rstrip("/")
