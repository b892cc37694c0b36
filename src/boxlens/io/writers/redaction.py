"""Taking absolute paths out of a written file, for someone who must not see them.

Writers keep records as the source files have them, in fields that boxlens does not read too, so this works on the text.
"""

import json
import re
from collections.abc import Callable

from boxlens.io.photos import SUFFIXES
from boxlens.io.private_paths import names_the_user, short_image_names

_START = r"(?:\\|/|[A-Za-z]:[\\/]|file:)"
_JSON_STRING = re.compile(rf'(?<!\\)"(?={_START})(?:[^"\\]|\\.)*"')
# A cell of a table, quoted or not, or the text of an XML element.
_FIELD = re.compile(rf'(?<="){_START}[^"\r\n]*(?=")|(?:^|(?<=[,;\t>\ufeff])){_START}[^,;\t<"\r\n]*', re.MULTILINE)
_LONGEST_PATH = 500


def without_paths(file_name: str, content: bytes) -> bytes:
    """`content` with each absolute path cut to its file name, and the folders that tell it from the others."""
    text = content.decode(errors="surrogateescape")
    if file_name.endswith(".json"):
        text = _shortened(text, _JSON_STRING, json.loads, json.dumps)
    else:
        text = _shortened(text, _FIELD, str, str)
    return text.encode(errors="surrogateescape")


def _shortened(text: str, pattern: re.Pattern[str], read: Callable[[str], str], write: Callable[[str], str]) -> str:
    short = short_image_names(filter(_is_path, map(read, set(pattern.findall(text)))))
    return pattern.sub(lambda found: write(short[name]) if (name := read(found[0])) in short else found[0], text)


def _is_path(text: str) -> bool:
    """Classes such as /m/01g317, masks and embedded photos can begin as a path does."""
    looks_like_one = text.count("/") > 2 or text.lower().endswith(SUFFIXES) or names_the_user(text)
    return len(text) <= _LONGEST_PATH and looks_like_one
