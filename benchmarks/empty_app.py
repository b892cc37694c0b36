"""The least that a Streamlit app can do, as the measure for boxlens' pages."""

import streamlit as st

st.text(f"Now at {st.slider('Empty threshold', 0, 100)}")
