"""HTTP to the backend without blocking and without threads: a request is a generator that a timer steps."""

import http.client
import io
import json
import select
import socket
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from ..backend.errors import BackendError

Result = TypeVar("Result")
Task = Generator[None, None, Result]  # yields whenever it would have to wait

SILENCE_SECONDS = 30.0


@dataclass(frozen=True)
class Address:
    port: int
    token: str


def request(address: Address, method: str, path: str, body: bytes = b"") -> Task[bytes]:
    """The reply's body. Raises OSError if the backend is unreachable or silent, and BackendError if it refuses."""
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {address.token}\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    unsent, reply = memoryview(head.encode() + body), bytearray()
    with socket.socket() as connection:
        connection.setblocking(False)
        connection.connect_ex(("127.0.0.1", address.port))
        while unsent:
            yield from _until_ready(connection, writing=True)
            unsent = unsent[connection.send(unsent[: 2**20]) :]
        while True:
            yield from _until_ready(connection, writing=False)
            if not (chunk := connection.recv(2**20)):
                return _body_of(bytes(reply))
            reply += chunk


def _until_ready(connection: socket.socket, writing: bool) -> Task[None]:
    deadline = time.monotonic() + SILENCE_SECONDS
    while not any(select.select([connection] * (not writing), [connection] * writing, [connection], 0)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer for {SILENCE_SECONDS:.0f} s")
        yield


def _body_of(reply: bytes) -> bytes:
    stream = io.BytesIO(reply)
    try:
        status = int(stream.readline().split()[1])
        size = int(http.client.parse_headers(stream)["Content-Length"])
    except (IndexError, ValueError, TypeError, http.client.HTTPException) as error:
        raise ConnectionError("the connection closed before the reply") from error
    body = stream.read()
    if len(body) != size:
        raise ConnectionError("the connection closed in the middle of the reply")
    if status >= 400:
        detail = json.loads(body)["detail"] if body.startswith(b"{") else f"status {status}; stop it and try again"
        raise BackendError(f"the backend refused: {detail}")
    return body
