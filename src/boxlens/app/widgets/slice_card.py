"""One slice that stands out: what it is, its figures as bars, a few examples, and a button that applies it."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

import streamlit as st

from boxlens.app.server.media import media_url
from boxlens.app.state.view import View
from boxlens.app.widgets.slicing import apply_slice
from boxlens.app.widgets.text import literal
from boxlens.core.conditions import Conditions
from boxlens.render.charts.figure import GUIDE
from boxlens.render.drawing.marks import STYLES

_STYLE = """<style>
.slice-bars { display: grid; grid-template-columns: auto 1fr 2.6em; gap: 2px 8px; align-items: center; }
.slice-bars > * { font-size: 13px; }
.slice-bars div { height: 10px; border-radius: 3px; background: rgb(128 128 128 / 15%); }
.slice-examples { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 6px; }
.slice-examples img { width: 100%; max-width: 420px; border-radius: 6px; }
</style>"""


def show_slice_card(
    view: View,
    key: str,
    where: Conditions,
    sentence: str,
    bars: Mapping[str, float],
    examples: Sequence[tuple[bytes, str]],
    see_all: Callable[[], None],
) -> None:
    """The first of `bars` is the one that stands out. An example is a JPEG and its description."""
    colours = [STYLES["fp"].colour, *[GUIDE] * (len(bars) - 1)]
    rows = "".join(
        f'<span>{escape(title)}</span><div><div style="width: {value:.1%}; background: {colour}"></div></div>'
        f"<b>{value:.0%}</b>"
        for (title, value), colour in zip(bars.items(), colours, strict=True)
    )
    pictures = "".join(
        f'<img src="{escape(media_url(jpeg, f"{key}-{slot}"))}" alt="{escape(text)}" title="{escape(text)}">'
        for slot, (jpeg, text) in enumerate(examples)
    )
    with st.container(border=True, key=key):
        left, right = st.columns([2, 3], gap="medium", vertical_alignment="center")
        with left, st.container(gap="xsmall"):
            lead, stop, rest = map(literal, sentence.partition(": "))
            fields = view.evaluation.evaluator.fields
            named = [fields[name] for name in dict.fromkeys(each.field for each in where) if name in fields]
            st.markdown(f"**{lead}**{stop}{rest}", help="\n\n".join(literal(each.description) for each in named))
            st.html(f'{_STYLE}<div class="slice-bars">{rows}</div>')
            with st.container(horizontal=True, gap="xsmall"):
                applying = "Every page then counts only this slice, until you remove its chip at the top."
                st.button(
                    "Apply this slice", key=f"{key}-apply", help=applying, on_click=apply_slice, args=(view, where)
                )
                st.button("See its errors", key=f"{key}-errors", on_click=see_all)
        right.html(f'<div class="slice-examples">{pictures}</div>')
