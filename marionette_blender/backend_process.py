"""The backend as a child process: start it, run a job on it, stop it."""

import contextlib
import json
import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..backend.errors import BackendError
from ..backend.progress import Progress
from ..backend.server.protocol import DONE, QUEUED, RUNNING, TOKEN_VARIABLE
from .http_client import Address, Task, request

_ENTRY = Path(__file__).resolve().parents[1] / "__main__.py"
_START_SECONDS = 180.0  # a first import of torch from a cold disk is slow
_CHOOSE_PYTHON = (
    "set Backend Python in the add-on's preferences to the python in the .venv that `python3 run.py doctor` makes"
)


Meanwhile = Callable[[Address, dict[str, Any]], Task[None]]  # given the job's status, each time that it is polled


class JobCancelledError(Exception):
    """Thrown into a job's task to cancel it."""


class BackendProcess:
    """Runs this add-on's own copy of the backend, so the two never differ in version; `python` supplies torch."""

    def __init__(self, python: str, pack: Path | None) -> None:
        if not python:
            raise BackendError(f"no Python with torch is known; {_CHOOSE_PYTHON}")
        self.settings, self.device = (python, pack), ""
        self._token, self._port = secrets.token_hex(16), 0
        self._folder = tempfile.TemporaryDirectory(prefix="marionette-", ignore_cleanup_errors=True)
        self._ready, self._log = Path(self._folder.name, "ready.json"), Path(self._folder.name, "backend.log")
        command = [python, "-P", str(_ENTRY), "serve", "--port=0", f"--ready-file={self._ready}", "--exit-with-parent"]
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    command + [f"--pack={pack}"] * (pack is not None),
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env={**_environment(), TOKEN_VARIABLE: self._token},
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            self._folder.cleanup()
            raise BackendError(f"cannot start the backend with {python}: {error.strerror}; {_CHOOSE_PYTHON}") from error

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def pid(self) -> int:
        return self._process.pid

    def stop(self) -> None:
        self._process.kill()  # it holds nothing that needs saving
        self._process.communicate()
        self._folder.cleanup()

    def started(self, progress: Progress) -> Task[Address]:
        deadline = time.monotonic() + _START_SECONDS
        while not self._port:
            progress("Starting the backend", 0.0)
            if self._ready.exists():
                ready = json.loads(self._ready.read_bytes())
                self._port, self.device = ready["port"], ready["device"]
            elif not self.alive or time.monotonic() > deadline:
                cause = self._last_words() or ("it is taking too long" if self.alive else "it exited at once")
                self.stop()
                if cause.startswith("marionette: "):
                    raise BackendError(cause.replace("marionette", "the backend could not start", 1))
                raise BackendError(f"the backend could not start ({cause}); {_CHOOSE_PYTHON}")
            else:
                yield
        return Address(self._port, self._token)

    def run(self, route: str, body: bytes, progress: Progress, meanwhile: Meanwhile | None = None) -> Task[bytes]:
        """Submit a job, follow it and fetch its result."""
        address, job = (yield from self.started(progress)), None
        try:
            try:
                # A job that is cancelled while it is being submitted would otherwise run, with nobody to stop it.
                reply, cancelled = yield from _to_its_end(request(address, "POST", route, body))
                job = json.loads(reply)
                if cancelled:
                    raise JobCancelledError
                while job["state"] in (QUEUED, RUNNING):
                    progress(job["stage"], job["progress"])
                    if meanwhile:
                        yield from meanwhile(address, job)
                    yield
                    job = json.loads((yield from request(address, "GET", f"/v1/jobs/{job['id']}")))
                if job["state"] != DONE:
                    raise BackendError(job["error"] or "the job was cancelled; run it again")
                return (yield from request(address, "GET", f"/v1/jobs/{job['id']}/result"))
            except JobCancelledError:
                if job:
                    yield from request(address, "DELETE", f"/v1/jobs/{job['id']}")
                raise
        except OSError as error:
            yield  # a dying process closes its sockets just before its status can be read
            cause = f"stopped answering ({error})" if self.alive else f"died with status {self._process.returncode}"
            words = self._last_words()
            self.stop()
            details = f", after printing {words!r}" if words else ""
            raise BackendError(
                f"the backend {cause}{details}; the last take is kept, and trying again restarts it"
            ) from error

    def _last_words(self) -> str:
        lines = (
            self._log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if self._log.exists() else []
        )
        return lines[-1] if lines else ""


def convert(python: str, task: str, source: Path) -> bytes:
    """Run one of the tasks in child.py with the backend's Python, and wait for the file that it makes."""
    with tempfile.TemporaryDirectory() as folder:
        target, message = Path(folder, "result"), Path(folder, "message")
        try:
            ran = subprocess.run(
                [python, "-P", _ENTRY, "blender-task", task, source, target, message],
                env=_environment(),
                capture_output=True,
                check=False,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise BackendError(f"cannot start {python or 'a Python'}: {error.strerror}; {_CHOOSE_PYTHON}") from error
        if message.exists():
            raise BackendError(message.read_text(encoding="utf-8"))
        if ran.returncode:
            cause = (ran.stderr.decode(errors="replace").strip().splitlines() or ["no message"])[-1]
            raise BackendError(f"the backend's Python failed ({cause}); {_CHOOSE_PYTHON}")
        return target.read_bytes()


def _environment() -> dict[str, str]:
    """Blender's own Python settings would mislead another interpreter."""
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    return {**kept, "PYTHONUTF8": "1"}


def _to_its_end(task: Task[bytes]) -> Task[tuple[bytes, bool]]:
    """The task's result, and whether a cancel came in the meantime."""
    cancelled = False
    with contextlib.closing(task):
        while True:
            try:
                next(task)
            except StopIteration as stop:
                return stop.value, cancelled
            try:
                yield
            except JobCancelledError:
                cancelled = True
