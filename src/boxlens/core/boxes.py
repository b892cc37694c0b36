"""The table of boxes: the labels of a data set, or the predictions of one run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints, position_in_group
from boxlens.core.geometry import IouType
from boxlens.core.table import Column, Rows, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxTable(Table):
    """The optional columns that a box keeps from its file, whether it is raw or loaded."""

    corners: Floats | None = None
    """`(N, 4, 2)`: the corners of a rotated box. NaN for an upright one."""
    mask: Column | None = None
    """None for a box without. Once loaded, COCO's `segmentation` in pixels: read it through `masks.segmentation`."""
    track: Ints | None = None
    """The id that one object keeps from frame to frame. -1 for a box without."""
    ignore: Flags | None = None
    """Marked `ignore`. Such a label is loaded as a crowd region, though pycocotools counts it as an object."""

    def __getitem__(self, rows: Rows) -> Self:
        return self.select(rows)


@dataclass(frozen=True, eq=False)
class Boxes(BoxTable):
    """N boxes, sorted by image and in input order within an image."""

    xyxy: Floats
    """`(N, 4)` in pixels. For another shape, the upright box round it."""
    image: Ints
    """A row of the data set's images."""
    class_index: Ints
    """A position in the data set's classes."""
    score: Floats
    crowd: Flags
    difficult: Flags
    area: Floats
    """Width times height as the file gave them. Taken from the corners it can differ in the last bit,
    which is enough to cross a threshold that pycocotools does not cross."""
    size_area: Floats
    """What decides small, medium or large: COCO's stored `area` where there is one."""
    row: Ints
    """The position in the input."""
    numbering: Ints | None = None
    """Each box's `number`, where others have been taken out from between them."""
    outside: Flags | None = None
    """Where a slice is chosen: the boxes that fail its conditions. They are matched like any other, and not counted."""
    ignored_by_setting: Flags | None = None
    """The labels that the setting `ignore` has made crowd regions. They are such under every protocol."""
    ignored_crowd: Flags | None = None
    """The labels marked both `iscrowd` and `ignore`, which `ignore` leaves out. LVIS heeds only the second mark."""
    unlisted: Flags | None = None
    """Against LVIS's labels: the predictions whose image is not listed as lacking their class."""
    not_exhaustive: Flags | None = None
    """Against LVIS's labels: the predictions whose image is listed as having unlabelled objects of their class."""
    masks_only: bool = False
    """The source gave masks, and no boxes."""
    sizes_stated: bool = False
    """`size_area` is as COCO's tools take it, and holds whichever shape is judged."""
    # The columns that `engine.iou_types` adds when rotated boxes or masks are judged.
    quad: Floats | None = None
    """`(N, 4, 2)`: every box as a convex quadrilateral."""
    rle: Column | None = None
    """Every box as a compressed RLE. Those of one image have one size."""
    shape_area: Floats | None = None
    shape_bounds: Floats | None = None
    """`(N, 4)`: the upright box round the judged shape. A file's own box need not hold all of its mask."""

    @classmethod
    def from_xyxy(cls, xyxy: ArrayLike, image: ArrayLike, class_index: ArrayLike, score: ArrayLike = 1.0) -> "Boxes":
        """Ordinary boxes that come from no file.

        Args:
            xyxy: `(N, 4)` corners.
            image, class_index, score: `(N,)`, or one value for all.
        """
        xyxy = np.array(xyxy, float).reshape(-1, 4)
        size = len(xyxy)
        return cls(
            xyxy,
            np.full(size, image, np.intp),
            np.full(size, class_index, np.intp),
            np.full(size, score, float),
            crowd=np.zeros(size, bool),
            difficult=np.zeros(size, bool),
            area=geometry.area(xyxy),
            size_area=geometry.area(xyxy),
            row=np.arange(size),
        )

    def __len__(self) -> int:
        return len(self.image)

    def span(self, image: int) -> slice:
        """The rows of one image."""
        start, stop = np.searchsorted(self.image, [image, image + 1])
        return slice(int(start), int(stop))

    @property
    def has_shapes(self) -> bool:
        """Whether its source has rotated boxes or masks. A selection of rows gives the same answer."""
        return self.corners is not None or self.mask is not None

    @cached_property
    def is_rotated(self) -> Flags:
        return np.zeros(len(self), bool) if self.corners is None else ~np.isnan(self.corners[:, 0, 0])

    @property
    def iou_type(self) -> IouType:
        """Which shape is judged."""
        return "segm" if self.rle is not None else "bbox" if self.quad is None else "obb"

    @property
    def judged_area(self) -> Floats:
        return self.area if self.shape_area is None else self.shape_area

    @property
    def judged_bounds(self) -> Floats:
        return self.xyxy if self.shape_bounds is None else self.shape_bounds

    @cached_property
    def crowd_or_difficult(self) -> Flags:
        return self.crowd | self.difficult

    @cached_property
    def marked_in_file(self) -> Flags:
        """The crowds and difficult objects that no setting has made so."""
        return self.crowd_or_difficult & (True if self.ignored_by_setting is None else ~self.ignored_by_setting)

    @cached_property
    def ignored(self) -> Flags:
        """The labels that are never a miss: crowds, difficult objects, and those outside the slice."""
        return self.crowd_or_difficult if self.outside is None else self.crowd_or_difficult | self.outside

    @cached_property
    def inside(self) -> Flags:
        """The boxes of the slice, or all."""
        inside = np.ones(len(self), bool) if self.outside is None else ~self.outside
        inside.flags.writeable = False
        return inside

    @cached_property
    def number(self) -> Ints:
        """The 3 of P3 or G3."""
        return position_in_group(self.image) + 1 if self.numbering is None else self.numbering

    def on_image(self, image: int) -> "Boxes":
        """One image's boxes, for a data set that has only that image."""
        boxes = self[self.span(image)]
        return replace(boxes, image=np.zeros_like(boxes.image))
