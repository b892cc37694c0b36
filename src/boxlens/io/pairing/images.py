"""One list of images for labels and predictions, each image with its photo and its size."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.images import ImageInfo, Images
from boxlens.core.names import natural_key
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.pairing.image_names import Pairing, pair_by_name
from boxlens.io.parsing.splits import split_in
from boxlens.io.photos import upright_size, without_originals
from boxlens.io.private_paths import without_folders
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name
from boxlens.io.readers.registry import format_of
from boxlens.io.source import NO_LABELS, NO_PREDICTIONS, AnnotationSource

_SIZES_CHECKED = 20
# Unlike labels.txt, a file called 0042.txt is named after a particular image.
_NUMBERED = re.compile(r"[0-9]")


@dataclass(frozen=True, eq=False)
class PairedImages:
    gt: RawAnnotations
    pred: RawAnnotations
    """In both, the `image` column indexes `images`."""
    images: Images
    unknown: Flags
    """Nobody has labelled these, as the labels' own list of images shows, so they cannot be judged."""
    photos_differ: bool
    """Some photos are not of the size that the files state."""
    notices: tuple[Notice, ...]


def pair_images(
    gt: RawAnnotations,
    pred: RawAnnotations,
    photos: Sequence[File],
    gt_source: AnnotationSource,
    pred_source: AnnotationSource,
) -> PairedImages:
    """Pairs the images of two sources with each other and with the photos.

    Args:
        gt: The labels as read.
        pred: The predictions as read.
        photos: Photo files, which are paired with the images by name.
        gt_source: Where `gt` came from.
        pred_source: Where `pred` came from.

    Returns:
        Every image of either source: labelled images with an id in the order of their ids, then the rest by name.

    Raises:
        InputError: There is no image, the sources have none in common, or the pairing is ambiguous.
    """
    partner = _pair_sources(gt, pred, pred_source)
    notices = []
    if not partner and len(gt.images) == len(pred.images) == 1 and (gt.anonymous or pred.anonymous):
        partner = {0: 0}
        names = [without_folders(raw.images[0].name) for raw in (gt, pred)]
        if all(_NUMBERED.search(name) for name in names) and gt_source.arrays is pred_source.arrays is None:
            notices.append(Notice(f"{names[0]} and {names[1]} were taken to be one image, as each side has no other."))
    refs = list(gt.images)
    pred_position = []
    for index, ref in enumerate(pred.images):
        if index not in partner:
            refs.append(ref)
        elif (gt_ref := refs[partner[index]]).size is None or gt_ref.alias is None:
            refs[partner[index]] = replace(gt_ref, size=gt_ref.size or ref.size, alias=gt_ref.alias or ref.name)
        pred_position.append(partner.get(index, len(refs) - 1))
    photo_of = _pair_photos(refs, without_originals(photos), notices)

    # With one file an image, a photo without a file is a background.
    backgrounds = format_of(gt).file_per_image and bool(gt.images)
    labelled = [index < len(gt.images) or (backgrounds and index in photo_of) for index in range(len(refs))]
    if len(gt.images) and len(pred) and not any(labelled[index] for index in pred_position):
        raise InputError(
            f"No image in {pred_source.shown} ({listed(ref.name for ref in pred.images)}) is among those in "
            f"{gt_source.shown} ({listed(_with_id(ref) for ref in gt.images)}). Expected the same image names or ids."
        )
    if not refs:
        named = [
            source.shown
            for source in (gt_source, pred_source)
            if source.shown not in (NO_LABELS.shown, NO_PREDICTIONS.shown)
        ]
        raise InputError(f"There is no image or box in {' or '.join(named)}.")
    labelled = [flag and (index >= len(gt.images) or refs[index].is_labelled) for index, flag in enumerate(labelled)]
    infos, photos_differ = _describe(
        refs, len(gt.images), photo_of, notices, gt.anonymous if gt.images else pred.anonymous
    )

    order = sorted(range(len(refs)), key=lambda index: _rank(refs[index], index < len(gt.images)))
    position = np.argsort(order)
    predicted = np.zeros(len(refs), dtype=bool)
    predicted[pred_position] = True
    images = Images.from_rows(_uniquely_named([infos[index] for index in order]))
    images = replace(images, labelled=np.array(labelled)[order], predicted=predicted[order])
    return PairedImages(
        gt=replace(gt, image=position[gt.image]),
        pred=replace(pred, image=position[np.array(pred_position, np.intp)[pred.image]]),
        images=images,
        unknown=~images.labelled & format_of(gt).lists_images & _lists_images(gt),
        photos_differ=photos_differ,
        notices=tuple(notices),
    )


def _lists_images(gt: RawAnnotations) -> bool:
    """A bare list of COCO records mentions only the images that have boxes."""
    return any(ref.id != ref.name for ref in gt.images)


def _fields(ref: ImageRef) -> Mapping[str, object]:
    split = split_in(ref.name.replace("\\", "/").rpartition("/")[0])
    return {"split": split, **ref.fields} if split else ref.fields


def _with_id(ref: ImageRef) -> str:
    return ref.name if ref.id in (None, ref.name) else f"{ref.name} with id {ref.id}"


