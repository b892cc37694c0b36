"""The rows of a Parquet file, and the class names that Hugging Face keeps in its schema."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.file import File, reading
from boxlens.io.limits import MAX_BOXES, MAX_IMAGES, check_count
from boxlens.io.parsing.columns import Header
from boxlens.io.parsing.grid import Grid

_last_group: WeakKeyDictionary[File, tuple[int, Any]] = WeakKeyDictionary()


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    # Imported here, since it would slow the start of every command.
    import pyarrow.parquet

    with reading(file.shown), file.opener() as stream:
        try:
            yield pyarrow.parquet.ParquetFile(stream)
        except pyarrow.ArrowException as error:
            raise InputError(f"{file.shown}: expected a Parquet file ({error}).") from None


def _without_binary_columns(file: File, parquet: Any) -> Any:
    """So that photos inside the file are not read."""
    check_count(file.shown, parquet.metadata.num_rows, MAX_BOXES["pred"] + MAX_IMAGES, "rows")
    columns = [
        column.path
        for column in parquet.schema
        if column.physical_type != "BYTE_ARRAY" or column.logical_type.type == "STRING"
    ]
    return parquet.read(columns, use_threads=False)


def has_a_row_a_box(file: File) -> bool:
    """As opposed to a row an image, whose boxes are in lists."""
    with _opened(file) as parquet:
        names = parquet.schema_arrow.names
        box = [names[column] for column in Header(names).box]
        depths = [each.max_repetition_level for each in parquet.schema if each.path.partition(".")[0] in box]
    return bool(box) and "objects" not in names and max(depths, default=0) <= (len(box) == 1)


def parquet_grid(file: File) -> tuple[list[str], Grid]:
    """The names of the columns, and the cells as a CSV file would hold them."""
    import pyarrow

    def as_text(column: Any) -> Any:
        if pyarrow.types.is_struct(column.type) and column.type.get_field_index("path") >= 0:
            column = column.flatten()[column.type.get_field_index("path")]
        if not pyarrow.types.is_nested(column.type):
            with suppress(pyarrow.ArrowNotImplementedError):
                return column.cast("string")
        return pyarrow.array([None if cell is None else str(cell) for cell in column.to_pylist()], "string")

    with _opened(file) as parquet:
        table = _without_binary_columns(file, parquet)
        columns = [as_text(column.combine_chunks()) for column in table.columns]
    return table.column_names, Grid(columns, np.arange(1, len(table) + 1), f"{file.shown}, row")


def parquet_rows(file: File) -> list[dict[str, Any]]:
    with _opened(file) as parquet:
        rows: list[dict[str, Any]] = _without_binary_columns(file, parquet).to_pylist()
        has_photos = "image.bytes" in {column.path for column in parquet.schema}
    for number, row in enumerate(rows if has_photos else ()):
        if not (row.get("image") or {}).get("path"):
            name = row.get("file_name") or f"{row.get('image_id', f'{Path(file.name).stem}-{number}')}.jpg"
            row["image"] = {"path": str(name)}
    return rows


def photos_inside(files: Iterable[File]) -> list[File]:
    """The photos in those of the files that are Parquet. A damaged one is reported when its boxes are read."""
    photos = []
    for file in files:
        with suppress(InputError):
            photos += _photos(file) if file.suffix == ".parquet" else []
    return photos


def _photos(file: File) -> list[File]:
    """The photos in a Hugging Face data set's `image` column. Each is read only when it is opened."""
    with _opened(file) as parquet:
        if "image.bytes" not in {column.path for column in parquet.schema}:
            return []
        groups = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
        column = [each.path for each in parquet.schema].index("image.bytes")
        stats = [group.column(column).statistics for group in groups]
        # A data set may hold only the paths of its photos.
        is_bare = [bool(each and each.null_count == group.num_rows) for each, group in zip(stats, groups, strict=True)]
        places = [(index, row) for index, group in enumerate(groups) for row in range(group.num_rows)]
    names = (str(row.get("file_name") or row["image"]["path"]) for row in parquet_rows(file))
    return [
        File(name.replace("\\", "/"), f"{file.shown}, {name}", partial(_open_photo, file, group, row))
        for name, (group, row) in zip(names, places, strict=True)
        if not is_bare[group]
    ]


def _open_photo(file: File, group: int, row: int) -> io.BytesIO:
    # Parquet gives a whole group of rows at once, and photos are mostly opened in order.
    last, column = _last_group.get(file, (None, None))
    if column is None or last != group:
        with _opened(file) as parquet:
            column = parquet.read_row_group(group, ["image.bytes"], use_threads=False)["image"]
        _last_group[file] = group, column
    return io.BytesIO((column[row].as_py() or {}).get("bytes") or b"")


def parquet_class_names(file: File, keys: Sequence[str]) -> dict[int, str]:
    """The names of the `ClassLabel` under the first of these keys of the `objects` column. Empty if it has none."""
    with _opened(file) as parquet:
        metadata = (parquet.schema_arrow.metadata or {}).get(b"huggingface", b"")
    with suppress(ValueError, LookupError, TypeError, AttributeError, StopIteration, RecursionError):
        features = _item(json.loads(metadata)["info"]["features"]["objects"])
        return dict(enumerate(_item(next(features[key] for key in keys if key in features))["names"]))
    return {}


def _item(feature: Any) -> Any:
    """What a list holds. Versions of the library write a list in two ways."""
    return feature[0] if isinstance(feature, list) else feature.get("feature", feature)
