"""Requests to the backend, as tasks. http.client follows no redirect and uses no proxy, so only it gets the token."""

import contextlib
import http.client
import json
import socket
import ssl
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus

from ...backend.errors import BackendError
from ...backend.progress import Task
from ...backend.server.protocol import LOOPBACK, PROTOCOL, PROTOCOL_HEADER
from ...backend.threads import in_thread

SILENCE_SECONDS = 30.0
_PIECE_BYTES = 2**18  # the timeout is for each piece, so a long upload on a slow line does not count as silence


@dataclass(frozen=True)
class Address:
    port: int
    token: str
    host: str = LOOPBACK[0]
    number: str = LOOPBACK[0]  # what the host's name resolved to
    tls: ssl.SSLContext | None = None


def request(address: Address, method: str, path: str, body: bytes = b"") -> Task[bytes]:
    """The reply's body. Raises OSError if the backend is unreachable or silent, and BackendError if it refuses."""
    connection = _Connection(address)
    try:
        status, reply = yield from in_thread(lambda: connection.exchange(method, path, body))
    finally:
        connection.hang_up()  # after a cancel, this frees the thread
    if status >= HTTPStatus.MULTIPLE_CHOICES:
        raise BackendError(f"the backend refused: {_reason(status, reply)}")
    return reply


class _Connection(http.client.HTTPConnection):
    """For one request. Another thread can hang it up."""

    def __init__(self, address: Address) -> None:
        # The name is not looked up for each request: on Windows, each try of a closed IPv6 port takes two seconds.
        super().__init__(address.number, address.port, timeout=SILENCE_SECONDS)
        self._address = address
        self._lock = threading.Lock()
        self._handle: socket.socket | None = None
        self._hung_up = False

    def connect(self) -> None:
        super().connect()
        with self._lock:
            if self._hung_up:
                raise ConnectionAbortedError("the request was cancelled")
            self._handle = self.sock.dup()  # TLS and the reply each take the socket itself over
        if tls := self._address.tls:
            self.sock = tls.wrap_socket(self.sock, server_hostname=self._address.host)

    def hang_up(self) -> None:
        with self._lock:
            self._hung_up = True
            if self._handle:
                with self._handle, contextlib.suppress(OSError):
                    self._handle.shutdown(socket.SHUT_RDWR)

    def exchange(self, method: str, path: str, body: bytes) -> tuple[int, bytes]:
        """Blocks until it has the reply's status and body."""
        try:
            self.connect()
            # A refusal can come, and close the connection, before the whole body has gone.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                self.request(method, path, _pieces(body), self._headers(body))
            with self.getresponse() as reply:
                return reply.status, reply.read()
        except TimeoutError as error:
            raise TimeoutError(f"no answer for {self.timeout:.0f} s") from error
        except (http.client.RemoteDisconnected, http.client.IncompleteRead) as error:
            raise ConnectionResetError("the connection closed before the end of the reply") from error
        except (http.client.HTTPException, OverflowError, MemoryError) as error:  # the last two: an absurd length
            raise ConnectionError("its reply is not HTTP") from error
        finally:
            self.close()

    def _headers(self, body: bytes) -> dict[str, str]:
        host = self._address.host
        return {
            "Host": f"[{host}]" if ":" in host else host.encode("idna").decode(),
            "Authorization": f"Bearer {self._address.token}",
            PROTOCOL_HEADER: str(PROTOCOL),
            "Content-Length": str(len(body)),
        }


def _pieces(body: bytes) -> Iterator[memoryview]:
    for start in range(0, len(body), _PIECE_BYTES):
        yield memoryview(body)[start : start + _PIECE_BYTES]


def _reason(status: int, reply: bytes) -> str:
    if status < HTTPStatus.BAD_REQUEST:
        return f"status {status}, a redirect, which the add-on never follows; give it the backend's own address"
    try:
        return json.loads(reply)["detail"]
    except (ValueError, KeyError, TypeError):
        return f"status {status}; check its address, or stop it and try again"
