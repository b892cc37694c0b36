"""The predictions that suppression keeps. In the format that they came in, each record stays as it was."""

from boxlens.io.writers.kept.writer import KeptWriter

__all__ = ["KeptWriter"]
