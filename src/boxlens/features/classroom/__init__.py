"""A live class: its questions, the answers of its students, and what the projector shows of them."""
