"""The one job that the add-on has under way. A timer polls it, so Blender never waits for the backend."""

import contextlib
import time
from dataclasses import dataclass

import bpy

from ..backend.errors import MarionetteError
from .backend_process import BackendProcess, JobCancelledError
from .http_client import Task
from .preferences import backend_python, pack_folder

_POLL_SECONDS = 0.03
DRIVING = "driving"


@dataclass
class Status:
    """What the panel shows. It belongs to this run of Blender, not to the file."""

    stage: str = ""
    progress: float = 0.0
    error: str = ""
    subject: str = ""  # what the current job works on: a digest of keys and ground, or DRIVING
    backend: BackendProcess | None = None


status = Status()
_current: list[Task[None]] = []  # at most one
_aside: list[Task[None]] = []  # those that nobody waits for: cancels still to be sent, and previews


def is_busy() -> bool:
    return bool(_current)


def backend() -> BackendProcess:
    """The running backend; a new one if it has died or the preferences have changed."""
    settings = (backend_python(), pack_folder())
    if status.backend and not (status.backend.alive and status.backend.settings == settings):
        stop_backend()
    status.backend = status.backend or BackendProcess(*settings)
    return status.backend


def stop_backend() -> None:
    for tasks in (_current, _aside):
        while tasks:
            tasks.pop().close()
    if status.backend:
        status.backend.stop()
        status.backend = None


def report_progress(stage: str, share: float) -> None:
    status.stage, status.progress = stage, share


def start(task: Task[None], subject: str = "") -> None:
    """Run a task in place of the current one. Without a window there are no timers, so it runs to its end at once."""
    cancel()
    status.stage, status.progress, status.error, status.subject = "Starting", 0.0, "", subject
    _current.append(task)
    _keep_polling()


def start_aside(task: Task[None]) -> None:
    _aside.append(task)
    _keep_polling()


def _keep_polling() -> None:
    if bpy.app.background:
        wait()
    elif not bpy.app.timers.is_registered(poll):
        bpy.app.timers.register(poll, persistent=True)


def wait() -> None:
    """Block until the current job ends, for scripts. Raises its error."""
    while poll() is not None:
        time.sleep(_POLL_SECONDS)
    if status.error:
        raise MarionetteError(status.error)


def cancel() -> None:
    if _current:
        task, status.subject = _current.pop(), ""
        with contextlib.suppress(JobCancelledError, MarionetteError, StopIteration):
            task.throw(JobCancelledError())
            _aside.append(task)  # it has still to tell the backend


def poll() -> float | None:
    """Step the tasks. Returns the seconds until the next poll, or None when there are none left."""
    for task in list(_aside):
        try:
            next(task)
        except (JobCancelledError, StopIteration):
            _aside.remove(task)
        except MarionetteError as error:
            _aside.remove(task)
            status.error = status.error or ("" if _current else str(error))
    if _current:
        task, shown = _current.pop(), (status.stage, round(status.progress, 2))
        try:
            next(task)
            _current.append(task)
        except StopIteration:
            pass
        except MarionetteError as error:
            status.error = str(error)
        except Exception as error:
            status.error = f"the add-on failed ({error!r}); the console has details; try again"
            raise
        finally:
            if not _current or shown != (status.stage, round(status.progress, 2)):
                redraw()
    return _POLL_SECONDS if _current or _aside else None


def shut_down() -> None:
    stop_backend()
    status.error = ""
    if bpy.app.timers.is_registered(poll):
        bpy.app.timers.unregister(poll)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                area.tag_redraw()
