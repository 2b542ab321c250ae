"""How long work reports its progress."""

from collections.abc import Callable

# Called with the stage's name and the share of it that is done. It may raise to cancel the work.
Progress = Callable[[str, float], None]


def silent(stage: str, share: float) -> None:
    """Discards progress."""
