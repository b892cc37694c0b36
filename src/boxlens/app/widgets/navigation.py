"""Leading to other pages."""

from boxlens.io.workspace import SITE


def page_file(name: str) -> str:
    """What `st.Page`, `st.switch_page` and `st.page_link` take, for a page such as "inspect"."""
    return str(SITE / "pages" / f"{name}_page.py")
