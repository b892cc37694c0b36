"""The query in the browser's address, as a mirror of some state."""

from dataclasses import dataclass, field

import streamlit as st

from boxlens.core.settings import Query


@dataclass
class UrlState:
    written: Query = field(default_factory=dict)

    def to_follow(self, present: Query) -> Query:
        """The query, if a link or the Back button has changed it. `present` is what the state would write now."""
        query = _current_query()
        # An action can arrive before the browser has heard of the last one, and then its query is out of date.
        acted = self.written and present != self.written
        return {} if acted or query == self.written else query

    def write(self, query: Query) -> None:
        self.written = query
        if _current_query() != query:
            st.query_params.from_dict(query)


def last_values(query: Query) -> dict[str, str]:
    """For keys that take one value."""
    return {key: value if isinstance(value, str) else value[-1] for key, value in query.items()}


def _current_query() -> Query:
    values = {key: st.query_params.get_all(key) for key in st.query_params}
    return {key: each if len(each) > 1 else each[0] for key, each in values.items() if each}
