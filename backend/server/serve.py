"""Runs the service."""

import socket
from collections.abc import Callable, Sequence

import uvicorn

from ..errors import BackendError
from .app import create_app
from .engine import Engine
from .jobs import JobQueue
from .protocol import LOOPBACK


def serve(
    engine: Engine,
    port: int,
    token: str,
    on_ready: Callable[[int], None],
    host: str = LOOPBACK[0],
    names: Sequence[str] = (),
) -> None:
    """Serve until interrupted. Port 0 takes a free one; `on_ready` is told which. `host` also has `names`."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BackendError(f"cannot listen on {host}, port {port}: {error.strerror}; choose another") from error
    hosts = None if host in LOOPBACK and not names else {name.lower() for name in (host, socket.gethostname(), *names)}
    jobs = JobQueue()
    server = uvicorn.Server(uvicorn.Config(create_app(engine, jobs, token, hosts), log_level="warning"))
    with listener:
        on_ready(listener.getsockname()[1])
        try:
            server.run([listener])
        finally:
            jobs.close()
