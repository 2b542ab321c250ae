"""Runs the service on loopback."""

import os
import socket
import threading
from collections.abc import Callable

import uvicorn

from ..errors import BackendError
from .app import create_app
from .engine import Engine
from .jobs import JobQueue


def serve(engine: Engine, port: int, token: str, on_ready: Callable[[int], None]) -> None:
    """Serve until interrupted. Port 0 takes a free one; `on_ready` is told which."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BackendError(f"cannot listen on port {port}: {error.strerror}; choose another port") from error
    jobs = JobQueue()
    server = uvicorn.Server(uvicorn.Config(create_app(engine, jobs, token), log_level="warning"))
    with listener:
        on_ready(listener.getsockname()[1])
        try:
            server.run([listener])
        finally:
            jobs.close()


def exit_with_parent() -> None:
    """Exit when standard input closes, which it does however the process that holds its other end dies."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