def _rank(ref: ImageRef, is_labelled: bool) -> tuple[object, ...]:
    # COCO ranks equal scores by image id, so that is the order of the images.
    if is_labelled and ref.id is not None:
        return (0, int(ref.id), "") if re.fullmatch(r"-?[0-9]{1,30}", ref.id) else (1, 0, ref.id)
    return 2, natural_key(ref.name)


def _pair_sources(gt: RawAnnotations, pred: RawAnnotations, source: AnnotationSource) -> dict[int, int]:
    """Maps positions in `pred.images` to positions in `gt.images`, by id or by name, whichever pairs more."""
    by_id = {} if "images-by-name" in source.fixes else _pair_by_id(gt, pred, source)
    if by_id and len(by_id) == len(pred.images):
        return by_id
    # Ultralytics puts file stems where ids go, and some of them can equal an id by chance.
    by_name = pair_by_name(pred.images, gt.images)
    if by_id and len(by_id) >= len(by_name.partner):
        return by_id
    if by_name.doubts:
        raise InputError(f"{source.shown}: {by_name.doubts[0]}. Keep the folders that tell the images apart.")
    return by_name.partner


def _pair_by_id(gt: RawAnnotations, pred: RawAnnotations, source: AnnotationSource) -> dict[int, int]:
    """Pairs by id only where one source has no file name: two data sets number the same photos differently."""
    uses = Counter(ref.id for ref in gt.images)
    with_id = {ref.id: index for index, ref in enumerate(gt.images) if ref.id is not None}
    found = {
        index: with_id[ref.id]
        for index, ref in enumerate(pred.images)
        if ref.id in with_id and ref.id in (ref.name, gt.images[with_id[ref.id]].name)
    }
    if repeated := [str(pred.images[index].id) for index in found if uses[pred.images[index].id] > 1]:
        raise InputError(f"{source.shown}: the image id {repeated[0]} is in several label files. Open one of them.")
    return found


def _pair_photos(refs: list[ImageRef], photos: Sequence[File], notices: list[Notice]) -> dict[int, File]:
    if not photos or len(refs) == len(photos) == 1:
        return dict(enumerate(photos))

    def pair(photos: Sequence[File]) -> Pairing:
        return pair_by_name(refs, [ImageRef(clean_name(photo.name)) for photo in photos])

    if (pairing := pair(photos)).doubts:
        pairing = pair(photos := _without_copies(photos, set(pairing.partner.values())))
    if pairing.doubts:
        amount = number_of(len(refs) - len(pairing.partner), "image is", "images are")
        notices.append(Notice(f"{amount} shown without a photo: {pairing.doubts[0]}. Open only one set of photos."))
    elif lacking := [ref.name for index, ref in enumerate(refs) if index not in pairing.partner]:
        text = f"No photo for {len(lacking):,} of {number_of(len(refs), 'image')} ({listed(lacking)})"
        notices.append(Notice(f"{text}; the photos have names such as {photos[0].name}."))
    return {index: photos[photo] for index, photo in pairing.partner.items()}


def _without_copies(photos: Sequence[File], paired: set[int]) -> list[File]:
    """Drops identical copies of unpaired photos, as when two annotators' exports each include the same ones."""
    kept: dict[object, File] = {}
    for index, photo in enumerate(photos):
        kept.setdefault(index if index in paired else (photo.basename, hashlib.sha256(photo.read()).digest()), photo)
    return list(kept.values())


def _describe(
    refs: list[ImageRef], gt_image_count: int, photo_of: dict[int, File], notices: list[Notice], use_photo_names: bool
) -> tuple[list[ImageInfo], bool]:
    """Also whether any photo differs from its stated size."""
    infos, damaged, resized = [], [], []
    # A stated size is trusted, since the boxes were drawn at it. Opening a sample of photos shows a mismatch.
    checked = set(list(photo_of)[:: len(photo_of) // _SIZES_CHECKED + 1])
    for index, ref in enumerate(refs):
        photo, size = photo_of.get(index), ref.size
        if photo and (size is None or index in checked):
            try:
                actual = upright_size(photo)
            except InputError as error:
                damaged.append(str(error))
                photo = None
            else:
                if size and size != actual:
                    resized.append(f"{ref.name} is {actual[0]}×{actual[1]}, not {size[0]:g}×{size[1]:g}")
                size = size or actual
        name = clean_name(photo.basename) if photo and use_photo_names else ref.name
        origin = index if index < gt_image_count else None
        infos.append(ImageInfo(name, size, photo, ref.id, False, origin, ref.sequence, ref.frame, _fields(ref)))
    if damaged:
        notices.append(Notice(f"{number_of(len(damaged), 'photo')} cannot be shown. {damaged[0]}"))
    if resized:
        text = f"Photos differ from the size that the files state ({listed(resized, 2)})."
        notices.append(Notice(f"{text} They are stretched to it; if the boxes look wrong, they were turned or cut."))
    return infos, bool(resized)


def _uniquely_named(infos: list[ImageInfo]) -> tuple[ImageInfo, ...]:
    seen: Counter[str] = Counter()
    unique = []
    for info in infos:
        seen[info.name] += 1
        unique.append(replace(info, name=f"{info.name} ({seen[info.name]})") if seen[info.name] > 1 else info)
    return tuple(unique)
