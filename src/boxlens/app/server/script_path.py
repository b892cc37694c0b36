"""Streamlit tells every browser where its script lies, and that path usually holds the user's name."""

from pathlib import Path

from starlette.types import ASGIApp, Message, Receive, Scope, Send


def hiding_script_path(app: ASGIApp, script: Path) -> ASGIApp:
    """Middleware that blanks the path in WebSocket messages. Its length stays, since the messages state it."""
    path = bytes(script.resolve())
    blank = script.name.encode().rjust(len(path), b"_")

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_blanked(message: Message) -> None:
            content = message.get("bytes")
            await send({**message, "bytes": content.replace(path, blank)} if content else message)

        await app(scope, receive, send_blanked if scope["type"] == "websocket" else send)

    return respond
