from boxlens.ui.review.page import show_review

show_review()
