import streamlit as st

from boxlens.app.pages.data.sources import show_sources
from boxlens.app.pages.data.summary import show_summary
from boxlens.app.state.view import current_view
from boxlens.app.widgets.model_job import show_own_progress
from boxlens.app.widgets.open_data import open_requested

outcome = st.container()
left, right = st.columns(2, gap="medium")
with left:
    st.subheader("Open your data", anchor=False)
    show_sources()
with outcome:
    open_requested()
with right:
    if not show_own_progress():
        show_summary(current_view())
