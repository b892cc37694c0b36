"""Where the server listens, and what to tell the person who starts it."""

import errno
import ipaddress
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import ifaddr

from boxlens.app.server.access import OWNER_KEY, PASSPHRASE_VARIABLE, Access
from boxlens.core.errors import InputError

_WILDCARDS = ("0.0.0.0", "::")
_USUAL_PORTS = range(8501, 8601)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def free_port(host: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if wanted or error.errno != errno.EADDRINUSE:
                raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
        else:
            return port
    raise InputError(f"The ports {_USUAL_PORTS[0]} to {_USUAL_PORTS[-1]} are all in use. Name another with --port.")


def _network_addresses() -> list[str]:
    """From the list of adapters, so that nothing is sent. IPv4 only, which is what people can type."""
    found = (ipaddress.ip_address(str(ip.ip)) for adapter in ifaddr.get_adapters() for ip in adapter.ips if ip.is_IPv4)
    return [str(address) for address in found if not address.is_loopback and not address.is_link_local]


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    public_url: str | None = None
    """What visitors type, where a reverse proxy stands in front."""
    base_path: str = ""
    """The path that everything is served under, if there is no `public_url`."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.public_url or "http://localhost")
            is_address = parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.fragment)
        except ValueError:
            is_address = False
        if not is_address:
            raise InputError(f"--public-url {self.public_url}: expected one such as https://school.example/boxlens.")

    @property
    def prefix(self) -> str:
        return (urlsplit(self.public_url).path if self.public_url else self.base_path).strip("/")

    @property
    def is_shared(self) -> bool:
        """Whether other computers are meant to reach the server."""
        return bool(self.public_url) or not is_loopback(self.host)

    @property
    def own_host(self) -> str:
        return "localhost" if self.host in _WILDCARDS else self.host

    @property
    def allowed_hosts(self) -> list[str]:
        names = ["localhost", "127.0.0.1", self.host, urlsplit(self.public_url or "").hostname]
        return [name for name in dict.fromkeys(names) if name] if is_loopback(self.host) else ["*"]

    def _url(self, host: str) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{self.prefix}".rstrip("/")

    @property
    def addresses_for_others(self) -> list[str]:
        if self.public_url or is_loopback(self.host):
            return [self.public_url] if self.public_url else []
        hosts = (_network_addresses() or [socket.gethostname()]) if self.host in _WILDCARDS else [self.host]
        return [self._url(host) for host in hosts]

    def owner_address(self, token: str) -> str:
        return f"{self._url(self.own_host)}/?{OWNER_KEY}={token}"

    def announcement(self, access: Access) -> Iterator[str]:
        yield f"boxlens is at {self.owner_address(access.owner_token)} (Ctrl+C stops it)."
        yield "Keep that address to yourself: it lets a browser open files on this computer."
        if addresses := self.addresses_for_others:
            yield f"The address to give to others: {' or '.join(addresses)}"
        if access.is_made_up:
            yield f"The passphrase to give to others: {access.passphrase}"
            yield f"It is new at each start. To choose your own, set {PASSPHRASE_VARIABLE}."
        if addresses or access.is_made_up:
            who = "Anyone who can reach it" + (" and knows the passphrase" if access.passphrase else "")
            yield f"{who} can see the data that it was started with, download it and review it. Uploads stay private."
        else:
            yield "Only this machine can reach it" + (", with the passphrase." if access.passphrase else ".")
