"""Users' text on the page."""

import re

from boxlens.core.wording import legible

# Streamlit finds addresses, emoji codes and arrows after unescaping, but only within one run of text.
_GAPS = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_EMPTY_SPAN = ":gray[]"
"""Ends a run of text. An invisible character would do so too, but be copied along with a flag."""


def literal(text: str) -> str:
    """For anything that renders Markdown, which would also fetch images and turn addresses into links."""
    return _EMPTY_SPAN.join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", part) for part in _GAPS.split(legible(text)))
