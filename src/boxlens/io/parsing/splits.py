"""The names of a data set's splits, as they occur in paths."""

import re

_SPLIT = re.compile(r"(?<![a-z])(train(?:ing|val)?|val(?:id|idation)?|test(?:ing)?)(?![a-z])", re.IGNORECASE)


def split_in(path: str) -> str | None:
    """The last one in the path: "val" for "coco/labels/val2017" and for "instances_val"."""
    found = _SPLIT.findall(path)
    return str(found[-1]).lower() if found else None
