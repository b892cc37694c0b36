"""What the columns of a table mean: from its header, or as candidates where it has none."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, permutations

from boxlens.core.geometry import Convention
from boxlens.io.parsing.numbers import NUMBER
from boxlens.io.photos import SUFFIXES

# How headers spell each kind of column, most specific first, in lower case and without punctuation.
_SPELLINGS = {
    "image": "filename imagename imagepath imagefile imgname imgpath filepath image img file path photo picture",
    "image_id": "imageid imgid",
    "frame": "frame frameid frameindex frameidx framenumber framenum frameno",
    "video": "video videoname videoid videopath videofile clip clipname clipid sequence sequencename sequenceid seq",
    "patient": "patientid",
    "track": "trackid trackerid track",
    "label": "labelname classname categoryname label class category name cls classid categoryid labelid annotationtag",
    "score": "score confidence conf confidencescore probability prob",
    "left": "xmin left x1 xtl minx xleft roix1 upperleftcornerx",
    "top": "ymin top y1 ytl miny ytop roiy1 upperleftcornery",
    "right": "xmax right x2 xbr maxx xright roix2 lowerrightcornerx",
    "bottom": "ymax bottom y2 ybr maxy ybottom roiy2 lowerrightcornery",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "x": "x",
    "y": "y",
    "width": "w width",
    "height": "h height",
    "image_width": "imagewidth imgwidth imgw",
    "image_height": "imageheight imgheight imgh",
    "crowd": "iscrowd crowd isgroupof",
    "difficult": "difficult isdifficult",
    "ignore": "ignore ignored isignored",
    "bbox": "bbox box",
}
# The sets of columns that make a box, with their convention. None: x and y may be a corner or the centre.
_BOXES: dict[tuple[str, ...], Convention | None] = {
    ("left", "top", "right", "bottom"): "xyxy",
    ("x", "y", "right", "bottom"): "xyxy",
    ("left", "top", "width", "height"): "ltwh",
    ("cx", "cy", "width", "height"): "cxcywh",
    ("x", "y", "width", "height"): None,
    ("bbox",): None,
}
_OPTIONAL = ("video", "patient", "track")
_MAKESENSE = {"labelname", "bboxx", "bboxy", "bboxwidth", "bboxheight"}
_MOST_LAYOUTS = 3
_MOST_COLUMNS = 30
_LONGEST_NAME = 200


def _plain(cell: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", cell[:_LONGEST_NAME].replace("İ", "I").replace("ı", "i").lower())


class Header:
    """What the columns of a table mean, going by its header row."""

    def __init__(self, cells: Sequence[str]) -> None:
        plain = [_plain(cell) for cell in cells]
        names = [re.sub(r"^b?box(?=.)", "", name) for name in plain]
        if "x0" in names and "x2" not in names:
            names = [{"x0": "x1", "y0": "y1", "x1": "x2", "y1": "y2"}.get(name, name) for name in names]
        self.candidates = {
            meaning: [i for spelling in spellings.split() for i, name in enumerate(names) if name == spelling]
            for meaning, spellings in _SPELLINGS.items()
        }
        """For each key of `_SPELLINGS`, the columns that could have that meaning, likeliest first."""
        for meaning in ("width", "height"):
            # Beside box_width or w, a plain width is the image's.
            self.candidates[meaning].sort(key=lambda i: plain[i] == names[i])
        box_meanings = next(
            (box_meanings for box_meanings in _BOXES if all(self.candidates[meaning] for meaning in box_meanings)), ()
        )
        self.box = [self.candidates[meaning][0] for meaning in box_meanings]
        self.convention = "ltwh" if set(plain) >= _MAKESENSE else _BOXES.get(box_meanings)
        for meaning in ("width", "height"):
            unused = [i for i in self.candidates[meaning] if i not in self.box and plain[i] == names[i]]
            self.candidates[f"image_{meaning}"] += unused
        chosen = [columns[0] for meaning, columns in self.candidates.items() if columns and meaning not in _OPTIONAL]
        self.repeated = [cells[i] for i in chosen if plain.count(plain[i]) > 1]
        self.names = names
        """In lower case and without punctuation."""
        self.has_more_corners = "x3" in names
        self.holds_fractions = {"imageid", "labelname"} <= set(plain) or {"filename", "width", "class"} <= set(plain)

    def column(self, meaning: str) -> int | None:
        """The likeliest column for a meaning such as "score", or None."""
        return next(iter(self.candidates[meaning]), None)


def are_numbers(cells: Sequence[str]) -> bool:
    return all(NUMBER.fullmatch(text) for cell in set(cells) if (text := cell.strip()))


def are_photo_names(cells: Sequence[str]) -> bool:
    return bool(cells) and all(cell.strip().lower().endswith(SUFFIXES) for cell in cells)


def _are_fractions(cells: Sequence[str]) -> bool:
    in_range = all(re.fullmatch(r"0?[.,]\d+|[01]([.,]0+)?", cell) for cell in cells)
    return in_range and any(re.search("[.,]", cell) for cell in cells)


def _are_whole(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"\d+([.,]0+)?", cell) for cell in cells)


def guess_layouts(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A few headers that would fit a table that has none. The box convention is left open.

    Returns:
        For each candidate, one entry a column: "image", "label" (the class), "score", "x", "y", "w", "h", or "-"
        for a column to skip.
    """
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=False)]
    if len(columns) >= _MOST_COLUMNS:
        return []
    numeric, photos, fractional, whole = (
        [index for index, cells in enumerate(columns) if test(cells)]
        for test in (are_numbers, are_photo_names, _are_fractions, _are_whole)
    )
    texts = [index for index in range(len(columns)) if index not in numeric]

    def layouts(boxes: list[range]) -> Iterator[list[str]]:
        for box in boxes:
            score = next((index for index in fractional if index not in box), None)
            ids = [index for index in whole if index not in box and index != score]
            for image, class_column in permutations([*texts, *ids], 2):
                if (image in photos or not photos) and set(texts[:2]) <= {image, class_column}:
                    meanings = {image: "image", class_column: "label", score: "score"}
                    meanings |= dict(zip(box, "xywh", strict=True))
                    yield [meanings.get(index, "-") for index in range(len(columns))]

    boxes = [box for start in numeric if set(box := range(start, start + 4)) <= set(numeric)]
    # A box is in one unit, so four columns that mix a score with pixels are a last resort.
    in_one_unit = [box for box in boxes if len(set(box) & set(fractional)) in (0, 4)]
    return list(islice(layouts(in_one_unit), _MOST_LAYOUTS)) or list(islice(layouts(boxes), _MOST_LAYOUTS))
