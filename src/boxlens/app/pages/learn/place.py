"""Where one browser is in the lessons, and its mirror in the address."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from boxlens.app.state.url_state import UrlState, last_values
from boxlens.app.state.view import View
from boxlens.core.errors import InputError
from boxlens.features.lessons.course import FIRST, LESSONS, link_of, state_at
from boxlens.features.lessons.exercises import with_number_of
from boxlens.features.lessons.lesson import State
from boxlens.features.lessons.matching import OWN


@dataclass
class Place:
    state: State = field(default_factory=FIRST.start)
    notice: str | None = None
    left: dict[str, State] = field(default_factory=dict)
    """Each lesson as it was left."""
    address: UrlState = field(default_factory=UrlState)

    def take(self, key: str, value: str, view: View) -> None:
        self.notice = None
        if key == "lesson":
            self.left[self.state.lesson.key] = replace(self.state, own=None)
            self.state = with_number_of(self.state, self.left.get(value) or LESSONS[value].start())
            return
        self.join(view)
        try:
            self.state = self.state.after(key, value)
        except KeyError:
            # The control was on a screen that has since been left.
            return
        except ValueError:
            self.notice = "That value cannot be used: a score is from 0 to 1, and a box needs its corners in order."
        if key == "scene" and value == OWN:
            self.state = self.state.with_values(iou=view.settings.iou, conf=view.settings.conf)

    def join(self, view: View) -> None:
        """Gives the lesson the open data, on Inspect's image unless it names one that is there."""
        self.state = replace(self.state, own=view.evaluation)
        if self.state.preset.key == OWN:
            image = view.image
            with suppress(InputError):
                image = view.data.images.find(self.state.values["image"])
            self.state = self.state.with_values(image=view.data.images.name[image])

    def follow_address(self, view: View) -> None:
        if query := self.address.to_follow():
            self.state, self.notice = state_at(last_values(query), view.evaluation)

    def write_address(self) -> None:
        self.address.write({**link_of(self.state)})


def current_place() -> Place:
    if "place" not in st.session_state:
        st.session_state["place"] = Place()
    place: Place = st.session_state["place"]
    return place
