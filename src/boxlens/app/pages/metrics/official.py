"""The figures that a protocol's own tool prints."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.core.wording import ratio_text
from boxlens.engine.metrics.official import official_figures


def show_official(view: View) -> None:
    if not (official := official_figures(view.evaluation)):
        return
    st.markdown(f"**{official.tool.heading}**", help=f"{official.tool.about} They do not follow the sliders.")
    cells = [f"{title} **{ratio_text(official.values[key])}**" for key, title in official.titles.items()]
    for column, texts in zip(st.columns(3), (cells[0::3], cells[1::3], cells[2::3]), strict=True):
        column.markdown("  \n".join(texts))
    for note in official.notes:
        st.caption(note)
