"""Reading a report's file."""

import html
import re
import shlex


def command_in(page):
    """The arguments of the command that it says reproduces it."""
    program, *arguments = shlex.split(html.unescape(re.search(r'<pre id="command">(.*?)</pre>', page)[1]))
    assert program == "boxlens"
    return arguments
