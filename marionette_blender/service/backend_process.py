"""The backend as a child process: start it, and stop it."""

import json
import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

from ...backend.errors import BackendError
from ...backend.progress import Progress, Task
from ...backend.server.protocol import TOKEN_VARIABLE
from .backend_client import Backend
from .http_client import Address

ENTRY = Path(__file__).resolve().parents[2] / "__main__.py"
_START_SECONDS = 180.0  # a first import of torch from a cold disk is slow
_KILLED = -9
_CHOOSE_PYTHON = (
    "in the add-on's preferences, click Install Backend, or set Backend Python to one that has its packages"
)


class BackendProcess(Backend):
    """Runs this add-on's own copy of the backend, so the two never differ in version; `python` supplies torch."""

    def __init__(self, python: str, options: Sequence[str] = ()) -> None:
        super().__init__((python, tuple(options)))
        if not python:
            raise BackendError(f"the backend is not installed; {_CHOOSE_PYTHON}")
        self._token, self._port = secrets.token_hex(16), 0
        self._folder = tempfile.TemporaryDirectory(prefix="marionette-", ignore_cleanup_errors=True)
        self._ready, self._log = Path(self._folder.name, "ready.json"), Path(self._folder.name, "backend.log")
        command = [python, "-P", ENTRY, "serve", "--port=0", f"--ready-file={self._ready}", "--exit-with-parent"]
        try:
            with self._log.open("wb") as log:
                self._process = launch([*command, *options], log, {TOKEN_VARIABLE: self._token})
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
        end(self._process)  # it holds nothing that needs saving
        self._folder.cleanup()

    def _address(self, progress: Progress) -> Task[Address]:
        deadline = time.monotonic() + _START_SECONDS
        while not self._port:
            progress("Starting the backend", 0.0)
            if self._ready.exists():
                self._port = json.loads(self._ready.read_bytes())["port"]
            elif not self.alive or time.monotonic() > deadline:
                cause = last_words(self._log) or ("it is taking too long" if self.alive else "it exited at once")
                self.stop()
                if cause.startswith("marionette: "):
                    raise BackendError(cause.replace("marionette", "the backend could not start", 1))
                raise BackendError(f"the backend could not start ({cause}); {_CHOOSE_PYTHON}")
            else:
                yield None
        return Address(self._port, self._token)

    def _settling(self) -> Task[None]:
        """A dying process closes its sockets a little before its status can be read."""
        deadline = time.monotonic() + 0.5
        while self.alive and time.monotonic() < deadline:
            yield None

    def _lost(self, cause: str) -> BackendError:
        if not self.alive:
            cause = f"died with status {self._process.returncode}"
            cause += ", as it does when memory runs out" * (self._process.returncode == _KILLED)
        details = f", after printing {words!r}" if (words := last_words(self._log)) else ""
        self.stop()
        return BackendError(f"the backend {cause}{details}; the last take is kept, and trying again restarts it")


def launch(command: Sequence[Any], log: IO[bytes], variables: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Without a console window, and without Blender's own Python settings, which would mislead another interpreter."""
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        env={**kept, "PYTHONUTF8": "1", **(variables or {})},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    if process.stdin:
        process.stdin.close()
    process.wait()


def running(command: Sequence[Any], log: Path, report: Callable[[str], None]) -> Task[tuple[int, str]]:
    """A command's status and output. `report` is given the output so far. Closing the task ends the command."""
    try:
        with log.open("wb") as output:
            process = launch(command, output, {"PYTHONUNBUFFERED": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"})
    except OSError as error:
        raise BackendError(f"cannot run {command[0]}: {error.strerror}; set Backend Python instead") from error
    text = ""
    try:
        with log.open(encoding="utf-8", errors="replace") as written:
            report(text)
            while process.poll() is None:
                if more := written.read():
                    report(text := text + more)
                yield None
            return process.returncode, text + written.read()
    finally:
        end(process)


def last_words(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() if log.exists() else []
    return lines[-1] if lines else ""


def convert(python: str, task: str, source: Path) -> bytes:
    """Run one of the tasks in child.py with the backend's Python, and wait for the file that it makes."""
    with tempfile.TemporaryDirectory() as folder:
        target, message, log = (Path(folder, name) for name in ("result", "message", "log"))
        try:
            with (
                log.open("wb") as output,
                launch([python, "-P", ENTRY, "blender-task", task, source, target, message], output) as child,
            ):
                child.wait()
        except OSError as error:
            raise BackendError(f"cannot start {python or 'a Python'}: {error.strerror}; {_CHOOSE_PYTHON}") from error
        if message.exists():
            raise BackendError(message.read_text(encoding="utf-8", errors="replace"))
        if child.returncode:
            raise BackendError(f"the backend's Python failed ({last_words(log) or 'no message'}); {_CHOOSE_PYTHON}")
        return target.read_bytes()
