"""Where each stored decision belongs in the labels as they are now, or why it belongs nowhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from weakref import WeakKeyDictionary

from boxlens.core import geometry
from boxlens.core.images import ImageInfo
from boxlens.features.review.anchors import same_box
from boxlens.features.review.records import Record
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask

# VOC rounds corners to whole pixels.
_EXPORT_ROUNDING = 0.51


class Obstacle(StrEnum):
    """Why a decision is not applied. The values are statuses of the change list."""

    CHANGED = "label changed"
    DONE = "already done"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Placement:
    """A record in today's terms: its boxes in the present frame, and its classes by their present names."""

    image: ImageInfo
    row: int | None
    old: Shape | None
    """The label as it was when the decision was made."""
    offered: Shape | None
    fix: Shape | None
    obstacle: Obstacle | None = None


# Every action reads all the records again, but where one belongs never changes for the same labels.
_PLACED: WeakKeyDictionary[ReviewTask, dict[Record, Placement]] = WeakKeyDictionary()
_SETTLED: WeakKeyDictionary[ReviewTask, dict[tuple[Record, ...], list[Placement]]] = WeakKeyDictionary()


def place(task: ReviewTask, records: Sequence[Record]) -> list[Placement]:
    """One placement for each record, which come oldest first."""
    known, settled = _PLACED.setdefault(task, {}), _SETTLED.setdefault(task, {})
    placements = [known.get(record) or known.setdefault(record, _placed(task, record)) for record in records]
    replaced = {earlier for record in records for earlier in record.replaces}
    by_image: dict[ImageInfo, list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        if record.verdict == Verdict.LABEL_WRONG and record.id not in replaced:
            by_image[placements[index].image].append(index)
    for indices in by_image.values():
        if any(placements[index].obstacle for index in indices):
            if (fixes := tuple(records[index] for index in indices)) not in settled:
                settled[fixes] = _Fixes(task, fixes, [placements[index] for index in indices]).settled()
            for index, placement in zip(indices, settled[fixes], strict=True):
                placements[index] = placement
    return placements


def unplaced(record: Record) -> Placement:
    """For a record that has nothing to do with the labels as they are now."""
    image, label = record.anchor.image, record.anchor.label
    old = label.shape if label else None
    return Placement(ImageInfo(image.name, image.size), None, old, record.offered, record.fix, Obstacle.CHANGED)


def _placed(task: ReviewTask, record: Record) -> Placement:
    index, anchor, fingerprint = task.index, record.anchor, task.fingerprints[0]
    if anchor.image.written_name is None:
        image = task.image_named(anchor.image.name, anchor.image.size)
    elif found := index.find_image(anchor.image):
        image = found
    else:
        return unplaced(record)

    def today(shape: Shape | None) -> Shape | None:
        return shape and replace(index.in_frame(shape, anchor.image, image), name=task.class_named(shape.name))

    old, fix = today(anchor.label.shape if anchor.label else None), today(record.fix)
    if fix and anchor.fix_class_id and task.labels.raw.class_kind == "ids" and not task.labels.class_list:
        fix = replace(fix, name=anchor.fix_class_id)
    placement = Placement(image, None, old, today(record.offered), fix)
    if old is None:
        is_taken = fix and _new_neighbours(task, record, image, fix)
        return replace(placement, obstacle=Obstacle.CHANGED) if is_taken else placement
    same_files = record.files is not None and record.files == fingerprint.summary.files
    if (row := index.find_label(image, anchor, same_files)) is None:
        return replace(placement, obstacle=Obstacle.CHANGED)
    if index.box_index(row) is None:
        return replace(placement, obstacle=Obstacle.LEFT_OUT)
    label = index.shape(row)
    deletes_twin = (record.kind, record.verdict, fix) == (SuspectKind.TWICE, Verdict.LABEL_WRONG, None)
    # If the label that was to stay has gone, this is now the only one on the object.
    if deletes_twin and not same_files and anchor.neighbours and not index.labels_at(image, label, but=row):
        return replace(placement, obstacle=Obstacle.CHANGED)
    if fix:
        # What the fix did not touch follows the label, which may be read differently now.
        outline = label if fix.lies_on(old, 1e-6) else fix
        name, crowd = (label if fix.name == old.name else fix).name, (label if fix.crowd == old.crowd else fix).crowd
        fix = Shape(name, outline.box, outline.corners, crowd)
        # A download with only a crowd mark changed still has the label's class and box.
        if fix == label and record.fix and anchor.label and record.fix.crowd != anchor.label.shape.crowd:
            return replace(placement, obstacle=Obstacle.DONE)
    return replace(placement, row=row, fix=fix)


def _is_same(a: Shape | None, b: Shape | None) -> bool:
    return bool(a and b and a.name == b.name and same_box(a.box, b.box, _EXPORT_ROUNDING))


def _new_neighbours(task: ReviewTask, record: Record, image: ImageInfo, shape: Shape) -> list[Shape]:
    """The labels on `shape` that were not there when the decision was made."""
    now = task.index.labels_at(image, shape)
    for neighbour in record.anchor.neighbours:
        box = task.index.in_frame(neighbour, record.anchor.image, image).box
        there = [each for each in now if same_box(box, each.box, _EXPORT_ROUNDING)]
        if there:
            now.remove(max(there, key=lambda each: (each.name == neighbour.name, geometry.iou(each.box, box))))
    return now


class _Fixes:
    """The fixes of one image, some of whose labels have changed. The labels may be a corrected download."""

    def __init__(self, task: ReviewTask, records: Sequence[Record], placements: list[Placement]) -> None:
        self._task, self._records, self._placements = task, records, placements
        self._image = placements[0].image
        self._labels = [task.index.shape(row) for row in task.index.rows_on(self._image)]

    def settled(self) -> list[Placement]:
        placements = self._placements
        for index, placement in enumerate(placements):
            if placement.row is not None and self._is_on_a_result(index):
                placements[index] = replace(placement, row=None, obstacle=Obstacle.CHANGED)
        # Latest first: a fix is also done when a later one, which is done, started from its result.
        for index, placement in reversed(list(enumerate(placements))):
            version = self._records[index].version
            later = zip(self._records[index + 1 :], placements[index + 1 :], strict=True)
            is_superseded = any(
                each.obstacle == Obstacle.DONE and record.version != version and _is_same(each.old, placement.fix)
                for record, each in later
            )
            if is_superseded or (placement.obstacle == Obstacle.CHANGED and self._is_done(index)):
                placements[index] = replace(placement, row=None, obstacle=Obstacle.DONE)
        return placements

    def _is_on_a_result(self, index: int) -> bool:
        """Whether the label that it found is what another fix made of another label."""
        record, old = self._records[index], self._placements[index].old
        twin_count = record.anchor.label.twin_count if record.anchor.label else 0
        return sum(_is_same(old, label) for label in self._labels) <= twin_count and any(
            other.version == record.version and placement.obstacle and placement.old and _is_same(placement.fix, old)
            for other, placement in zip(self._records, self._placements, strict=True)
        )

    def _is_done(self, index: int) -> bool:
        record, placement = self._records[index], self._placements[index]
        # An image that is not found may only have been renamed.
        if placement.fix or not placement.old or self._image.origin is None:
            return any(_is_same(placement.fix, label) for label in self._labels)
        # A label that is not found was deleted, and not moved, if the image has one fewer and none lies there anew.
        fixes = [each for each in self._placements if any(_is_same(each.fix, label) for label in self._labels)]
        added = sum(each.old is None and each.obstacle is not None for each in fixes)
        newcomers = _new_neighbours(self._task, record, self._image, placement.old)
        return len(self._labels) - added < record.anchor.image.label_count and all(
            any(_is_same(each.fix, label) for each in fixes) for label in newcomers
        )
