"""Rules for the source of what runs in the browser."""

import json
import re

from boxlens.app.server.modules import APP_FOLDER
from boxlens.app.widgets.streamlit_page import SELECTORS, SELECTORS_FILE
from tests.support import ROOT

# Streamlit documents only the classes that begin with st-key-, and the theme's --st- properties.
STREAMLITS_OWN = (
    r"data-test|dataset\.(test|stale|baseweb)|data-(stale|baseweb)|\bst[A-Z]\w+|(?<![\w-])st-(?!key-)\w"
    r"|(element|block)-container"
)


def lines_matching(pattern, files):
    assert files
    return [
        f"{file.name}:{number}: {line.strip()}"
        for file in files
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1)
        if re.search(pattern, line)
    ]


def test_no_module_puts_anything_on_the_global_object():
    names = r"\b(window|globalThis|self)\b"
    writes = rf"{names}(\.\w+|\[.*?\]) (\?\?|\|\|)?= |Object\.(assign|definePropert\w+)\({names}"
    assert lines_matching(writes, list(APP_FOLDER.rglob("*.js"))) == []


def test_only_one_file_knows_streamlits_page_structure():
    files = [ROOT / "app.py", *(ROOT / "pages").glob("*.py"), *APP_FOLDER.parent.rglob("*")]
    others = [file for file in files if file.suffix in (".py", ".js", ".css", ".html") and file != SELECTORS_FILE]
    assert lines_matching(STREAMLITS_OWN, others) == []
    assert all(re.search(STREAMLITS_OWN, selector) for selector in SELECTORS.values())


def test_biome_and_tsc_leave_out_the_same_scripts():
    includes = json.loads((ROOT / "biome.json").read_text("utf-8"))["files"]["includes"]
    unchecked = json.loads(re.sub(r"(?m)^//.*", "", (ROOT / "tsconfig.unchecked.json").read_text("utf-8")))["files"]
    assert [pattern.removeprefix("!") for pattern in includes if pattern.startswith("!")] == unchecked
