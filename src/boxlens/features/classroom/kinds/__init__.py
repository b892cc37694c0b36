"""The kinds of question. Each knows how to ask, to grade an answer, and to sum up those of a class."""
