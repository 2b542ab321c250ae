"""Runs the service."""

import socket
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import uvicorn

from ..errors import BackendError
from ..files import read_bytes
from .app import create_app
from .engine import Engine
from .jobs import JobQueue
from .protocol import LOOPBACK


@dataclass(frozen=True)
class Certificate:
    """The PEM files for HTTPS. They are tried at once, so that a mistake shows before the networks are loaded."""

    chain: Path
    key: Path

    def __post_init__(self) -> None:
        read_bytes(self.chain, "certificate", BackendError)  # OpenSSL does not say which file it cannot read
        read_bytes(self.key, "key", BackendError)
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.chain, self.key, self._refuse_passphrase)
        except ssl.SSLError as error:
            raise BackendError(
                f"cannot serve with the certificate {self.chain} and the key {self.key} "
                f"({error.reason or 'not PEM'}); give a certificate and its own private key, both in PEM format"
            ) from error

    def _refuse_passphrase(self) -> NoReturn:
        raise BackendError(f"the key {self.key} has a passphrase; make a copy without one with `openssl pkey`")


def serve(
    engine: Engine,
    port: int,
    token: str,
    on_ready: Callable[[int], None],
    host: str = LOOPBACK[0],
    names: Sequence[str] = (),
    certificate: Certificate | None = None,
) -> None:
    """Serve until interrupted. Port 0 takes a free one; `on_ready` is told which. `host` also has `names`."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BackendError(f"cannot listen on {host}, port {port}: {error.strerror}; choose another") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # a reply's body must not wait behind its head
    hosts = None if host in LOOPBACK and not names else {name.lower() for name in (host, socket.gethostname(), *names)}
    jobs = JobQueue()
    config = uvicorn.Config(
        create_app(engine, jobs, token, hosts),
        log_level="warning",
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
    )
    server = uvicorn.Server(config)
    with listener:
        on_ready(listener.getsockname()[1])
        try:
            server.run([listener])
        finally:
            jobs.close()
