"""The pictures and other bulky content that one browser's pages are showing."""

import hashlib
import mimetypes
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cachetools import LRUCache

MAX_BYTES = 128 * 1024**2
"""For all of a browser's tabs. Beyond it, the slots that were filled longest ago are emptied."""
# Content of any size must be served, and leave room for the rest of its page.
_LARGEST_SHARE = 4


@dataclass(frozen=True, eq=False)
class Media:
    name: str
    content: bytes
    media_type: str
    make: Callable[[], bytes | None] | None = None
    """Gives the content when a browser asks for it, in place of `content`."""


class MediaStore:
    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        def size(held: tuple[Media, ...]) -> int:
            return min(sum(len(media.content) for media in held), max_bytes // _LARGEST_SHARE)

        self._slots: LRUCache[Hashable, tuple[Media, ...]] = LRUCache(max_bytes, size)
        self._by_name: WeakValueDictionary[str, Media] = WeakValueDictionary()
        self._by_identity: WeakValueDictionary[tuple[int, str], Media] = WeakValueDictionary()
        self._lock = threading.Lock()

    def put(self, slot: Hashable, content: bytes, media_type: str) -> str:
        """Returns the name to `get` it by. A slot also keeps its previous content, which may still be on its way."""
        # Pages hand over the same cached bytes at each rerun, which need not be hashed again.
        if not (media := self._by_identity.get((id(content), media_type))):
            name = hashlib.sha256(content).hexdigest()[:32] + (mimetypes.guess_extension(media_type) or "")
            media = Media(name, content, media_type)
        return self.hold(slot, media)

    def hold(self, slot: Hashable, media: Media) -> str:
        with self._lock:
            media = self._by_name.setdefault(media.name, media)
            self._by_identity[id(media.content), media.media_type] = media
            if (held := self._slots.get(slot, ()))[:1] != (media,):
                self._slots[slot] = (media, *held[:1])
        return media.name

    def get(self, name: str) -> Media | None:
        return self._by_name.get(name)

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()
