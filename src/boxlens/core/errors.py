"""The one exception that bad input raises."""

from collections.abc import Mapping, Sequence

OUT_OF_MEMORY = "Not enough memory for this data. Open fewer images or boxes at a time, or use a larger computer."
"""What to say for a `MemoryError`."""


class InputError(ValueError):
    """A file, array or setting cannot be used. The message names it and the cause."""


class AmbiguousInputError(InputError):
    """Input that reads in several ways. Each choice is a title and the reading options that select it."""

    def __init__(self, question: str, flags: str, role: str, choices: Sequence[tuple[str, Mapping[str, str]]]) -> None:
        super().__init__(f"{question} {flags}")
        self.question = question
        """The message without its advice for the command line."""
        self.role = role
        self.choices = choices
