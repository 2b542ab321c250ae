"""Runs a `marionette` command with the backend's Python, in a process of its own."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.progress import Task
from .backend_process import ENTRY, running
from .jobs import Queue
from .preferences import backend_python, device_option

_PROGRESS = re.compile(r"^(.+?)(?::.*)? \((\d+)%\)$", re.MULTILINE)
_WITH_DEVICE = ("train", "train-painter")  # of the commands that the add-on runs


def local_python(work: str) -> str:
    if not (python := backend_python()):
        raise MarionetteError(f"{work} runs on this computer; click Install Backend in the add-on's preferences")
    return python


def commanding(work: str, arguments: Sequence[Any], queue: Queue) -> Task[list[str]]:
    """Its progress goes to the queue. Returns the lines that it printed. `work` names it in messages."""

    def report(text: str) -> None:
        for stage, percent in _PROGRESS.findall(text)[-1:]:
            queue.report(stage, int(percent) / 100)

    if arguments[0] in _WITH_DEVICE:
        arguments = [arguments[0], device_option(), *arguments[1:]]
    with tempfile.TemporaryDirectory(prefix="marionette-") as scratch:
        status, text = yield from running([local_python(work), "-P", ENTRY, *arguments], Path(scratch, "log"), report)
    lines = text.strip().splitlines() or ["no message"]
    if status:
        raise MarionetteError(f"{work} failed: {lines[-1].removeprefix('marionette: ')}")
    return lines
