"""Jobs on a backend, whether it is a child process or runs on another computer."""

import contextlib
import json
import socket
from collections.abc import Callable
from http.client import HTTPS_PORT
from typing import Any
from urllib.parse import urlsplit

from ...backend.errors import BackendError, MarionetteError
from ...backend.progress import Progress, Task
from ...backend.server.protocol import DONE, LOOPBACK, PROTOCOL, QUEUED, RUNNING
from ...backend.threads import in_thread
from ...backend.version import __version__
from . import tls
from .http_client import Address, request

Meanwhile = Callable[[Address, dict[str, Any]], Task[None]]  # given the job's status, each time that it is polled
STALL_SECONDS = 90.0  # without progress; indexing the largest terrain is the longest honest silence
_WAIT_SECONDS = 0.1  # for which the backend holds back a status, unless the job ends


class JobCancelledError(Exception):
    """Thrown into a job's task to cancel it."""


class Backend:
    def __init__(self, settings: object) -> None:
        self.settings, self.health = settings, dict[str, Any]()

    @property
    def alive(self) -> bool:
        raise NotImplementedError

    @property
    def device(self) -> str:
        return self.health.get("device", "")

    def stop(self) -> None:
        raise NotImplementedError

    def started(self, progress: Progress) -> Task[Address]:
        address = yield from self._address(progress)
        if not self.health:
            progress("Calling the backend", 0.0)
            try:
                health = json.loads((yield from request(address, "GET", "/v1/health")))
                version, protocol = health["version"], health.get("protocol", 0)
            except OSError as error:
                raise self._unreachable(error) from error
            except (ValueError, KeyError, TypeError) as error:
                raise BackendError("what answers at that address is not our backend; check the port") from error
            if protocol < PROTOCOL:
                raise BackendError(
                    f"the backend is version {version} (protocol {protocol}), and this add-on is {__version__} "
                    f"(protocol {PROTOCOL}); update Marionette Fights on the backend's computer"
                )
            self.health = health
        return address

    def run(
        self,
        route: str,
        body: bytes,
        progress: Progress,
        meanwhile: Meanwhile | None = None,
        *,
        wait: float = _WAIT_SECONDS,
        patient: bool = False,
    ) -> Task[bytes]:
        """Submit a job, follow it and fetch its result. Unless `patient`, one that stalls counts as hung."""
        address, job = (yield from self.started(progress)), None
        try:
            try:
                # A job that is cancelled while it is being submitted would otherwise run, with nobody to stop it.
                reply, cancelled = yield from _to_its_end(request(address, "POST", route, body))
                job = json.loads(reply)
                if cancelled:
                    raise JobCancelledError
                while job["state"] in (QUEUED, RUNNING):
                    if job["stalled"] > STALL_SECONDS and not patient:
                        raise self._lost(f"made no progress for {STALL_SECONDS:.0f} s")
                    progress(job["stage"], job["progress"])
                    if meanwhile:
                        yield from meanwhile(address, job)
                    job = json.loads((yield from request(address, "GET", f"/v1/jobs/{job['id']}?wait={wait}")))
                if meanwhile and job["pictures"]:
                    yield from meanwhile(address, job)
                if job["state"] != DONE:
                    raise BackendError(job["error"] or "the job was cancelled; run it again")
                return (yield from request(address, "GET", f"/v1/jobs/{job['id']}/result"))
            except (JobCancelledError, MarionetteError):
                if job and job["state"] in (QUEUED, RUNNING) and self.alive:
                    yield from request(address, "DELETE", f"/v1/jobs/{job['id']}")
                raise
        except OSError as error:
            yield from self._settling()
            raise self._unreachable(error) from error

    def _address(self, progress: Progress) -> Task[Address]:
        raise NotImplementedError

    def _settling(self) -> Task[None]:
        yield None

    def _unreachable(self, error: OSError) -> BackendError:
        return self._lost(f"stopped answering ({error})")

    def _lost(self, cause: str) -> BackendError:
        """Gives the backend up. Returns the error to raise."""
        raise NotImplementedError


class RemoteBackend(Backend):
    """`marionette serve`, started by the user. `certificate` is a file to trust for an https:// address."""

    def __init__(self, address: str, token: str, online: bool, certificate: str = "") -> None:
        super().__init__((address, token, online, certificate))
        self._secure, self._host, self._port = _parse_address(address)
        if certificate and not self._secure:
            raise BackendError(
                "the preferences name a certificate, but the address would not be encrypted; "
                "begin it with https://, or clear Certificate"
            )
        if not token.isascii() or not token.isprintable():
            raise BackendError("the token has a character that none can have; paste it into the preferences again")
        if not online and self._host not in LOOPBACK:
            raise BackendError(
                "the backend is on another computer; turn on Allow Online Access in Preferences > System"
            )
        self._token, self._certificate, self._alive = token, certificate, True
        self._found: Address | None = None

    @property
    def alive(self) -> bool:
        return self._alive

    def stop(self) -> None:
        self._alive = False

    def _address(self, progress: Progress) -> Task[Address]:
        if self._found is None:
            progress("Calling the backend", 0.0)
            self._found = yield from in_thread(self._look_up)
        return self._found

    def _look_up(self) -> Address:
        """Both the name and the trusted certificates can take long to find."""
        try:
            context = tls.client_context(self._certificate) if self._secure else None
            *_, place = min(socket.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM))
        except BackendError:
            self.stop()
            raise
        except (OSError, UnicodeError) as error:
            raise self._lost("has a name that cannot be found") from error
        return Address(self._port, self._token, self._host, str(place[0]), context)

    def _unreachable(self, error: OSError) -> BackendError:
        if problem := tls.handshake_problem(error):
            self.stop()
            return BackendError(f"the backend at {self._host}:{self._port} {problem}")
        if isinstance(error, ConnectionResetError) and not self._secure and not self.health:
            return self._lost("hung up, as it does if its address should begin with https://")
        return super()._unreachable(error)

    def _lost(self, cause: str) -> BackendError:
        self.stop()
        return BackendError(
            f"the backend at {self._host}:{self._port} {cause}; the last take is kept. "
            "Check the address in the preferences, and start `marionette serve` there again"
        )


def _parse_address(address: str) -> tuple[bool, str, int]:
    """Whether it is secure, its host and its port. Only http:// sends the token to another computer in the clear."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "//" in address else f"//{address}")
        secure = parts.scheme == "https" or (not parts.scheme and parts.hostname not in LOOPBACK)
        port = HTTPS_PORT if parts.scheme == "https" and parts.port is None else parts.port
        if parts.hostname and port and parts.scheme in ("", "http", "https"):
            return secure, parts.hostname, port
    raise BackendError(
        f"the backend's address {address!r} is not HOST:PORT or https://HOST:PORT; correct it in the preferences"
    )


def _to_its_end(task: Task[bytes]) -> Task[tuple[bytes, bool]]:
    """The task's result, and whether a cancel came in the meantime."""
    cancelled = False
    with contextlib.closing(task):
        while True:
            try:
                state = next(task)
            except StopIteration as stop:
                return stop.value, cancelled
            try:
                yield state
            except JobCancelledError:
                cancelled = True
