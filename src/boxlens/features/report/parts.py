"""The report's tables, plots and pictures. Each is bounded in size, so the file is too."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image

from boxlens.render.charts.figure import Figure

MOST_CLASSES = 500
_BYTES_A_PIXEL = 0.3
_QUALITIES = (82, 70, 55, 40, 25, 10)


@dataclass(frozen=True)
class ReportTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class ReportPlot:
    title: str
    figure: Figure


@dataclass(frozen=True)
class ReportPicture:
    image: Image.Image
    title: str
    lines: Sequence[str] = ()
    table: ReportTable | None = None

    @property
    def address(self) -> str:
        """The picture as a JPEG data URL. The quality is lowered until it fits: gravel and foliage compress badly."""
        for quality in _QUALITIES:
            stream = io.BytesIO()
            self.image.save(stream, "JPEG", quality=quality, subsampling=0 if quality > 50 else 2)
            if stream.tell() <= _BYTES_A_PIXEL * self.image.width * self.image.height:
                break
        return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"


def class_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> ReportTable:
    note = f"The first {MOST_CLASSES} of {len(rows):,} classes." if len(rows) > MOST_CLASSES else ""
    return ReportTable(header, rows[:MOST_CLASSES], note)
