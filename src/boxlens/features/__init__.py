"""What the pages and commands offer beyond one evaluation. No Streamlit here."""
