"""The add-on's work in progress. A timer steps it in short turns, so Blender never waits for it."""

import contextlib
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass

import bpy

from ...backend.errors import MarionetteError, explained
from ...backend.progress import Progress, Task
from ...backend.threads import wait_for_threads
from .backend_client import Backend, JobCancelledError, RemoteBackend
from .backend_process import BackendProcess
from .preferences import backend_python, remote_backend, serve_options, trusted_certificate

_POLL_SECONDS = 0.008
_TURN_SECONDS = 0.012  # after which a task that could go on lets Blender have a turn
_SHUT_DOWN_SECONDS = 2.0  # for calls that a cancel cannot interrupt: packing, looking a name up, connecting
DRIVING = "driving"


@dataclass
class Queue:
    """One job at a time, and what the panel shows of it. It belongs to this run of Blender, not to the file."""

    stage: str = ""
    progress: float = 0.0
    error: str = ""
    subject: str = ""  # a digest of keys and ground, or DRIVING; after training, importing or sending, its report
    backend: Backend | None = None
    task: Task[None] | None = None

    def report(self, stage: str, share: float) -> None:
        self.stage, self.progress = stage, share


# Painting has a process of its own: it cannot slow a simulation, and a model that exhausts memory takes only itself.
status, painter, setup, trainer, importer = Queue(), Queue(), Queue(), Queue(), Queue()
drafter, cutter, editor = Queue(), Queue(), Queue()  # of the Beats panel, of Cut Cameras, and of Send to Editor
_QUEUES = (status, painter, setup, trainer, importer, drafter, cutter, editor)
report_progress = status.report
_aside: list[Task[None]] = []  # those that nobody waits for: cancels still to be sent, and previews
_stepped_by_caller: list[bool] = []


def is_busy(queue: Queue = status) -> bool:
    return queue.task is not None


def backend(queue: Queue = status) -> Backend:
    """The queue's running backend; a new one if it has died or the preferences have changed."""
    remote = (*named, trusted_certificate()) if (named := remote_backend()) else None
    local = backend_python(), serve_options(queue is painter)
    if queue.backend and not (queue.backend.alive and queue.backend.settings == (remote or local)):
        queue.backend.stop()
        queue.backend = None
    queue.backend = queue.backend or (RemoteBackend(*remote) if remote else BackendProcess(*local))
    return queue.backend


def stop_backend() -> None:
    for queue in (status, painter):
        stop_queue(queue)
    while _aside:
        _aside.pop().close()


def stop_queue(queue: Queue) -> None:
    task, stopped, queue.task, queue.backend = queue.task, queue.backend, None, None
    if task:
        task.close()
    if stopped:
        stopped.stop()


def start(task: Task[None], subject: str = "", queue: Queue = status) -> None:
    """Run a task in place of the current one. Without a window there are no timers, so it runs to its end at once."""
    cancel(queue)
    queue.stage, queue.progress, queue.error, queue.subject, queue.task = "Starting", 0.0, "", subject, task
    _keep_polling(queue)


def start_aside(task: Task[None]) -> None:
    _aside.append(task)
    _keep_polling(status)


@contextlib.contextmanager
def as_in_a_window() -> Iterator[None]:
    """Jobs start without being waited for, and the caller polls."""
    _stepped_by_caller.append(True)
    try:
        yield
    finally:
        _stepped_by_caller.pop()


def _keep_polling(queue: Queue) -> None:
    if _stepped_by_caller:
        return
    if bpy.app.background:
        wait(queue)
    elif not bpy.app.timers.is_registered(poll):
        bpy.app.timers.register(poll, persistent=True)


def wait(queue: Queue = status) -> None:
    """Block until the queue's job ends, for scripts. Raises its error."""
    while (seconds := poll()) is not None and (queue.task or _aside):
        time.sleep(seconds)
    if queue.error:
        raise MarionetteError(queue.error)


def cancel(queue: Queue = status) -> None:
    if task := queue.task:
        queue.task, queue.subject = None, ""
        with contextlib.suppress(JobCancelledError, MarionetteError, StopIteration):
            task.throw(JobCancelledError())
            _aside.append(task)  # it has still to tell the backend


def poll() -> float | None:
    """Step the tasks. Returns the seconds until the next poll, or None when there are none left."""
    deadline = time.monotonic() + _TURN_SECONDS
    eager = False
    for task in list(_aside):
        try:
            eager |= _turn(task, deadline)
        except (JobCancelledError, StopIteration):
            _aside.remove(task)
        except MarionetteError as error:
            _aside.remove(task)
            status.error = status.error or ("" if status.task else str(error))
    for queue in _QUEUES:
        eager |= _step(queue, deadline)
    if not _aside and not any(queue.task for queue in _QUEUES):
        return None
    return 0.0 if eager else _POLL_SECONDS


def _step(queue: Queue, deadline: float) -> bool:
    if not (task := queue.task):
        return False
    queue.task, shown, eager = None, (queue.stage, round(queue.progress, 2)), False
    try:
        eager, queue.task = _turn(task, deadline), task
    except StopIteration:
        pass
    except MarionetteError as error:
        queue.error = str(error)
    except Exception as error:
        queue.error = f"the add-on failed ({error!r}); the console has details; try again"
        if bpy.app.background:
            raise
        traceback.print_exc()  # raising would end the timer, and with it the other queues
    finally:
        if not queue.task or shown != (queue.stage, round(queue.progress, 2)):
            redraw()
    return eager


def _turn(task: Task[None], deadline: float) -> bool:
    """Returns whether the task could go on at once."""
    with explained():
        while next(task):
            if time.monotonic() > deadline:
                return True
    return False


@contextlib.contextmanager
def blocking() -> Iterator[Progress]:
    """For work that only the main thread can do. The pointer shows how far it is, as it does for Blender's own."""
    window = bpy.context.window_manager
    window.progress_begin(0, 100)
    try:
        window.progress_update(0)
        yield lambda stage, share: window.progress_update(100 * share)
    finally:
        window.progress_end()


def shut_down() -> None:
    stop_backend()
    for queue in _QUEUES:
        stop_queue(queue)
        queue.error = ""
    wait_for_threads(_SHUT_DOWN_SECONDS)
    if bpy.app.timers.is_registered(poll):
        bpy.app.timers.unregister(poll)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR", "PREFERENCES"):
                area.tag_redraw()
