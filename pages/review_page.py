from boxlens.app.pages.review.page import show_review

show_review()
