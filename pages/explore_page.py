from boxlens.app.pages.explore.page import show_explore

show_explore()
