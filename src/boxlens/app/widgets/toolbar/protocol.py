"""The controls for the protocol, its matching rule and its cap."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.core.protocols import RULES, named, protocols_for

_WIDTH = 480


def protocol_title(view: View) -> str:
    protocol = view.settings.effective_protocol
    return protocol.title if protocol.is_named else "Custom rule"


def show_protocol_controls(view: View) -> None:
    preset, protocol = named(view.settings.protocol or view.loaded.default_protocol), view.settings.effective_protocol
    st.selectbox(
        "Protocol",
        list(dict.fromkeys(each.name for each in (*protocols_for(view.loaded.has_class_lists), preset))),
        format_func=lambda name: named(name).title,
        help="Whose way of matching and averaging to follow. VOC counts one more pixel on each side.",
        **bound("protocol", preset.name, view.set_protocol),
    )
    st.selectbox(
        "Matching rule",
        list(RULES),
        format_func=lambda name: f"{name}: {RULES[name].summary}",
        help="Under another rule than the protocol's own, the numbers are no longer official.",
        width=_WIDTH,
        **bound("rule", protocol.rule.name, lambda rule: view.set_protocol(preset.name, rule)),
    )
    if cap := protocol.cap:
        most = cap.most if view.settings.max_dets is None else view.settings.max_dets
        st.number_input(
            f"Most predictions an image{' and class' * cap.by_class}",
            min_value=0,
            max_value=10**9,
            step=100,
            help="The protocol's official figures see only the most confident ones. 0 lets them see all, as every "
            "other figure does.",
            **bound("max-dets", most, lambda new: view.change(max_dets=None if new == cap.most else int(new))),
        )
