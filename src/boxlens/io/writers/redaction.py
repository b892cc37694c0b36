"""Taking absolute paths out of a written file, for someone who must not see them.

Writers keep records as the source files have them, in fields that boxlens does not read too, so this works on the text.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from boxlens.io.photos import SUFFIXES
from boxlens.io.private_paths import names_the_user, short_image_names

_START = r"(?:\\|/|[A-Za-z]:[\\/]|file:)"
# These addresses of Label Studio's look like paths, and its tasks need them.
_ADDRESS = re.compile(r"/data/(upload/\d+/[^/]*$|local-files/?\?d=)|/tasks/\d+/(presign|resolve)/")
_LONGEST_PATH = 500


def _is_path(text: str) -> bool:
    """Classes such as /m/01g317, masks and embedded photos can begin as a path does."""
    looks_like_one = text.count("/") > 2 or text.lower().endswith(SUFFIXES) or names_the_user(text)
    return len(text) <= _LONGEST_PATH and looks_like_one and not _ADDRESS.match(text)


def _local_file(written: str) -> str:
    """Label Studio names it from a root, which is often that of the disk."""
    path = unquote(written.replace("\\/", "/"))
    return f"/{path}" if names_the_user(path) else path


class _Places(NamedTuple):
    """Where a path can stand in a kind of file: the group `path` of the pattern."""

    pattern: str
    read: Callable[[str], str] = str
    write: Callable[[str], str] = str
    is_path: Callable[[str], bool] = _is_path


_IN_JSON = (
    _Places(rf'(?<!\\)(?P<path>"(?={_START})(?:[^"\\]|\\.)*")', json.loads, json.dumps),
    _Places(r'\?d=(?P<path>[^"&\\]*(?:\\/[^"&\\]*)*)', _local_file, quote),
)
_IN_YAML = (
    _Places(rf"""[ \["'](?P<path>{_START}[^,\]"'#\r\n]*(?<! ))""", is_path=lambda text: not text.startswith("/m/")),
)
# A cell of a table, quoted or not, or an attribute or the text of an XML element.
_IN_OTHERS = (
    _Places(rf'"(?P<path>{_START}[^"\r\n]*)"'),
    _Places(rf"='(?P<path>{_START}[^'\r\n]*)'"),
    _Places(rf"\[CDATA\[(?P<path>{_START}[^\]]*)"),
    _Places(rf'(?m)(?:^|(?<=[,;\t>])) *(?P<path>{_START}[^,;\t<"\r\n]*)'),
)


def without_paths(file_name: str, content: bytes) -> bytes:
    """`content` with each absolute path cut to its file name, and the folders that tell it from the others."""
    # A file that was not edited is still in its own encoding.
    encoding = json.detect_encoding(content)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = content.decode(encoding, errors)
    kinds = {"json": _IN_JSON, "yaml": _IN_YAML}.get(file_name.rpartition(".")[2], _IN_OTHERS)
    found = [
        (match.span("path"), path, kind)
        for kind in kinds
        for match in re.finditer(kind.pattern, text)
        if kind.is_path(path := kind.read(match["path"]))
    ]
    short, pieces, done = short_image_names(path for _, path, _ in found), [], 0
    for (start, end), path, kind in sorted(found, key=lambda each: each[0]):
        if path in short and start >= done:
            pieces += [text[done:start], kind.write(short[path])]
            done = end
    return "".join([*pieces, text[done:]]).encode(encoding, errors) if pieces else content
