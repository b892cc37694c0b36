"""Keeps the query in the browser's URL in step with some state."""

from dataclasses import dataclass, field

import streamlit as st

from boxlens.core.settings import Query


@dataclass
class UrlState:
    written: Query = field(default_factory=dict)
    """The query that was last written."""

    def to_follow(self, present: Query) -> Query:
        """The URL's query if a link or the Back button has changed it, and otherwise an empty one.

        Args:
            present: The query that the state would write now.
        """
        query = _current_query()
        # An action can arrive before the browser has received the query of the last one. Its URL is then out of date.
        acted = self.written and present != self.written
        return {} if acted or query == self.written else query

    def write(self, query: Query) -> None:
        self.written = query
        if _current_query() != query:
            st.query_params.from_dict(query)


def last_values(query: Query) -> dict[str, str]:
    """The last value of each key, for keys that take only one."""
    return {key: value if isinstance(value, str) else value[-1] for key, value in query.items()}


def _current_query() -> Query:
    values = {key: st.query_params.get_all(key) for key in st.query_params}
    return {key: each if len(each) > 1 else each[0] for key, each in values.items() if each}
