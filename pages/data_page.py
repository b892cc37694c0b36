import streamlit as st

from boxlens.ui.housekeeping import free_when_gone
from boxlens.ui.opening.attempt import open_requested
from boxlens.ui.opening.sources import show_sources
from boxlens.ui.opening.summary import show_summary
from boxlens.ui.view import current_view

free_when_gone()
outcome = st.container()
left, right = st.columns(2, gap="medium")
with left:
    st.subheader("Open your data", anchor=False)
    show_sources()
with outcome:
    open_requested()
with right:
    show_summary(current_view())
