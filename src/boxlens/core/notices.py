"""Warnings about the input, and the fixes that they offer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fix:
    """A change to how the files are read: `--{role}-{option} {value}` for each role."""

    title: str
    roles: tuple[str, ...]
    value: str
    option: str = "fix"

    @property
    def flags(self) -> str:
        return " ".join(f"--{role}-{self.option} {self.value}" for role in self.roles)


@dataclass(frozen=True)
class Notice:
    """Something about the input that may make the result wrong."""

    text: str
    fix: Fix | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.fix.title}: {self.fix.flags}" if self.fix else self.text
