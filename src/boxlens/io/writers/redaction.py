"""Taking absolute paths out of a written file, for someone who must not see them.

Writers keep records as the source files have them, in fields that boxlens does not read too, so this works on the text.
"""

import json
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from boxlens.io.photos import SUFFIXES
from boxlens.io.private_paths import names_the_user, short_image_names

_START = r"(?:\\|/|[A-Za-z]:[\\/]|file:)"
_JSON_STRING = re.compile(rf'(?<!\\)"(?={_START})(?:[^"\\]|\\.)*"')
# A cell of a table, quoted or not, or the text or an attribute of an XML element.
_FIELD = re.compile(
    rf'(?<="){_START}[^"\r\n]*(?=")'
    rf"|(?<=='){_START}[^'\r\n]*(?=')|(?<=\[CDATA\[){_START}[^\]]*"
    rf'|(?:^|(?<=[,;\t>\ufeff])){_START}[^,;\t<"\r\n]*',
    re.MULTILINE,
)
_YAML_VALUE = re.compile(rf"""(?<=[ \["']){_START}[^,\]"'#\r\n]*""")
# Label Studio's own addresses look like paths, and its tasks need them. Only a local file's holds one.
_ADDRESS = re.compile(r"/data/(upload/\d+/[^/]*$|local-files/?\?d=)|/tasks/\d+/(presign|resolve)/")
_LOCAL_FILE = re.compile(r'(?<=\?d=)[^"&]*')
_LONGEST_PATH = 500


def without_paths(file_name: str, content: bytes) -> bytes:
    """`content` with each absolute path cut to its file name, and the folders that tell it from the others."""
    # A file that was not edited is still in its own encoding.
    encoding = json.detect_encoding(content)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = content.decode(encoding, errors)
    if file_name.endswith(".json"):
        text = _shortened(text, _JSON_STRING, json.loads, json.dumps)
        text = _shortened(text, _LOCAL_FILE, _local_path, quote)
    elif file_name.endswith(".yaml"):
        text = _shortened(text, _YAML_VALUE, str.rstrip, str, lambda path: not path.startswith("/m/"))
    else:
        text = _shortened(text, _FIELD, str, str)
    return text.encode(encoding, errors)


def _local_path(written: str) -> str:
    """The root that it is relative to is often that of the disk."""
    path = unquote(written.replace("\\/", "/"))
    return f"/{path}" if names_the_user(path) else path


def _shortened(
    text: str,
    pattern: re.Pattern[str],
    read: Callable[[str], str],
    write: Callable[[str], str],
    is_path: Callable[[str], bool] | None = None,
) -> str:
    short = short_image_names(filter(is_path or _is_path, map(read, set(pattern.findall(text)))))
    return pattern.sub(lambda found: write(short[name]) if (name := read(found[0])) in short else found[0], text)


def _is_path(text: str) -> bool:
    """Classes such as /m/01g317, masks and embedded photos can begin as a path does."""
    looks_like_one = text.count("/") > 2 or text.lower().endswith(SUFFIXES) or names_the_user(text)
    return len(text) <= _LONGEST_PATH and looks_like_one and not _ADDRESS.match(text)
