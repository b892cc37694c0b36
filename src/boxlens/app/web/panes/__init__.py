"""Two stages side by side with one zoom, above a key, a sentence and lists of boxes."""

from pathlib import Path

from boxlens.app.web.stage import STAGE_FILES

PANE_FILES = (*STAGE_FILES, Path(__file__).with_name("panes.js"), Path(__file__).with_name("panes.css"))
