"""HTTP to the backend without blocking and without threads: a request is a generator that a timer steps."""

import http.client
import io
import json
import os
import select
import socket
import time
from dataclasses import dataclass

from ...backend.errors import BackendError
from ...backend.progress import WORKING, Task
from ...backend.server.protocol import LOOPBACK, PROTOCOL, PROTOCOL_HEADER

SILENCE_SECONDS = 30.0
_PIECE = 2**20  # bytes
_HEAD_END = b"\r\n\r\n"


@dataclass(frozen=True)
class Address:
    port: int
    token: str
    host: str = LOOPBACK[0]
    number: str = LOOPBACK[0]  # what the host's name resolved to


def request(address: Address, method: str, path: str, body: bytes = b"") -> Task[bytes]:
    """The reply's body. Raises OSError if the backend is unreachable or silent, and BackendError if it refuses."""
    host = f"[{address.host}]" if ":" in address.host else address.host.encode("idna").decode()
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {address.token}\r\n"
        f"{PROTOCOL_HEADER}: {PROTOCOL}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    with socket.socket(socket.AF_INET6 if ":" in address.number else socket.AF_INET) as connection:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.connect_ex((address.number, address.port))
        yield from _until_ready(connection, writing=True)
        if failure := connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise ConnectionError(os.strerror(failure))
        for unsent in (memoryview(head.encode()), memoryview(body)):
            # A refusal can come before the whole body has gone, and must be read before the connection is reset.
            while unsent and not (yield from _until_ready(connection, writing=True)):
                unsent = unsent[connection.send(unsent[:_PIECE]) :]
                yield WORKING
        return (yield from _reply(connection))


def _until_ready(connection: socket.socket, writing: bool) -> Task[bool]:
    """Returns whether there is something to read."""
    deadline = time.monotonic() + SILENCE_SECONDS
    while not any(ready := select.select([connection], [connection] * writing, [connection], 0)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer for {SILENCE_SECONDS:.0f} s")
        yield None
    return bool(ready[0])


def _reply(connection: socket.socket) -> Task[bytes]:
    head = b""
    while _HEAD_END not in head and len(head) < _PIECE:
        head += yield from _received(connection)
    head, _, start = head.partition(_HEAD_END)
    try:
        stream = io.BytesIO(head)
        status, size = int(stream.readline().split()[1]), int(http.client.parse_headers(stream)["Content-Length"])
        body = io.BytesIO(bytes(size))  # growing it would copy all that has arrived, in one long turn
    except (IndexError, ValueError, TypeError, OverflowError, MemoryError, http.client.HTTPException) as error:
        raise ConnectionError("its reply is not HTTP") from error
    body.write(start)
    while body.tell() < size:
        body.write((yield from _received(connection)))
        yield WORKING
    if status >= 400:
        try:
            detail = json.loads(body.getvalue())["detail"]
        except (ValueError, KeyError, TypeError):
            detail = f"status {status}; check its address, or stop it and try again"
        raise BackendError(f"the backend refused: {detail}")
    return body.getvalue()


def _received(connection: socket.socket) -> Task[bytes]:
    yield from _until_ready(connection, writing=False)
    if not (piece := connection.recv(_PIECE)):
        raise ConnectionError("the connection closed before the end of the reply")
    return piece
