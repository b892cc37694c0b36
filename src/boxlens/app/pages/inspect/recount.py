"""The thumbnails after a released slider, without the rerun that keeps a browser busy for several frames."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

import msgspec
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.pages.inspect.strip import drawings
from boxlens.app.server.media import under_prefix
from boxlens.app.server.scheduler import scheduled
from boxlens.app.state.view import View
from boxlens.io.parsing.numbers import number_in


@dataclass
class _Offer:
    view: View
    order: Sequence[int]
    token: str = field(default_factory=lambda: secrets.token_hex(16))


# Each is held by its browser's state, and goes with it.
_offers: WeakValueDictionary[str, _Offer] = WeakValueDictionary()


def recount_url(view: View, order: Sequence[int]) -> str:
    """Only this browser is told the address, and asking there changes nothing."""
    offer: _Offer = st.session_state.setdefault("recount", _Offer(view, order))
    offer.view, offer.order, _offers[offer.token] = view, order, offer
    return under_prefix(f"/recount/{offer.token}")


def _recount(request: Request) -> Response:
    if not (offer := _offers.get(request.path_params["token"])):
        return PlainTextResponse("This page is no longer open.", 404)
    view, order, query = replace(offer.view), offer.order, request.query_params
    try:
        view.set_iou(number_in(query.get("iou", ""), 1e-300, 1))
        view.set_conf(number_in(query.get("conf", ""), -1e9, 1e9))
        position = int(number_in(query.get("position", ""), 0, len(order) - 1))
    except ValueError:
        return PlainTextResponse("Give an iou, a conf and a position.", 400)
    with scheduled():
        boxes = [(each["name"], each["boxes"]) for each in drawings(view, order, position)]
    return Response(msgspec.json.encode(boxes), headers={"Cache-Control": "no-store"}, media_type="application/json")


RECOUNT = Route("/{prefix:path}recount/{token}", _recount)
