"""Runs a library call that blocks on a thread, as a task that Blender's timer can step.

Blender does not support threads that use bpy, or that still run when it exits. So a call gets only plain data, its
thread ends with it, and the add-on waits for all of them when it is disabled. docs/reference/backend.md says why.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from .progress import Result, Task

THREAD_NAME = "Marionette Fights call"
_QUICK_SECONDS = 0.002  # a call that ends this soon is not kept waiting for the next turn


def in_thread(call: Callable[[], Result]) -> Task[Result]:
    """The call's result, or its error. If the task is closed first, the call runs on and its result is dropped."""
    outcome = Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # Python waits for an executor's threads when it exits, so a silent host could keep Blender from closing.
    thread = threading.Thread(target=run, name=THREAD_NAME, daemon=True)
    thread.start()
    thread.join(_QUICK_SECONDS)
    while not outcome.done():
        yield None
    return outcome.result()


def wait_for_threads(seconds: float) -> None:
    """Waits until every call has ended, or for `seconds` in all."""
    deadline = time.monotonic() + seconds
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join(max(deadline - time.monotonic(), 0.0))
