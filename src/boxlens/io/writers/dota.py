"""DOTA's labels: `x1 y1 x2 y2 x3 y3 x4 y4 class difficult`, in a file an image."""

from boxlens.io.parsing.numbers import NUMBER
from boxlens.io.parsing.row_layouts import cells_of
from boxlens.io.writers.in_place import LineEditor
from boxlens.io.writers.label import Label, corners_of
from boxlens.io.writers.labels import Export, Labels
from boxlens.io.writers.text import Words, text_files


def write(labels: Labels) -> Export:
    return text_files(labels, "labelTxt/", _spelled, _words)


def _spelled(name: str) -> str:
    """The devkit takes the ninth word for the class. A number there would make the line one of YOLO's."""
    word = "-".join(name.replace(",", " ").replace(";", " ").split()) or "class"
    return f"class-{word}" if NUMBER.fullmatch(word) else word


def _corners(label: Label) -> list[float]:
    return label.corners or corners_of(label.box)


def _words(label: Label, name: str) -> Words:
    return [*_corners(label), name, int(label.ignored)]


class Editor(LineEditor):
    def _cells(self, row: int) -> tuple[list[str], list[str], list[str]]:
        """The corners, the class, and the flag if there is one."""
        line = self.line(row)
        cells = cells_of(line.strip()) if "," in line or ";" in line else line.split()
        end = len(cells) - bool(len(cells) > 9 and NUMBER.fullmatch(cells[-1]))
        return cells[:8], cells[8:end], cells[end:]

    def _class(self, label: Label) -> str:
        return self.source.class_keys.get(label.name) or _spelled(label.name)

    def rename(self, row: int, label: Label) -> None:
        corners, _, flag = self._cells(row)
        self.put(row, [*corners, self._class(label), *flag])

    def reshape(self, row: int, label: Label) -> None:
        _, name, flag = self._cells(row)
        self.put(row, [*_corners(label), *name, *flag])

    def set_crowd(self, row: int, label: Label) -> None:
        corners, name, flag = self._cells(row)
        self.put(row, [*corners, *name, *(flag if label.difficult else ["1"])])
        self.note_crowd_as_difficult(label)

    def add(self, label: Label) -> None:
        self.append(_words(label, self._class(label)))
        self.note_crowd_as_difficult(label)
