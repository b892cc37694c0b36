"""Adding web/shell.js to Streamlit's HTML. A component would start too late, and only while the server answers."""

from html import escape

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from boxlens.app.server.media import under_prefix
from boxlens.app.server.modules import module_url

# With these, the answer could be compressed, partial, or a copy that names the script of an older version.
_UNWANTED = (b"accept-encoding", b"range", b"if-none-match", b"if-modified-since")


def _asks_for_page(scope: Scope) -> bool:
    if scope["type"] != "http" or scope["method"] != "GET":
        return False
    name = scope["path"].removeprefix(under_prefix("")).strip("/")
    return "/" not in name and b"text/html" in dict(scope["headers"]).get(b"accept", b"")


def adding_shell_script(app: ASGIApp) -> ASGIApp:
    """Middleware."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        if not _asks_for_page(scope):
            await app(scope, receive, send)
            return
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await app({**scope, "headers": [each for each in scope["headers"] if each[0] not in _UNWANTED]}, receive, keep)
        start, *parts = messages
        script = f'<script type="module" src="{escape(module_url("web/shell.js"))}"></script><script'
        # Scripts run in this order, and ours must hear of Back before Streamlit's does.
        body = b"".join(part.get("body", b"") for part in parts).replace(b"<script", script.encode(), 1)
        MutableHeaders(scope=start)["content-length"] = str(len(body))
        await send(start)
        await send({"type": "http.response.body", "body": body})

    return respond
