"""How long work reports its progress, and how it lets other work have a turn."""

import time
from collections.abc import Callable, Generator
from typing import TypeVar

# Called with the stage's name and the share of it that is done. It may raise to cancel the work.
Progress = Callable[[str, float], None]

Result = TypeVar("Result")
# Work in pieces. It yields None when it has to wait for something, and WORKING when it could go on at once.
Task = Generator[bool | None, None, Result]
WORKING = True


def at_once(task: Task[Result]) -> Result:
    """Carries a task through to its end."""
    try:
        while True:
            if next(task) is None:
                time.sleep(0.005)
    except StopIteration as stop:
        return stop.value


def silent(stage: str, share: float) -> None:
    """Discards progress."""


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
