"""A TCP proxy on loopback, to cut a browser's connection to a server and to restart the server behind it."""

import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Proxy:
    """Open `address` in the browser. For a restart, end the server, start another and call `point_at` with it."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._port, self._sockets, self._is_cut = None, [], False
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _close(self._listener, *self._sockets)

    def point_at(self, address):
        """With None, there is no server behind it."""
        self._port = address and urlsplit(address).port
        return self

    @contextmanager
    def cut(self):
        """Ends every connection, and refuses new ones meanwhile."""
        self._is_cut = True
        _close(*self._sockets)
        try:
            yield
        finally:
            self._is_cut = False

    @contextmanager
    def stalled(self):
        """Passes nothing on meanwhile, and tells neither end, like a network that has gone."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, client):
        server = socket.socket()
        self._sockets += [client, server]
        if self._is_cut or self._port is None or server.connect_ex(("127.0.0.1", self._port)):
            _close(client, server)
            return
        for ends in ((client, server), (server, client)):
            threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                target.sendall(data)
        _close(source, target)


def _close(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
