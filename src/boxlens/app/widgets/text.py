"""Users' text on the page."""

import re


def literal(text: str) -> str:
    """For anything that renders Markdown, which would also fetch images and turn addresses into links."""
    # Streamlit finds addresses, emoji codes and arrows after unescaping, so a word joiner breaks those up.
    broken = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", "\u2060", text, flags=re.IGNORECASE)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", broken)
