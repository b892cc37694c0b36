"""Tell by content the reports, traces and pictures that boxlens made, which a later run may replace."""

import codecs
import re
from pathlib import Path

from PIL import PngImagePlugin

from boxlens.render.trace import COLUMNS

_HEAD_BYTES = 16_384
_REPORT = re.compile(r"\s*<!doctype html>.*?<title>[^<]* · boxlens report</title>".encode(), re.DOTALL)
# Pictures of the first release do not name the software, and have only their settings to go by.
_SETTINGS = re.compile(r"Protocol: .+ · IoU ≥ \S+ · confidence ≥ \S+( · after .+)?")


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError:
        return b""


def is_report(path: Path) -> bool:
    return _REPORT.match(_head(path)) is not None


def is_trace(path: Path) -> bool:
    """One with other columns has been worked on by someone."""
    return _head(path).removeprefix(codecs.BOM_UTF8).splitlines()[:1] == [",".join(COLUMNS).encode()]


def picture_metadata(path: Path) -> dict[str, str] | None:
    """The texts in a picture that boxlens drew. None for any other file."""
    try:
        with PngImagePlugin.PngImageFile(path) as picture:
            texts = {str(key): str(text) for key, text in picture.info.items() if isinstance(text, str)}
    except (OSError, SyntaxError, ValueError):
        return None
    software = texts.get("Software")
    is_own = software == "boxlens" if software else _SETTINGS.fullmatch(texts.get("Description", ""))
    return texts if is_own else None


def is_picture(path: Path) -> bool:
    return picture_metadata(path) is not None
