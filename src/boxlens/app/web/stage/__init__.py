"""The zoomable photo with boxes on it, which every browser component shares."""

from pathlib import Path

_HERE = Path(__file__).parent
STAGE_FILES = (_HERE / "lines.js", _HERE / "stage.js", _HERE / "stage.css")
EDITING_FILES = (*STAGE_FILES, _HERE / "editing.js")
