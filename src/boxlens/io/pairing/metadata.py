"""A table of further fields for the images: a column that names the image, and any others."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.images import Images
from boxlens.core.notices import Notice
from boxlens.core.table import object_column
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.pairing.image_names import pair_by_name
from boxlens.io.parsing.columns import Header, are_numbers
from boxlens.io.parsing.delimited import body_of, first_row_as_head
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.fields import field_column
from boxlens.io.parsing.frames import images_in_videos
from boxlens.io.raw_annotations import ImageRef, clean_name, indexed

_CAPITAL_INSIDE = re.compile(r"[a-z0-9][A-Z]")


class _Table:
    def __init__(self, file: File) -> None:
        document = Document(file)
        self.shown, head = file.shown, first_row_as_head(document)
        self.names, self.header = [clean_name(name) for name in head.names], Header(head.names)
        if not any(self.names[1:]) or not head.sample:
            raise InputError(f"{self.shown}: expected a header such as image,light and then a row for each image.")
        if repeated := [name for name in self.names if name and self.names.count(name) > 1]:
            raise InputError(f"{self.shown}: two columns are called {quoted(repeated[0])}.")
        grid = body_of(document, head, head.names, fewest=1)
        self.lines, self.columns = grid.lines, [list(grid.texts(column)) for column in range(len(self.names))]

    def naming_columns(self) -> Iterator[list[int]]:
        """Those that may name the images, in batches from the likeliest. Numbers fit numbered images by accident."""
        candidates = self.header.candidates
        yield [*candidates["image"], *candidates["image_id"]]
        yield [index for index, cells in enumerate(self.columns) if not are_numbers(cells)]
        yield [*candidates["frame"], *(i for i, name in enumerate(self.header.names) if name in ("id", "name"))]

    def cells(self, meaning: str) -> Sequence[str]:
        column = self.header.column(meaning)
        return [""] * len(self.lines) if column is None else self.columns[column]


class _Join:
    """One way to pair the rows with the images. Rows that name the same thing are one key."""

    def __init__(self, table: _Table, column: int, images: Images) -> None:
        self.column, name = column, table.names[column]
        if column == table.header.column("video") and any(images.sequence):
            self.keys, self.key_of_row = indexed(map(clean_name, table.columns[column]))
            sequences, of_image = indexed(each or "" for each in images.sequence)
            self.key_of_image = _keys_of([*map(ImageRef, self.keys)], [*map(ImageRef, sequences)])[of_image]
            return
        refs, self.key_of_row = images_in_videos(
            table.columns[column], table.cells("video"), table.cells("frame"), False
        )
        self.keys = [ref.name for ref in refs]
        targets = [
            ImageRef(name, alias=photo and photo.name, sequence=sequence)
            for name, photo, sequence in zip(images.name, images.photo, images.sequence, strict=True)
        ]
        ways = [_keys_of(refs, targets)]
        # An id is no file's name, and must fit as it is.
        is_id = column in table.header.candidates["image_id"] or table.header.names[column] == "id"
        position = {key: index for index, key in enumerate(self.keys)}
        for ids in (images.fields.get(name), images.id if is_id else None):
            if ids is not None and len(set(map(str, ids))) == len(ids):
                ways.insert(0, np.array([position.get(str(each), -1) for each in ids], np.intp))
        self.key_of_image = max(ways, key=lambda way: int((way >= 0).sum()))

    @property
    def paired(self) -> int:
        return int((self.key_of_image >= 0).sum())


def _keys_of(refs: Sequence[ImageRef], targets: Sequence[ImageRef]) -> Ints:
    """For each target, the position of its partner, or -1."""
    found, partner = np.full(len(targets), -1), pair_by_name(refs, targets).partner
    found[list(partner.values())] = list(partner)
    return found


def _best_join(table: _Table, images: Images) -> _Join:
    for columns in table.naming_columns():
        joins = [_Join(table, column, images) for column in columns]
        if joins and (best := max(joins, key=lambda join: join.paired)).paired:
            return best
    first = listed(map(quoted, (cells[0] for cells in table.columns)))
    raise InputError(
        f"{table.shown}: no column names the images, which are called {listed(images.name)}. "
        f"Its first row has {first}. Expected a header with a column called image."
    )


def with_metadata(data: Dataset, file: File) -> Dataset:
    """The data with each other column as a field of its images. Warnings count what could not be paired."""
    table = _Table(file)
    join = _best_join(table, data.images)
    heading, unpaired = table.names[join.column], data.images.name[join.key_of_image < 0]
    if (_keys_of([ImageRef(heading)], [*map(ImageRef, unpaired)]) >= 0).any():
        raise InputError(
            f"{table.shown}: expected a header such as image,light, but its first row is about {quoted(heading)}."
        )
    first_row = np.unique(join.key_of_row, return_index=True)[1]
    row_of_image = np.append(first_row, -1)[join.key_of_image]
    is_used = np.isin(join.key_of_row, join.key_of_image)
    fields, notices = {}, []
    for index, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if name and index != join.column:
            if usual := _usual_spellings(cells):
                cells = [usual.get(cell.strip(), cell) for cell in cells]
                pairs = listed(f"{quoted(other)} as {quoted(spelling)}" for other, spelling in usual.items())
                notices.append(Notice(f"{table.shown} spells values of {name} in several ways. Counted {pairs}."))
            written = object_column([cell.strip() for cell in cells])
            if len(differing := np.flatnonzero(is_used & (written != written[first_row[join.key_of_row]]))):
                row, key = differing[0], join.key_of_row[differing[0]]
                raise InputError(
                    f"{table.shown}, lines {table.lines[first_row[key]]} and {table.lines[row]}: "
                    f"{quoted(join.keys[key])} has two values of {name}. Expected one row for each image."
                )
            fields[name] = field_column([*cells, ""])[row_of_image]
    metadata = np.column_stack([column.astype(object) for column in fields.values()])
    images = replace(data.images, metadata=metadata, metadata_names=tuple(fields))
    return replace(data, images=images, notices=(*data.notices, *notices, *_notices(table, join, images)))


def _usual_spellings(cells: Sequence[str]) -> dict[str, str]:
    """For each word that is a commoner one but for capitals, width or a full stop: that commoner one."""
    words = [text for text, _ in Counter(map(str.strip, cells)).most_common() if any(map(str.isalpha, text))]
    # Capitals tell ids such as aB3x apart. Among typed words, few look like that.
    if 3 * sum(bool(_CAPITAL_INSIDE.search(text)) for text in words) > len(words):
        return {}
    by_letters: dict[str, str] = {}
    usual = {
        text: by_letters.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text) for text in words
    }
    return {text: spelling for text, spelling in usual.items() if text != spelling}


def _notices(table: _Table, join: _Join, images: Images) -> Iterator[Notice]:
    if len(unused := np.flatnonzero(~np.isin(join.key_of_row, join.key_of_image))):
        names = listed(quoted(join.keys[key]) for key in dict.fromkeys(join.key_of_row[unused].tolist()))
        yield Notice(f"{table.shown} has {number_of(len(unused), 'row that fits', 'rows that fit')} no image: {names}.")
    if len(without := images.name[join.key_of_image < 0]):
        yield Notice(
            f"{table.shown} has no row for {number_of(len(without), 'image')} ({listed(without)}), "
            "where its fields count as missing."
        )
