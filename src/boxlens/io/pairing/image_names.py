"""Which names, from two different sources, mean the same image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from boxlens.core.wording import listed
from boxlens.io.photos import SUFFIXES
from boxlens.io.raw_annotations import ImageRef

# Folders that hold the same images' photos on one side and their labels on the other.
_MIRRORS = {"", ".", "..", "images", "labels", "annotations", "jpegimages"}
_EXPORT_MARKS = re.compile(r"^[0-9a-f]{8}(-|__)|_(jpe?g|png|bmp|webp)\.rf\.\w+$", re.IGNORECASE)

Parts = tuple[str, ...]
Spelling = Callable[[ImageRef], Parts]


def split_suffix(name: str) -> tuple[str, str]:
    """Only a photo's extension comes off, so that `clip.v2` keeps its end."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if dot + suffix.lower() in SUFFIXES else (name, "")


def file_names(image_names: Iterable[str], suffix: str) -> Iterator[str]:
    """Distinct relative paths. Image names come from users' files, and must not lead out of a folder."""
    used = set()
    for image in image_names:
        parts = (re.sub(r'[<>:"|?*]', "_", part).strip(". ") for part in re.split(r"[\\/]", split_suffix(image)[0]))
        stem = "/".join(part.encode()[:200].decode(errors="ignore") for part in parts if part) or "image"
        name, number = stem + suffix, 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}-{number}{suffix}"
        used.add(name.casefold())
        yield name


def _parts(name: str) -> Parts:
    *folders, base = name.replace("\\", "/").split("/")
    return (*(folder for folder in folders if folder.lower() not in _MIRRORS), split_suffix(base)[0])


def _name(ref: ImageRef) -> Parts:
    return _parts(ref.name)


def _alias(ref: ImageRef) -> Parts:
    return _parts(ref.alias) if ref.alias else ()


def _folded(ref: ImageRef) -> Parts:
    """Without case, and without the zeros that spreadsheets and Ultralytics drop."""
    return tuple(part.lstrip("0") if part.isdigit() else part.casefold() for part in _name(ref))


def _unmarked(ref: ImageRef) -> Parts:
    """Without what Label Studio and Roboflow add on export."""
    *folders, stem = _name(ref)
    return (*folders, _EXPORT_MARKS.sub("", stem, count=1))


_ATTEMPTS: tuple[tuple[Spelling, Spelling], ...] = (
    (_name, _name),
    (_name, _alias),
    (_alias, _name),
    (_folded, _folded),
    (_name, _unmarked),
    (_unmarked, _name),
)


@dataclass
class Pairing:
    partner: dict[int, int] = field(default_factory=dict)
    """For each source that has one, its target."""
    doubts: list[str] = field(default_factory=list)
    """Names that fit more than one way, and stayed unpaired."""


def pair_by_name(sources: Sequence[ImageRef], targets: Sequence[ImageRef]) -> Pairing:
    """By the longest common end of the paths; then by other spellings of what is left."""
    pairing, doubted = Pairing(), set[int]()
    for spell_source, spell_target in _ATTEMPTS:
        if len(pairing.partner) == min(len(sources), len(targets)):
            break
        left, right = [spell_source(ref) for ref in sources], [spell_target(ref) for ref in targets]
        for depth in range(min(max(map(len, left)), max(map(len, right))), 0, -1):
            taken, by_end = set(pairing.partner.values()), _by_end(right, depth)
            for end, all_sources in _by_end(left, depth).items():
                ours = [s for s in all_sources if s not in pairing.partner and s not in doubted]
                theirs = [t for t in by_end.get(end, ()) if t not in taken]
                if len(ours) == len(theirs) == 1:
                    # Where the name repeats, folders are what tells images apart, so they must not conflict.
                    repeats = len(all_sources) + len(by_end[end]) > 2
                    if not (repeats and len(left[ours[0]]) > depth and len(right[theirs[0]]) > depth):
                        pairing.partner[ours[0]] = theirs[0]
                elif ours and theirs:
                    doubted.update(
                        _pair_by_suffix(pairing, {s: sources[s] for s in ours}, {t: targets[t] for t in theirs})
                    )
    return pairing


def _by_end(paths: list[Parts], depth: int) -> dict[Parts, list[int]]:
    groups = defaultdict(list)
    for index, parts in enumerate(paths):
        if len(parts) >= depth:
            groups[parts[-depth:]].append(index)
    return groups


def _pair_by_suffix(pairing: Pairing, ours: dict[int, ImageRef], theirs: dict[int, ImageRef]) -> list[int]:
    """Settle equal stems by the whole name or the extension. Returns the sources that stay in doubt."""
    for key in (lambda ref: ref.name, lambda ref: split_suffix(ref.name)[1] or split_suffix(ref.alias or "")[1]):
        left, right = (_by_end([(key(ref),) for ref in side.values()], 1) for side in (ours, theirs))
        our_ids, their_ids = list(ours), list(theirs)
        for value in left.keys() & right.keys():
            if len(left[value]) == len(right[value]) == 1:
                source, target = our_ids[left[value][0]], their_ids[right[value][0]]
                pairing.partner[source] = target
                del ours[source], theirs[target]
    if not (ours and theirs):
        return []
    names = [listed(ref.name for ref in side.values()) for side in (ours, theirs)]
    pairing.doubts.append(f"{names[0]} could be paired with {names[1]} in more than one way")
    return list(ours)
