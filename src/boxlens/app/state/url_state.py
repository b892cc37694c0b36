"""The query in the browser's address, as a mirror of some state."""

from dataclasses import dataclass, field

import streamlit as st


@dataclass
class UrlState:
    written: dict[str, str] = field(default_factory=dict)

    def to_follow(self, present: dict[str, str]) -> dict[str, str]:
        """The query, if a link or the Back button has changed it. `present` is what the state would write now."""
        query = st.query_params.to_dict()
        # An action can arrive before the browser has heard of the last one, and then its query is out of date.
        acted = self.written and present != self.written
        return {} if acted or query == self.written else query

    def write(self, query: dict[str, str]) -> None:
        self.written = query
        if st.query_params.to_dict() != query:
            st.query_params.from_dict(query)
