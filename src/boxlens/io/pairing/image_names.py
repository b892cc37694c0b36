"""Which names, from two different sources, mean the same image."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from boxlens.core.wording import listed
from boxlens.io.photos import SUFFIXES, UNSHOWN_SUFFIXES
from boxlens.io.raw_annotations import ImageRef

# Folder names that pairing ignores: data sets keep an image's photo in one of them and its labels in another.
_MIRRORS = {"", ".", "..", "images", "labels", "annotations", "jpegimages", "img1"}
_EXPORT_MARKS = re.compile(r"^[0-9a-f]{8}(-|__)|_(jpe?g|png|bmp|webp)\.rf\.\w+$", re.IGNORECASE)

Parts = tuple[str, ...]
Spelling = Callable[[ImageRef], Parts]


def split_suffix(name: str) -> tuple[str, str]:
    """The stem and the extension. Only a photo's extension is split off, so `clip.v2` stays whole."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if dot + suffix.lower() in SUFFIXES else (name, "")


def _stem(name: str) -> str:
    """Also without the extension of a photo that cannot be shown. Stored hashes rest on `split_suffix` as it is."""
    return name.rpartition(".")[0] if name.lower().endswith(UNSHOWN_SUFFIXES) else split_suffix(name)[0]


def file_names(image_names: Iterable[str], suffix: str) -> Iterator[str]:
    """A distinct relative path ending in `suffix` for each image name.

    Image names come from users' files, so the paths are made unable to lead out of a folder.
    """
    used = set()
    for image in image_names:
        parts = (re.sub(r'[<>:"|?*]', "_", part).strip(". ") for part in re.split(r"[\\/]", _stem(image)))
        stem = "/".join(part.encode()[:200].decode(errors="ignore") for part in parts if part) or "image"
        name, number = stem + suffix, 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}-{number}{suffix}"
        used.add(name.casefold())
        yield name


def _parts(name: str) -> Parts:
    *folders, base = name.replace("\\", "/").split("/")
    return (*(folder for folder in folders if folder.lower() not in _MIRRORS), _stem(base))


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
    """For each paired image, its position in the first list mapped to its position in the second."""
    doubts: list[str] = field(default_factory=list)
    """A phrase for each group of names that could pair in more than one way, and so stayed unpaired."""


def pair_by_name(refs: Sequence[ImageRef], targets: Sequence[ImageRef]) -> Pairing:
    """Pairs images one to one by the longest common end of their paths, then the rest by other spellings.

    Args:
        refs: The images to pair. Their positions are the keys of `Pairing.partner`.
        targets: The images to pair them with.
    """
    pairing, ambiguous = Pairing(), set[int]()
    shared = {_video(ref) for ref in refs if ref.sequence} & {_video(ref) for ref in targets if ref.sequence}

    def spelled(spell: Spelling, ref: ImageRef) -> Parts:
        """A frame of a video that both sides have pairs only within that video."""
        parts = spell(ref)
        return (*parts[:-1], f"{_video(ref)}/{parts[-1]}") if shared and parts and _video(ref) in shared else parts

    for spell_ref, spell_target in _ATTEMPTS:
        if len(pairing.partner) == min(len(refs), len(targets)):
            break
        left, right = [spelled(spell_ref, ref) for ref in refs], [spelled(spell_target, ref) for ref in targets]
        for depth in range(min(max(map(len, left)), max(map(len, right))), 0, -1):
            taken, by_end = set(pairing.partner.values()), _by_end(right, depth)
            for end, ref_group in _by_end(left, depth).items():
                free_refs = [r for r in ref_group if r not in pairing.partner and r not in ambiguous]
                free_targets = [t for t in by_end.get(end, ()) if t not in taken]
                if len(free_refs) == len(free_targets) == 1:
                    # Where the name repeats, folders are what tells images apart, so they must not conflict.
                    repeats = len(ref_group) + len(by_end[end]) > 2
                    if not (repeats and len(left[free_refs[0]]) > depth and len(right[free_targets[0]]) > depth):
                        pairing.partner[free_refs[0]] = free_targets[0]
                elif free_refs and free_targets:
                    ambiguous.update(
                        _pair_by_suffix(pairing, {r: refs[r] for r in free_refs}, {t: targets[t] for t in free_targets})
                    )
    return pairing


def _video(ref: ImageRef) -> str:
    return (ref.sequence or "").replace("\\", "/").rpartition("/")[2]


def _by_end(paths: list[Parts], depth: int) -> dict[Parts, list[int]]:
    groups = defaultdict(list)
    for index, parts in enumerate(paths):
        if len(parts) >= depth:
            groups[parts[-depth:]].append(index)
    return groups


def _pair_by_suffix(pairing: Pairing, refs: dict[int, ImageRef], targets: dict[int, ImageRef]) -> list[int]:
    """Pairs images with equal stems by whole name or by extension. Returns the `refs` that stay ambiguous."""
    for key in (lambda ref: ref.name, lambda ref: split_suffix(ref.name)[1] or split_suffix(ref.alias or "")[1]):
        left, right = (_by_end([(key(ref),) for ref in group.values()], 1) for group in (refs, targets))
        ref_positions, target_positions = list(refs), list(targets)
        for value in left.keys() & right.keys():
            if len(left[value]) == len(right[value]) == 1:
                position, target = ref_positions[left[value][0]], target_positions[right[value][0]]
                pairing.partner[position] = target
                del refs[position], targets[target]
    if not (refs and targets):
        return []
    names = [listed(ref.name for ref in group.values()) for group in (refs, targets)]
    pairing.doubts.append(f"{names[0]} could be paired with {names[1]} in more than one way")
    return list(refs)
