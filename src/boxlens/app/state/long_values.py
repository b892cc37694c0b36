"""Values that are too long for an address as they are, such as a confidence for each of a thousand classes.

Streamlit drops a whole query of over 1,000 values, and the server refuses an address of over 64 KiB.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec

from boxlens.core.settings import Query

TOO_LONG = "too long for a link"
"""Stands for what is left out. No setting takes it, so whoever follows the link is told."""
_SUFFIX = ".z"
_MOST_VALUES = 100
_LONGEST_PLAIN = 2000
_LONGEST_PACKED = 20_000
_LONGEST_UNPACKED = 2_000_000


def packed(query: Query) -> Query:
    """With each long value compressed, under its key and a suffix."""
    return dict(_packed(key, value) for key, value in query.items())


def _packed(key: str, value: str | list[str]) -> tuple[str, str | list[str]]:
    text = msgspec.json.encode(value)
    if len(text) <= _LONGEST_PLAIN and (isinstance(value, str) or len(value) <= _MOST_VALUES):
        return key, value
    short = urlsafe_b64encode(zlib.compress(text, 9)).decode()
    return (key + _SUFFIX, short) if len(short) <= _LONGEST_PACKED else (key, TOO_LONG)


def unpacked(query: Query) -> Query:
    return {
        key.removesuffix(_SUFFIX): _unpacked(each) if key.endswith(_SUFFIX) else each for key, each in query.items()
    }


def _unpacked(short: str | list[str]) -> str | list[str]:
    try:
        text = zlib.decompressobj().decompress(urlsafe_b64decode(str(short)), _LONGEST_UNPACKED)
        value: str | list[str] = msgspec.json.decode(text, type=str | list[str])
    except (ValueError, zlib.error, msgspec.DecodeError):
        return "cut short or damaged"
    return value or ""
