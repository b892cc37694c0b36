"""The selectors of web/streamlit-page.js by name, for style sheets."""

import re

from boxlens.app.server.modules import APP_FOLDER

SELECTORS_FILE = APP_FOLDER / "web/streamlit-page.js"
SELECTORS: dict[str, str] = dict(re.findall(r"export const (\w+) =\s+'([^']+)';", SELECTORS_FILE.read_text("utf-8")))
