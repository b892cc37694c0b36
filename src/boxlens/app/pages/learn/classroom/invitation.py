"""How students get to a class: the address to type, the link and its QR code."""

from dataclasses import dataclass

import segno
from starlette.requests import Request

from boxlens.app.server import launch
from boxlens.app.server.listening import is_loopback
from boxlens.app.server.media import under_prefix
from boxlens.features.classroom.room import Room


@dataclass(frozen=True)
class Invitation:
    typed: str
    link: str
    qr_code: str
    """As a data URL."""
    is_local: bool
    """Whether only this computer can follow it."""


def invitations(request: Request, room: Room) -> list[Invitation]:
    """One for each of the server's addresses, the likeliest first: a computer may be on several networks."""
    listening = launch.current.listening
    sites = [address.rstrip("/") for address in listening.addresses_for_others] if listening else []
    own = f"{request.url.scheme}://{request.url.netloc}{under_prefix('')}"
    if not is_loopback(request.url.hostname) and not (listening and listening.public_url):
        sites.insert(0, own)
    found = []
    for site in dict.fromkeys(sites or [own]):
        link = f"{site}/class/{room.code}?key={room.key}"
        qr_code = segno.make_qr(link).svg_data_uri(border=3, light="#fff", omitsize=True)
        found.append(Invitation(f"{site.removeprefix('http://')}/class", link, qr_code, not sites))
    return found
