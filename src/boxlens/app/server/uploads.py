"""The routes that take uploads, and the drop zones that hold them in memory.

A browser sends each file with PUT, as part of an entry: one loose file, or one folder. POST then says which entries
are complete, and only those reach the page.
"""

import gc
import io
import secrets
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import IO, Any
from weakref import WeakSet, WeakValueDictionary, finalize

import psutil
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.media import under_prefix
from boxlens.app.server.visitors import Visitor
from boxlens.core.file import MAX_FILE_BYTES, File
from boxlens.io.files import MAX_FILES

MAX_TOTAL_BYTES: int = psutil.virtual_memory().total // 2
"""For the uploads of all visitors together."""
# What the server spends on a file besides its content, so that empty files are bounded too.
_OVERHEAD_BYTES = 2048
_LONGEST_NAME = 1024


class UploadRefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Upload:
    """One file's bytes. They count against the limit from before they arrive until they are closed or collected."""

    def __init__(self, name: str, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise UploadRefusedError(413, f"Larger than the limit of {MAX_FILE_BYTES >> 30} GB a file.")
        if not _memory.reserve(size + _OVERHEAD_BYTES):
            limit = f"{MAX_TOTAL_BYTES / 1024**3:.1f} GB"
            raise UploadRefusedError(507, f"No room on the server, which holds {limit} of uploads for all visitors.")
        self.name, self.size = name, size
        self._release = finalize(self, _memory.release, size + _OVERHEAD_BYTES)
        self._content: bytes | None = None
        self._streams: WeakSet[io.BytesIO] = WeakSet()

    async def receive(self, request: Request) -> None:
        with io.BytesIO() as buffer:
            async for chunk in request.stream():
                buffer.write(chunk)
            self._content = buffer.getvalue()

    def open(self) -> IO[bytes]:
        if self._content is None:
            raise OSError("it is no longer on the server; upload it again")
        self._streams.add(stream := io.BytesIO(self._content))
        return stream

    def close(self) -> None:
        """Frees the bytes, whoever still refers to the file. An open zip holds them through its stream."""
        self._content = None
        for stream in list(self._streams):
            stream.close()
        self._release()


class _Memory:
    def __init__(self) -> None:
        self.used = 0
        # A collection may release an upload while this thread holds the lock.
        self._lock = threading.RLock()

    def reserve(self, size: int) -> bool:
        if size <= MAX_TOTAL_BYTES < self.used + size:
            # Data that has been replaced may still hold its files, in reference cycles.
            gc.collect()
        with self._lock:
            if fits := self.used + size <= MAX_TOTAL_BYTES:
                self.used += size
        return fits

    def release(self, size: int) -> None:
        with self._lock:
            self.used -= size


@dataclass(eq=False)
class DropZone:
    """What one drop zone in one tab has been given. The tab's state holds it, and it goes with that."""

    visitor: Visitor
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    version: int = 0
    """Rises with each change, so that the browser can tell an old listing from a new one."""
    entries: dict[str, list[Upload]] = field(default_factory=dict)
    """The complete ones, by the browser's id. Replaced and never changed, since a script may be reading it."""
    arriving: dict[str, list[Upload]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _zones[self.token] = self

    @property
    def url(self) -> str:
        return under_prefix(f"/uploads/{self.token}")

    def listing(self) -> dict[str, Any]:
        rows = [
            {
                "id": entry,
                "name": uploads[0].name.partition("/")[0],
                "isFolder": "/" in uploads[0].name,
                "files": len(uploads),
                "bytes": sum(upload.size for upload in uploads),
            }
            for entry, uploads in self.entries.items()
        ]
        return {"version": self.version, "entries": rows}

    def files(self) -> dict[str, list[File]]:
        """By entry. Files arrive side by side, so those of a folder are put in name order."""
        return {
            entry: [File(each.name, each.name, each.open) for each in sorted(uploads, key=lambda each: each.name)]
            for entry, uploads in self.entries.items()
        }


_memory = _Memory()
_zones: WeakValueDictionary[str, DropZone] = WeakValueDictionary()


async def _take_file(request: Request, zone: DropZone) -> Response:
    name, size = request.query_params.get("name", "").replace("\\", "/"), request.headers.get("content-length", "")
    if not 0 < len(name) <= _LONGEST_NAME or {"", ".", ".."} & set(name.split("/")):
        raise UploadRefusedError(400, "The file's name cannot be used.")
    if not size.isdecimal() or "transfer-encoding" in request.headers:
        raise UploadRefusedError(411, "The upload must state its length.")
    # If the entry is removed meanwhile, this list goes with it.
    uploads = zone.arriving.setdefault(request.path_params["entry"], [])
    if len(uploads) >= MAX_FILES:
        raise UploadRefusedError(413, f"More than the limit of {MAX_FILES:,} files.")
    upload = Upload(name, int(size))
    try:
        await upload.receive(request)
    except ClientDisconnect:
        upload.close()
        raise UploadRefusedError(400, "The upload was stopped.") from None
    zone.visitor.close_when_gone(upload)
    uploads.append(upload)
    return Response(status_code=204)


async def _change_entries(request: Request, zone: DropZone) -> Response:
    """The body has a line for each entry: "+id" if it is complete, or "-id" to remove it."""
    entries = dict(zone.entries)
    for line in (await _short_body(request)).split():
        arrived = zone.arriving.pop(line[1:], None)
        if line[0] != "+":
            entries.pop(line[1:], None)
        elif arrived:
            entries[line[1:]] = arrived
    zone.entries, zone.version = entries, zone.version + 1
    return JSONResponse(zone.listing())


async def _short_body(request: Request) -> str:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > 16 * MAX_FILES:
            raise UploadRefusedError(413, f"More than the limit of {MAX_FILES:,} files.")
    return body.decode(errors="replace")


def _route(path: str, method: str, answer: Callable[[Request, DropZone], Awaitable[Response]]) -> Route:
    async def endpoint(request: Request) -> Response:
        zone = _zones.get(request.path_params["token"])
        try:
            if not zone or zone.visitor.has_gone or not zone.visitor.owns(request):
                raise UploadRefusedError(404, "This page is out of date. Reload it, and try again.")
            return await answer(request, zone)
        except UploadRefusedError as refusal:
            return PlainTextResponse(str(refusal), refusal.status)

    return Route("/{prefix:path}uploads/" + path, endpoint, methods=[method])


UPLOAD_ROUTES = [_route("{token}/{entry}", "PUT", _take_file), _route("{token}", "POST", _change_entries)]
