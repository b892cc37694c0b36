"""Choosing boxes by verdict, reason, class, score and field; their counts, their pictures and their downloads."""
