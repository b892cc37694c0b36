"""The values of the settings that name classes, and how they are written."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from numbers import Integral, Real

from boxlens.core.errors import InputError
from boxlens.core.wording import listed, quoted, threshold_text

ANY_CLASS = "*"
"""As FROM: every class that no other entry names."""
NO_CLASS = "object"
"""What boxes are called that come without a class."""
ClassMap = tuple[tuple[str, ...], ...]
"""Each entry is `(FROM, TO)`. Text with several `=` has more parts, until the data's names show where FROM ends."""
ClassValues = tuple[tuple[str, float], ...]
"""A number for each of some classes."""

_ESCAPE_OR_CHARACTER = re.compile(r"\\[\\=]|.", re.DOTALL)


def parse_class_map(value: object) -> ClassMap:
    """From a mapping, from pairs or texts such as "tv=tvmonitor", or from one such text."""
    entries = value.items() if isinstance(value, Mapping) else _entries(value)
    return tuple(dict.fromkeys(map(_entry, entries)))


def parse_classes(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_name, _entries(value))))


def parse_class_values(value: object, noun: str, words: Mapping[str, float] | None = None) -> ClassValues:
    """From a mapping, from pairs or texts such as "cat=0.4", or from one such text. `words` may stand for numbers."""
    entries = value.items() if isinstance(value, Mapping) else _entries(value)
    return one_value_each((_class_value(entry, noun, words or {}) for entry in entries), noun)


def _class_value(entry: object, noun: str, words: Mapping[str, float]) -> tuple[str, float]:
    parts = entry.rsplit("=", 1) if isinstance(entry, str) else entry
    if isinstance(parts, tuple | list) and len(parts) == 2 and str(parts[0]).strip():
        name, number = _name(parts[0]), parts[1]
        if isinstance(number, str) and number.strip() in words:
            return name, words[number.strip()]
        with suppress(ValueError):
            if isinstance(number, str | Real) and not isinstance(number, bool) and math.isfinite(float(number)):
                return name, float(number)
    found = quoted(entry) if isinstance(entry, str) else repr(entry)
    raise InputError(f"Expected a class and its {noun} as NAME=VALUE, as in person=0.4; found {found}.")


def one_value_each(entries: Iterable[tuple[str, float]], noun: str) -> ClassValues:
    values: dict[str, float] = {}
    for name, number in entries:
        if (other := values.setdefault(name, number)) != number:
            raise InputError(f"The {noun} of {quoted(name)} is given twice: as {other:g} and as {number:g}.")
    return tuple(values.items())


def class_conf_text(class_conf: ClassValues, most: int = 2) -> str:
    """As in "cat ≥ 0.40, dog ≥ 0.25 and 2 more"."""
    return listed((f"{name} ≥ {threshold_text(conf)}" for name, conf in class_conf), most)


def _entries(value: object) -> Iterable[object]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return () if value is None else value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _name(value: object) -> str:
    """A class that goes by its id may be given as that number."""
    if not isinstance(value, str | Integral) or not str(value).strip():
        raise InputError(f"Expected a class name; found {value!r}.")
    return str(value).strip()


def _entry(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        parts = [""]
        for token in _ESCAPE_OR_CHARACTER.findall(value):
            if token == "=":
                parts.append("")
            else:
                parts[-1] += token[-1]
        if len(parts) > 2:
            return tuple(parts)
        if len(parts) == 2 and all(part.strip() for part in parts):
            return tuple(map(_name, parts))
    elif isinstance(value, tuple | list) and len(value) == 2:
        return tuple(map(_name, value))
    found = quoted(value) if isinstance(value, str) else repr(value)
    raise InputError(f"Expected an entry of the class map to be FROM=TO, as in tv=monitor; found {found}.")


def entry_text(entry: tuple[str, ...]) -> str:
    """As `parse_class_map` reads it, whatever the names hold."""
    return "=".join(re.sub(r"[\\=]", r"\\\g<0>", part) for part in entry)


def renames_of(class_map: ClassMap) -> dict[str, str]:
    return {"=".join(entry[:-1]): entry[-1] for entry in class_map}


def mapped_name(name: str, renames: Mapping[str, str]) -> str:
    """All entries apply at once, so two classes can swap names, and one entry never feeds another."""
    return renames.get(name, renames.get(ANY_CLASS, name))


def merged(class_map: ClassMap, old: str, new: str, loaded: Collection[str]) -> ClassMap:
    """The map under which what is now called `old` is called `new`. `loaded` has the names from before any map."""
    renames = {name: new if mapped == old else mapped for name, mapped in renames_of(class_map).items()}
    if old in loaded and mapped_name(old, renames) == old:
        renames[old] = new
    return tuple((name, mapped) for name, mapped in renames.items() if name != mapped or ANY_CLASS in renames)


def renames_text(class_map: ClassMap, most: int = 2) -> str:
    """As in "tv as monitor, couch as sofa and 2 more"."""
    others = "every other class" if len(class_map) > 1 else "every class"
    return listed(
        (f"{others if old == ANY_CLASS else old} as {new}" for old, new in renames_of(class_map).items()), most
    )
