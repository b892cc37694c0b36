"""How names are ordered and compared."""

import re
import unicodedata


def natural_key(name: str) -> list[tuple[int, str]]:
    """Orders frame2 before frame10."""
    pieces = re.split(r"([0-9]{1,18})", name.casefold())
    return [(int(piece), "") if index % 2 else (-1, piece) for index, piece in enumerate(pieces)]


def folded(name: str) -> str:
    """A class name without case, spaces, hyphens and underscores, for finding variant spellings."""
    return re.sub(
        r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold().replace("\u0307", "").replace("ı", "i")
    )
