"""Whether a file is XML, JSON, a table or lines of words."""

import re
from typing import Literal

from boxlens.io.parsing.delimited import find_header
from boxlens.io.parsing.document import RECORD_SUFFIXES, Document
from boxlens.io.parsing.numbers import trailing_numbers
from boxlens.io.parsing.parquet import has_a_row_a_box
from boxlens.io.parsing.row_layouts import has_known_layout

Syntax = Literal["xml", "json", "table", "lines"]


def syntax_of(document: Document, as_table: bool = False) -> Syntax:
    suffix = document.file.suffix
    if suffix == ".parquet" and (as_table or has_a_row_a_box(document.file)):
        return "table"
    # Other Parquet holds the same records as JSON Lines.
    if suffix in RECORD_SUFFIXES:
        return "json"
    if suffix == ".xml" or document.starts_with(rb"<(\?xml|annotations?[\s>])"):
        return "xml"
    if suffix == ".json" or document.starts_with(rb'\{\s*"|\[\s*[{\]]'):
        return "json"
    is_table = suffix in (".csv", ".tsv") or _is_table(document)
    return "table" if is_table and (as_table or not has_known_layout(document)) else "lines"


def _is_table(document: Document) -> bool:
    head = [line for line in document.text[:2000].splitlines() if line.strip()][:5]
    if all(trailing_numbers(line.split()) >= 4 for line in head):
        return False
    is_delimited = len(head[0].split()) < 5 and len(re.findall("[,;|]", head[0])) > 3
    return is_delimited or find_header(document) is not None
