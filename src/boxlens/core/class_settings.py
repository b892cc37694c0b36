"""The values of `--class-map` and `--classes`, and how they are written."""

import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral

from boxlens.core.errors import InputError
from boxlens.core.wording import listed, quoted

ANY_CLASS = "*"
"""As FROM: every class that no other entry names."""
NO_CLASS = "object"
"""What boxes are called that come without a class."""
ClassMap = tuple[tuple[str, ...], ...]
"""Each entry is `(FROM, TO)`. Text with several `=` has more parts, until the data's names show where FROM ends."""

_ESCAPE_OR_CHARACTER = re.compile(r"\\[\\=]|.", re.DOTALL)


def parse_class_map(value: object) -> ClassMap:
    """From a mapping, from pairs or texts such as "tv=tvmonitor", or from one such text."""
    entries = value.items() if isinstance(value, Mapping) else _entries(value)
    return tuple(dict.fromkeys(map(_entry, entries)))


def parse_classes(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_name, _entries(value))))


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
