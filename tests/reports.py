"""Reading a report's file."""

import html
import re
import shlex
from pathlib import Path


def command_in(page):
    """The arguments of the command that it says reproduces it."""
    program, *arguments = shlex.split(html.unescape(re.search(r'<pre id="command">(.*?)</pre>', page)[1]))
    assert program == "boxlens"
    return arguments


def stated_folder(page, *inputs):
    """A folder that holds what the report says it must: the nearest one above any of `inputs`."""
    entries = html.unescape(re.search(r"a folder that holds (.*?)\.</p>", page)[1]).split(", ")
    folders = (folder for path in inputs for folder in Path(str(path)).absolute().parents)
    return next(folder for folder in folders if all((folder / entry).exists() for entry in entries))
