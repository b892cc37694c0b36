"""Files that name the classes: data.yaml, classes.txt, Darknet's names files and Transformers' id2label."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.wording import quoted
from boxlens.io.raw_annotations import clean_name

_YAML = (".yaml", ".yml")
_LIST_NAME = re.compile(r"(.*[_.-])?(classes|names)\.txt|.*\.(names|labels|yaml|yml)|id2label\.json", re.IGNORECASE)


@dataclass(frozen=True)
class ClassList:
    names: Mapping[str, str]
    """Class names by class id."""
    keypoints: tuple[int, int] | None = None
    """A pose data set's `kpt_shape`: the number of keypoints, and of values for each."""


def may_be_class_list(file: File) -> bool:
    """Judges by the file's name alone."""
    return _LIST_NAME.fullmatch(file.basename) is not None


def find_class_list(files: Iterable[File], flag: str) -> ClassList | None:
    """The class list that these files agree on, or None if none of them has one.

    YAML files without `names`, such as those that training leaves behind, are skipped.

    Args:
        files: The files that may be class lists.
        flag: The flag that the error suggests for choosing one.

    Raises:
        InputError: Two files list different classes.
    """
    lists = [(file, found) for file in files if (found := _read(file))]
    for file, other in lists[1:]:
        if other.names != lists[0][1].names:
            raise InputError(f"{lists[0][0].shown} and {file.shown} list different classes. Choose with {flag}.")
    return max((found for _, found in lists), key=lambda found: bool(found.keypoints), default=None)


def read_class_list(file: File) -> ClassList:
    """Reads a file that the user named as the class list. Raises `InputError` if it is not one."""
    if found := _read(file):
        return found
    raise InputError(f"{file.shown}: expected class names, one a line, under `names` in YAML, or by id in JSON.")


def _read(file: File) -> ClassList | None:
    if file.suffix in _YAML:
        return _read_yaml(file)
    if file.suffix == ".json":
        return _read_json(file)
    lines = [name for line in file.text().splitlines() if (name := clean_name(line))]
    if file.suffix == ".csv":
        # Open Images' class descriptions: a code and a name.
        rows = [row for line in lines for row in csv.reader([line]) if len(row) == 2]
        return ClassList({clean_name(code): clean_name(name) for code, name in rows}) if rows else None
    return ClassList({str(number): name for number, name in enumerate(_without_numbers(lines))}) if lines else None


def _without_numbers(lines: list[str]) -> list[str]:
    """Strips the numbering from "0 cat" or "0: cat", but only if it counts from 0, so "1 euro" stays whole."""
    numbered = [re.fullmatch(rf"{number}(?:\s*[:,;=]\s*|\.?\s+)(.+)", line) for number, line in enumerate(lines)]
    return [match[1] for match in numbered if match] if all(numbered) else lines


def _read_json(file: File) -> ClassList | None:
    """An object of ids to names, by itself or as `id2label` in a Transformers config.json."""
    try:
        content = json.loads(file.text())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.shown}: expected valid JSON ({error}).") from None
    names = content.get("id2label", content) if isinstance(content, dict) else None
    if not isinstance(names, dict) or not names:
        return None
    for key, name in names.items():
        if not re.fullmatch(r"-?[0-9]{1,15}", key) or not isinstance(name, str) or not clean_name(name):
            found = quoted(f"{key}: {name}")
            raise InputError(f'{file.shown}: expected names by id, as in {{"0": "cat"}}, or `id2label`; found {found}.')
    return ClassList({str(int(key)): clean_name(name) for key, name in names.items()})


def _read_yaml(file: File) -> ClassList | None:
    import yaml  # Slow to load.

    try:
        # BaseLoader keeps everything as text, so that classes called "no" or "007" stay what they are.
        content: Any = yaml.load(file.text(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{file.shown}{line}: expected valid YAML ({getattr(error, 'problem', error)}).") from None
    if not isinstance(content, dict) or "names" not in content:
        return None
    names, shape = content["names"], content.get("kpt_shape")
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(name, str) and name.strip() for name in names.values()):
        raise InputError(f"{file.shown}: expected `names` to be a list of names, or names by number.")
    if shape is not None and not (
        isinstance(shape, list) and len(shape) == 2 and all(isinstance(n, str) and _is_count(n) for n in shape)
    ):
        raise InputError(f"{file.shown}: expected `kpt_shape` to be two whole numbers, such as [17, 3].")
    keypoints = (int(shape[0]), int(shape[1])) if shape else None
    return ClassList({clean_name(key): clean_name(name) for key, name in names.items()}, keypoints)


def _is_count(text: str) -> bool:
    return re.fullmatch(r"[1-9][0-9]{0,3}", text) is not None
