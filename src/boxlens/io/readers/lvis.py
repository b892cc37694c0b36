"""What LVIS adds to a COCO data set: for each image, the classes that were looked for; for each class, its rarity."""

from collections.abc import Mapping
from dataclasses import replace

from boxlens.core.errors import InputError
from boxlens.core.protocols import FREQUENCIES
from boxlens.io.raw_annotations import ClassLists, ImageRef, RawAnnotations, clean_name

_LISTS = ("neg_category_ids", "not_exhaustive_category_ids")
_BY_LETTER = {frequency[0]: frequency for frequency in FREQUENCIES}


def with_lvis_lists(raw: RawAnnotations, frequencies: Mapping[str, object], shown: str) -> RawAnnotations:
    """Moves the lists out of the images' fields. `frequencies` are as written, by class id."""
    if not any(key in ref.fields for ref in raw.images for key in _LISTS):
        return raw
    known = {key: _BY_LETTER[letter] for key, each in frequencies.items() if (letter := str(each)[:1]) in _BY_LETTER}
    return replace(
        raw,
        images=[_with_lists(ref, raw.names, shown) for ref in raw.images],
        frequencies={raw.names.get(key, key): frequency for key, frequency in known.items()},
        listed_names=raw.names,
    )


def _with_lists(ref: ImageRef, names: Mapping[str, str], shown: str) -> ImageRef:
    written = [ref.fields.get(key) for key in _LISTS]
    if written == [None, None]:
        return ref

    def named(key: str, ids: object) -> frozenset[str]:
        if not isinstance(ids, list):
            raise InputError(f"{shown}, image {ref.id}: expected a list of category ids in {key}.")
        return frozenset(names.get(each, each) for each in map(clean_name, ids))

    lists = ClassLists(*(named(key, ids or []) for key, ids in zip(_LISTS, written, strict=True)))
    fields = {name: value for name, value in ref.fields.items() if name not in _LISTS}
    return replace(ref, class_lists=lists, fields=fields)
