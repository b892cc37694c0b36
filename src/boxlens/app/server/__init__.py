"""The web server round Streamlit: access, routes and shared work."""
