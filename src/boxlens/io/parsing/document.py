"""One annotation file, parsed as JSON, XML or lines of words, with errors that name the place."""

import re
from functools import cached_property
from typing import TypeVar
from xml.etree.ElementTree import Element, ParseError

import msgspec
from defusedxml import DefusedXmlException, ElementTree

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.parsing.numbers import trailing_numbers

T = TypeVar("T")
_STRING_OR_NON_FINITE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)')


class UnrecognisedError(InputError):
    """A well-formed file that holds no boxes in any known format."""


class Document:
    def __init__(self, file: File) -> None:
        self.file = file
        self.shown = file.shown

    @cached_property
    def text(self) -> str:
        return self.file.text()

    @cached_property
    def rows(self) -> list[tuple[int, list[str]]]:
        """The number and the words of each line that is neither blank nor a comment."""
        return [
            (number, words)
            for number, line in enumerate(self.text.splitlines(), 1)
            if (words := line.split()) and not (words[0].startswith("#") and trailing_numbers(words) < 4)
        ]

    @cached_property
    def _strict_json(self) -> str:
        # Python writes a diverged model's output as bare NaN, which is not JSON. Quoted, it reads as a number.
        if "NaN" not in self.text and "Infinity" not in self.text:
            return self.text
        return _STRING_OR_NON_FINITE.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], self.text)

    def json(self, shape: type[T]) -> T:
        """The content, decoded as the type `shape`. Quoted numbers count as numbers."""
        try:
            return msgspec.json.decode(self._strict_json, type=shape, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).replace("`", "").partition(" - at $")
            raise InputError(f"{self.shown}{_record(path)}: {problem}.") from None
        except msgspec.DecodeError as error:
            offset = re.search(r" \(byte (\d+)\)", str(error))
            line = self._strict_json.encode().count(b"\n", 0, int(offset[1]) if offset else None) + 1
            problem = re.sub(r"^JSON is malformed: | \(byte \d+\)", "", str(error))
            raise InputError(f"{self.shown}, line {line}: expected valid JSON ({problem.lower()}).") from None
        except RecursionError:
            raise InputError(f"{self.shown}: the JSON is nested too deeply.") from None

    @property
    def is_json_object(self) -> bool:
        return re.match(r"\s*\{", self.text) is not None

    @cached_property
    def keys(self) -> list[str]:
        """The keys of a JSON object, or of the first record of a JSON list."""
        if self.is_json_object:
            # The values are skipped, not built.
            return list(self.json(dict[str, msgspec.Raw]))
        match self.json(object):
            case [dict(first), *_]:
                return list(first)
        return []

    @cached_property
    def xml(self) -> Element:
        """The root element, with all tags in lower case and without namespaces."""
        try:
            root: Element = ElementTree.fromstring(self.file.read())
        except DefusedXmlException:
            raise InputError(f"{self.shown}: declares XML entities, which boxlens does not expand.") from None
        except ParseError as error:
            # A legacy code page shows as an "invalid token". Decoding the text names the cause.
            self.file.text()
            problem = str(error).partition(":")[0]
            raise InputError(f"{self.shown}, line {error.position[0]}: expected valid XML ({problem}).") from None
        except (LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{self.shown}: {error}. Save the file with the encoding UTF-8.") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2].lower()
        return root


def _record(path: str) -> str:
    """A JSON path in words, counting from 1: `.annotations[3].bbox` gives ", annotations, record 4, bbox"."""
    return re.sub(r"\[(\d+)\]", lambda index: f", record {int(index[1]) + 1}", path).replace(".", ", ")
