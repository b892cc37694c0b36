"""One annotation file, parsed as JSON, XML or lines of words, with errors that name the place."""

import codecs
import io
import json
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, ParseError

import msgspec
from defusedxml import DefusedXmlException, ElementTree

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.limits import MAX_BOXES, MAX_IMAGES
from boxlens.io.parsing.numbers import trailing_numbers
from boxlens.io.parsing.parquet import parquet_rows

T = TypeVar("T")
_STRING_OR_NON_FINITE = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)')
_ESCAPE_OR_LONE_SURROGATE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_FENCED_JSON = re.compile(rb"^```(?:jsonl?|ndjson)?\s*?([\[{].*?)(?:```|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_FENCED_ROWS = re.compile(rb"^```\w*[ \r]*\n(.*?)(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_FOUR_NUMBERS = re.compile(rb'\d(?:[ \t,;|"]+[-.]?\d[\d.]*){3}')
_BLANK = codecs.BOM_UTF8 + b" \t"
_HEAD_BYTES = 65_536
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".parquet")
"""Files that are a list of records."""


class UnrecognisedError(InputError):
    """A well-formed file that holds no boxes in any known format."""


class Document:
    def __init__(self, file: File) -> None:
        self.file = file
        self.shown = file.shown
        self._quoted = b""

    @cached_property
    def utf8(self) -> bytes:
        """JSON is recognised and parsed from this, so that a large file is in memory only once."""
        content = self.file.utf8()
        # A language model's reply is often saved with its Markdown fence. Lines keep their numbers.
        if content.find(b"```", 0, _HEAD_BYTES) < 0:
            return content
        content = content.removeprefix(codecs.BOM_UTF8)
        if blocks := list(_FENCED_JSON.finditer(content)):
            return b"\n" * content.count(b"\n", 0, blocks[0].start(1)) + b"".join(block[1] for block in blocks)
        if block := _FENCED_ROWS.search(content):
            before, after = content[: block.start(1)], content[block.end() :]
            # A fence may also be part of a cell, and rows outside it must not be lost.
            if before.count(b'"') % 2 == 0 and not any(map(_FOUR_NUMBERS.search, (before, after))):
                return b"\n" * before.count(b"\n") + block[1]
        return content

    @cached_property
    def text(self) -> str:
        text = self.utf8.decode("utf-8-sig")
        del self.utf8
        return text

    def check_line_count(self) -> None:
        """For a file with one box a line, before it is split. The margin is for headers and images without boxes."""
        if self.text.count("\n") > MAX_BOXES["pred"] + 2 * MAX_IMAGES:
            raise InputError(f"{self.shown}: holds more than the limit of {MAX_BOXES['pred']:,} boxes.")

    def starts_with(self, pattern: bytes) -> bool:
        """Whether the regular expression matches at the start, after any white space."""
        return re.match(rb"\s*(?:" + pattern + b")", _unmarked(self.utf8)) is not None

    @cached_property
    def rows(self) -> list[tuple[int, list[str]]]:
        """The number and the words of each line that is neither blank nor a comment."""
        self.check_line_count()
        return [
            (number, words)
            for number, line in enumerate(self.text.splitlines(), 1)
            if (words := line.split()) and not (words[0].startswith("#") and trailing_numbers(words) < 4)
        ]

    @property
    def json_text(self) -> memoryview:
        return _unmarked(self._quoted or self.utf8)

    def json(self, shape: type[T], only: Collection[str] = ()) -> T:
        """The content, or `only` these keys of an object, as the type `shape`. Quoted numbers count as numbers."""
        part = msgspec.json.encode({key: self.members[key] for key in only if key in self.members})
        try:
            return msgspec.json.decode(part if only else self.json_text, type=shape, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).replace("`", "").partition(" - at $")
            raise InputError(f"{self.shown}{_record(path)}: {problem}.") from None
        except msgspec.DecodeError as error:
            if not self._quoted and self._mend():
                return self.json(shape)
            offset = re.search(r" \(byte (\d+)\)", str(error))
            before = self.json_text[: int(offset[1]) if offset else None]
            line = bytes(before).count(b"\n") + 1
            problem = re.sub(r"^JSON is malformed: | \(byte \d+\)", "", str(error))
            raise InputError(f"{self.shown}, line {line}: expected valid JSON ({problem.lower()}).") from None
        except RecursionError:
            raise InputError(f"{self.shown}: the JSON is nested too deeply.") from None

    def _mend(self) -> bool:
        """Makes valid what Python and JavaScript write although it is not JSON. Returns whether there was any."""
        self._quote_non_finite()
        # Text that was cut in the middle of an emoji, or a file name in another encoding.
        content = self._quoted or self.utf8
        if any(match[1] for match in _ESCAPE_OR_LONE_SURROGATE.finditer(content)):
            self._quoted = _ESCAPE_OR_LONE_SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], content)
        return bool(self._quoted)

    def _quote_non_finite(self) -> None:
        """Python writes a diverged model's output as bare NaN, which is not JSON. Quoted, it reads as a number."""
        if b"NaN" not in self.utf8 and b"Infinity" not in self.utf8:
            return
        content, quoted, done = memoryview(self.utf8), io.BytesIO(), 0
        for match in _STRING_OR_NON_FINITE.finditer(self.utf8):
            if match[1]:
                quoted.writelines((content[done : match.start()], b'"%s"' % match[1]))
                done = match.end()
        if done:
            quoted.write(content[done:])
            self._quoted = quoted.getvalue()

    @property
    def is_json_object(self) -> bool:
        return self.starts_with(rb"\{")

    @property
    def is_json_list(self) -> bool:
        return self.starts_with(rb"\[")

    @property
    def is_empty_list(self) -> bool:
        return self.file.suffix != ".parquet" and self.starts_with(rb"\[\s*\]\s*\Z")

    @property
    def is_json_lines(self) -> bool:
        """Whether a whole record on the first line is followed by another."""
        end = self.utf8.find(b"\n", self.utf8.find(b"{") + 1)
        return end > 0 and re.search(rb"\}[ \t\r]*\n\s*\{", self.utf8[max(end - 9, 0) : end + 99]) is not None

    @cached_property
    def content(self) -> Any:
        """All of it as plain values. JSON Lines and Parquet give a list of records, with None for a damaged line."""
        if self.file.suffix == ".parquet":
            return parquet_rows(self.file)
        if self.is_json_list or not (self.file.suffix in RECORD_SUFFIXES or self.is_json_lines):
            return self.json(object)
        self._mend()
        records = [_decoded(line) for line in (self._quoted or self.utf8).splitlines() if line.strip(_BLANK)]
        # If no line is a record, the whole may be one, or else the error says what is wrong.
        return records if any(isinstance(each, dict) for each in records) or not records else [self.json(object)]

    @property
    def first_keys(self) -> list[str]:
        """`keys` of a JSON list, without going through all of a long one."""
        head = self.utf8[:_HEAD_BYTES].decode(errors="ignore").partition("[")[2].lstrip()
        with suppress(ValueError, RecursionError):
            record = json.JSONDecoder().raw_decode(head)[0]
            return list(record) if isinstance(record, dict) else []
        return self.keys

    @cached_property
    def members(self) -> dict[str, msgspec.Raw]:
        """Of a JSON object. The values are skipped, not built."""
        return self.json(dict[str, msgspec.Raw])

    @cached_property
    def keys(self) -> list[str]:
        """The keys of a JSON object, or of the first record of a JSON list."""
        if self.is_json_object:
            return list(self.members)
        records = self.json(list[msgspec.Raw]) if self.is_json_list else self.json(object)
        if isinstance(records, list) and records and bytes(records[0]).startswith(b"{"):
            return list(msgspec.json.decode(records[0], type=dict[str, msgspec.Raw]))
        return []

    @cached_property
    def xml(self) -> Element:
        """The root element, with all tags in lower case and without namespaces."""
        try:
            root: Element = ElementTree.fromstring(as_declared(self.file.read()))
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


def _unmarked(content: bytes) -> memoryview:
    """Without its byte-order mark. Masks stay views of the content, so a copy would hold an upload twice."""
    return memoryview(content)[len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8) :]


def _decoded(line: bytes) -> Any:
    try:
        return msgspec.json.decode(_unmarked(line.rstrip(b", \t")))
    except (msgspec.DecodeError, RecursionError):
        return None


def as_declared(xml: bytes) -> bytes | str:
    """The parser knows no encoding with several bytes a character, other than Unicode's."""
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w-]+)""", xml, re.IGNORECASE)
    if not declared:
        return xml
    encoding = declared[1].decode().lower()
    # Windows writes these supersets under the older names.
    return xml.decode({"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}.get(encoding, encoding))


def _record(path: str) -> str:
    """A JSON path in words, counting from 1: `.annotations[3].bbox` gives ", annotations, record 4, bbox"."""
    return re.sub(r"\[(\d+)\]", lambda index: f", record {int(index[1]) + 1}", path).replace(".", ", ")
