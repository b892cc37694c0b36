"""The secrets of one running server: the passphrase for visitors, and the token of the person who started it."""

import hmac
import os
import secrets
import unicodedata
from dataclasses import dataclass, field

from boxlens.core.errors import InputError

PASSPHRASE_VARIABLE = "BOXLENS_PASSPHRASE"
OWNER_KEY = "owner"
"""The query key that carries the owner's token."""

# Three words such as "tomik" are 44 bits. They need no shift key, and have no letters that look or sound alike.
_WORDS = 3
_CONSONANTS, _VOWELS = "bdfhkmnprtvw", "aiou"


def _token() -> str:
    return secrets.token_hex(16)


def is_same_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


@dataclass
class Access:
    passphrase: str = ""
    """Empty if none is asked for."""
    is_made_up: bool = False
    is_open_to_all: bool = False
    """Whether --no-passphrase was given."""
    owner_token: str = field(default_factory=_token)
    one_time_token: str | None = field(default_factory=_token)
    """For the browser that boxlens opens, whose command line other accounts can read."""
    passphrase_cookie: str = field(default_factory=_token)

    def is_passphrase(self, typed: str) -> bool:
        return is_same_secret(self._normalised(typed), self._normalised(self.passphrase))

    def _normalised(self, text: str) -> str:
        """Phones add spaces and capitals, and systems differ in how they write an accent."""
        return "".join(text.lower().split()) if self.is_made_up else unicodedata.normalize("NFC", text.strip())

    def redeem(self, token: str) -> bool:
        """Whether `token` proves that a browser is the owner's. Uses up the one-time token."""
        if self.one_time_token and is_same_secret(token, self.one_time_token):
            self.one_time_token = None
            return True
        return is_same_secret(token, self.owner_token)


def choose_access(is_shared: bool, no_passphrase: bool = False) -> Access:
    """`is_shared` says whether other computers can reach the server. An empty variable counts as not set."""
    chosen = os.environ.get(PASSPHRASE_VARIABLE, "").strip()
    if chosen and no_passphrase:
        raise InputError(f"--no-passphrase was given, but {PASSPHRASE_VARIABLE} is set. Remove one of them.")
    if chosen or no_passphrase or not is_shared:
        return Access(chosen, is_open_to_all=no_passphrase)
    letters = (_CONSONANTS, _VOWELS, _CONSONANTS, _VOWELS, _CONSONANTS)
    return Access(" ".join("".join(map(secrets.choice, letters)) for _ in range(_WORDS)), is_made_up=True)
