"""Keeps the query in the browser's URL in step with some state."""

from collections import deque
from dataclasses import dataclass, field

import streamlit as st

from boxlens.app.state.long_values import packed, unpacked
from boxlens.core.settings import Query

_RETURN_KEY = "_returned"
"""web/history.js adds it, with a new value each time, to an address that Back or Forward leads to."""
_QUERIES_KEPT = 50


@dataclass
class UrlState:
    known: deque[Query] = field(default_factory=lambda: deque(maxlen=_QUERIES_KEPT))
    """The latest queries that were written or returned to."""

    def to_follow(self) -> Query:
        """The URL's query if a link, Back or Forward has changed it, and otherwise an empty one."""
        query = _current_query()
        # An action can arrive before the browser has received the query of the last one. Its URL is then out of date.
        if query in self.known:
            return {}
        if _RETURN_KEY in query:
            self.known.append(query)
        return unpacked({key: value for key, value in query.items() if key != _RETURN_KEY})

    def write(self, query: Query) -> None:
        query = packed(query)
        if is_new := not self.known or self.known[-1] != query:
            self.known.append(query)
        if is_new or _current_query() != query:
            st.query_params.from_dict(query)


def last_values(query: Query) -> dict[str, str]:
    """The last value of each key, for keys that take only one."""
    return {key: value if isinstance(value, str) else value[-1] for key, value in query.items()}


def _current_query() -> Query:
    values = {key: st.query_params.get_all(key) for key in st.query_params}
    return {key: each if len(each) > 1 else each[0] for key, each in values.items() if each}
