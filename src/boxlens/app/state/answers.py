"""Lets a component fetch what it needs by plain requests, which cost far less than running the page again."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import msgspec
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.media import under_prefix
from boxlens.app.server.scheduler import scheduled
from boxlens.app.server.visitors import current_visitor, visitor_by_key
from boxlens.core.errors import InputError
from boxlens.io.parsing.numbers import number_in

Answer = Callable[[Mapping[str, str]], object]
"""Takes a request's query, and gives what is sent as JSON. It must change nothing, and cannot use Streamlit."""


@dataclass(eq=False)
class _Offer:
    answer: Answer
    token: str = field(default_factory=lambda: secrets.token_hex(16))


# Each is held by its browser's state, and goes with it.
_offers: WeakValueDictionary[tuple[str, str, str], _Offer] = WeakValueDictionary()


def answer_url(slot: str, answer: Answer) -> str:
    """An address that answers this browser alone, until the tab fills the `slot` with an answer that is not equal."""
    key, last = current_visitor().key, st.session_state.get(f"answer-{slot}")
    offer = last if last and last.answer == answer else _Offer(answer)
    # The last address serves until the page has the new one.
    st.session_state[f"last-answer-{slot}"] = last
    st.session_state[f"answer-{slot}"] = _offers[key, slot, offer.token] = offer
    return under_prefix(f"/visitor/{key}/answer/{slot}/{offer.token}")


def withdraw_answer(slot: str) -> None:
    """Lets go of the data that it holds."""
    for name in (f"answer-{slot}", f"last-answer-{slot}"):
        st.session_state.pop(name, None)


def dragged_thresholds(query: Mapping[str, str]) -> tuple[float, float] | None:
    """The IoU and the confidence of a request that is made during a drag."""
    if "iou" not in query:
        return None
    return number_in(query["iou"], 1e-300, 1), number_in(query.get("conf", ""), -1e300, 1e300)


def _respond(request: Request) -> Response:
    key, slot, token = (request.path_params[name] for name in ("key", "slot", "token"))
    visitor, offer = visitor_by_key(key), _offers.get((key, slot, token))
    if not (visitor and visitor.owns(request) and offer):
        return PlainTextResponse("This page is no longer open.", 404)
    try:
        with scheduled():
            content = msgspec.json.encode(offer.answer(request.query_params))
    except InputError as error:
        return PlainTextResponse(str(error), 422)
    except ValueError:
        return PlainTextResponse("This request has a value that is out of range.", 400)
    return Response(content, headers={"Cache-Control": "no-store"}, media_type="application/json")


ANSWER_ROUTE = Route("/{prefix:path}visitor/{key}/answer/{slot}/{token}", _respond)
