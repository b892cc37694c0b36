"""Streamlit puts the folder of its script on `sys.path`, and takes a `pages` folder beside it for the pages."""
