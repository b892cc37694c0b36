"""Rules for the source of what runs in the browser."""

import re

from boxlens.app.server.modules import APP_FOLDER


def lines_matching(pattern, files):
    assert files
    return [
        f"{file.name}:{number}: {line.strip()}"
        for file in files
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1)
        if re.search(pattern, line)
    ]


def test_modules_share_nothing_through_the_global_object():
    assert lines_matching(r"\b(window|globalThis|self)(\.\w|\[)", list(APP_FOLDER.rglob("*.js"))) == []
