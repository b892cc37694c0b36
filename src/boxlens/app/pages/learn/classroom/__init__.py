"""A live class: plain pages on routes of their own, so that a phone needs no Streamlit session and no passphrase."""
