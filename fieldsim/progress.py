"""How long jobs say where they are."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None:
        """Report the current step in a few words, and how much of it is done where that is known."""


def silent(step: str, done: int = 0, total: int | None = None) -> None:
    """Ignore a report of progress."""
