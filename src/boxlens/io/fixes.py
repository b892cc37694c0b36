"""The fixes that a user can ask for when a source is read, and how they are spelled."""

import re
from collections.abc import Iterable

from boxlens.core.errors import InputError

_SIZE = r"=([1-9]\d{0,5})x([1-9]\d{0,5})"
# How each is written, and the pattern of its arguments.
FIXES = {
    "as-written": "",
    "fractions": "",
    "pixels": "",
    "swap-xy": "",
    "resized=WxH": _SIZE,
    "letterbox=WxH": _SIZE,
    "photo-pixels": "",
    "longest-side=N": r"=([1-9]\d{0,5})",
    "scale=K": r"=(\d{1,4}(?:\.\d+)?)",
    "score-second": "",
    "score-last": "",
    "percent": "",
    "sort-corners": "",
    "clip": "",
    "drop-empty": "",
    "drop-repeats": "",
    "drop-appended": "",
    "drop-unpaired": "",
    "drop-unreached": "",
    "keep-unpaired": "",
    "keep-unreached": "",
    "only-label-files": "",
    "split=NAME": "=.+",
    "model=NAME": "=.+",
    "annotator=NAME": "=.+",
    "crowds-as-objects": "",
    "drop-unlabelled": "",
    "images-by-name": "",
    "keep-ids": "",
    "ids-from-0": "",
    "ids-from-1": "",
    "shift=N": r"=([+-]?\d{1,4})",
    "coco-80-to-91": "",
    "coco-91-to-80": "",
    "fold-names": "",
}
_PATTERNS = {written.partition("=")[0]: pattern for written, pattern in FIXES.items()}

Fixes = dict[str, tuple[float, ...]]


def parse_fixes(fixes: Iterable[str]) -> Fixes:
    """Maps each fix's name to its numbers: "resized=640x480" gives `{"resized": (640, 480)}`.

    Raises:
        InputError: A fix is unknown, or its arguments are malformed.
    """
    parsed = {}
    for fix in fixes:
        name = fix.partition("=")[0]
        match = re.fullmatch(name + _PATTERNS[name], fix) if name in _PATTERNS else None
        if not match:
            raise InputError(f"Unknown fix {fix!r}; expected one of {', '.join(FIXES)}.")
        parsed[name] = tuple(float(number) for number in match.groups())
    return parsed
