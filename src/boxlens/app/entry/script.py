"""What Streamlit runs for every page. Beside a `pages` folder, a deep link into a fresh server would bypass it."""

from boxlens.app.shell import show_app

if __name__ == "__main__":
    show_app()
