"""A teacher and students of a live class who have no browser. The benchmark uses them too."""

import json
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from websockets.sync.client import connect


class Client:
    """One browser's cookies and requests."""

    def __init__(self, address, **headers):
        self.address, self.page, self.cookies = address, None, CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))
        self._opener.addheaders += headers.items()

    def request(self, url, body=None, method=None, **headers):
        """Follows redirects. `url` may be a path. The response has `status`, `url` and `body`."""
        request = Request(url if "://" in url else self.address + url, body, headers, method=method)
        try:
            response = self._opener.open(request, timeout=60)
        except HTTPError as error:
            response = error
        with response:
            response.body = response.read()
        return response

    def start(self, **form):
        """Opens Learn, with a passphrase if one is given, and starts a class. Returns its code."""
        self.request("/learn", urlencode(form).encode() if form else None, Accept="text/html")
        response = self.request("/class/start", b"")
        assert response.status == 200, response.body
        self.page = response.url
        return self.page.split("/")[-2]

    def join(self, code, name="", key=""):
        self.request("/class")
        response = self.request("/class/join", urlencode({"code": code, "name": name, "key": key}).encode())
        self.page = response.url
        return response

    def attempt(self, do, **fields):
        return self.request(self.page + "/act", json.dumps({"do": do, **fields}).encode())

    def act(self, do, **fields):
        """Returns the new view."""
        response = self.attempt(do, **fields)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def view(self):
        with connect(**self.socket) as socket:
            return json.loads(socket.recv(60))

    @property
    def socket(self):
        """The arguments of websockets' `connect`."""
        cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.cookies)
        uri = self.page.replace("http", "ws", 1) + "/live"
        return {"uri": uri, "additional_headers": {"Cookie": cookies}, "proxy": None}


def any_answer(question, rng):
    """A valid answer to the `question` of a view."""
    control = question["prompt"]["input"]
    if control["type"] == "Slide":
        return [round(min(max(rng.gauss(0.5, 0.15), 0), 1), 2)]
    if control["type"] == "Choose":
        return [rng.randrange(len(control["options"])) for _ in control["boxes"]]
    return [
        (share + rng.gauss(0, 0.03)) * side
        for share, side in zip((0.3, 0.2, 0.7, 0.8), question["frame"] * 2, strict=True)
    ]
