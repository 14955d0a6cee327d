"""How long work reports its progress without knowing about terminals."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a task's label, the amount done so far, and the total if it is known."""


def silent(label: str, done: int, total: int | None) -> None:
    """Report nothing."""
