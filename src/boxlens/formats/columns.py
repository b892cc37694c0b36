"""What the columns of a table mean: from its header, or as candidates where it has none."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from boxlens.formats.numbers import NUMBER
from boxlens.geometry import Convention
from boxlens.photos import SUFFIXES

# The spellings of each role, most telling first, in lower case and without punctuation.
_SPELLINGS = {
    "image": "filename imagename imagepath imagefile imgname imgpath filepath image img file path photo picture",
    "image_id": "imageid imgid frame frameid",
    "label": "labelname classname categoryname label class category name cls classid categoryid labelid",
    "score": "score confidence conf confidencescore probability prob",
    "left": "xmin left x1 xtl minx xleft",
    "top": "ymin top y1 ytl miny ytop",
    "right": "xmax right x2 xbr maxx xright",
    "bottom": "ymax bottom y2 ybr maxy ybottom",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "x": "x",
    "y": "y",
    "width": "width w",
    "height": "height h",
    "image_width": "imagewidth imgwidth imgw",
    "image_height": "imageheight imgheight imgh",
    "crowd": "iscrowd crowd isgroupof",
    "difficult": "difficult isdifficult",
    "bbox": "bbox box",
}
# None: x and y may be a corner or the centre.
_BOXES: dict[tuple[str, ...], Convention | None] = {
    ("left", "top", "right", "bottom"): "xyxy",
    ("x", "y", "right", "bottom"): "xyxy",
    ("left", "top", "width", "height"): "ltwh",
    ("cx", "cy", "width", "height"): "cxcywh",
    ("x", "y", "width", "height"): None,
    ("bbox",): None,
}
_MAKESENSE = {"labelname", "bboxx", "bboxy", "bboxwidth", "bboxheight"}
_MOST_LAYOUTS = 3


def _plain(cell: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", cell.replace("İ", "I").replace("ı", "i").lower())


class Header:
    def __init__(self, cells: Sequence[str]) -> None:
        plain = [_plain(cell) for cell in cells]
        names = [re.sub(r"^b?box(?=.)", "", name) for name in plain]
        if "x0" in names and "x2" not in names:
            names = [{"x0": "x1", "y0": "y1", "x1": "x2", "y1": "y2"}.get(name, name) for name in names]
        self.candidates = {
            role: [i for spelling in spellings.split() for i, name in enumerate(names) if name == spelling]
            for role, spellings in _SPELLINGS.items()
        }
        """The columns that could fill each role, likeliest first."""
        for role in ("width", "height"):
            # Beside box_width, a plain width is the image's.
            self.candidates[role].sort(key=lambda i: plain[i] == names[i])
        roles = next((roles for roles in _BOXES if all(self.candidates[role] for role in roles)), ())
        self.box = [self.candidates[role][0] for role in roles]
        self.convention = "ltwh" if set(plain) >= _MAKESENSE else _BOXES.get(roles)
        for role in ("width", "height"):
            own = [i for i in self.candidates[role] if i not in self.box and plain[i] == names[i]]
            self.candidates[f"image_{role}"] += own
        chosen = [columns[0] for columns in self.candidates.values() if columns]
        self.repeated = [cells[i] for i in chosen if plain.count(plain[i]) > 1]
        self.has_more_corners = "x3" in names
        self.holds_fractions = {"imageid", "labelname"} <= set(plain) or {"filename", "width", "class"} <= set(plain)

    def column(self, role: str) -> int | None:
        return next(iter(self.candidates[role]), None)


def guess_layouts(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Headers that would fit rows without one. Which convention the box has is left open."""
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=False)]
    numeric = [all(NUMBER.fullmatch(cell) for cell in column if cell) for column in columns]
    texts = [index for index, is_number in enumerate(numeric) if not is_number]
    photos = [index for index in texts if all(cell.lower().endswith(SUFFIXES) for cell in columns[index])]
    shares = [
        index
        for index, column in enumerate(columns)
        if numeric[index] and all(re.fullmatch(r"0?[.,]\d+|[01]([.,]0+)?", cell) for cell in column)
        if any(re.search("[.,]", cell) for cell in column)
    ]

    def layouts() -> Iterator[list[str]]:
        windows = [range(start, start + 4) for start in range(len(columns) - 3) if all(numeric[start : start + 4])]
        # A box is in one unit, so four columns that mix scores with pixels come last.
        for box in sorted(windows, key=lambda box: 0 < len(set(box) & set(shares)) < 4):
            spare = [index for index in range(len(columns)) if numeric[index] and index not in box]
            score = next((index for index in spare if index in shares), None)
            for image, label in permutations([*texts, *(index for index in spare if index != score)], 2):
                if (image in photos or not photos) and set(texts[:2]) <= {image, label}:
                    roles = {image: "image", label: "label", score: "score"}
                    roles |= dict(zip(box, ("x", "y", "w", "h"), strict=True))
                    yield [roles.get(index, "-") for index in range(len(columns))]

    return [layout for layout, _ in zip(layouts(), range(_MOST_LAYOUTS), strict=False)] if len(columns) < 30 else []
