"""The one exception that bad input raises."""

from collections.abc import Iterable, Mapping, Sequence

from boxlens.core.notices import Question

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


class QuestionError(InputError):
    """The files can be read, but would give wrong figures. The message has the cause and the flags that answer it."""

    def __init__(self, question: Question) -> None:
        super().__init__(f"{question.evidence} {'; or '.join(_lowered(map(str, question.answers)))}")
        self.question = question


def _lowered(sentences: Iterable[str]) -> list[str]:
    return [text[0].lower() + text[1:] if index else text for index, text in enumerate(sentences)]
