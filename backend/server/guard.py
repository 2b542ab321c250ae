"""Who may call the backend, and with how much."""

import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from ..version import __version__
from .protocol import LOOPBACK, MAX_REQUEST_BYTES, PROTOCOL, PROTOCOL_HEADER


class Guard:
    """A dependency of every route. `hosts` are the names by which other computers may call; None allows none."""

    def __init__(self, token: str, hosts: Collection[str] | None = None) -> None:
        self._credentials, self._hosts = f"Bearer {token}".encode(), hosts

    async def __call__(self, request: Request) -> None:
        headers = request.headers
        # A web page can reach the port too. It always sends an Origin or, after DNS rebinding, a foreign Host.
        if "origin" in headers:
            raise HTTPException(403, "web pages may not call the backend")
        if not self._knows(headers.get("host", "")):
            raise HTTPException(403, "the backend does not go by that name; start it with --allow-host NAME")
        if not secrets.compare_digest(headers.get("authorization", "").encode("latin-1"), self._credentials):
            raise HTTPException(401, "the token is missing or wrong; give the one that `marionette serve` printed")
        if (spoken := headers.get(PROTOCOL_HEADER, "1")) not in map(str, range(1, PROTOCOL + 1)):
            raise HTTPException(
                409,
                f"it is version {__version__} and speaks protocol {PROTOCOL}, but the add-on speaks {spoken[:9]}; "
                "update Marionette Fights on the backend's computer",
            )

    def _knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in (*LOOPBACK, *(self._hosts or ())):
                return True
            return self._hosts is not None and bool(ipaddress.ip_address(name))  # a number cannot be rebound
        except ValueError:
            return False


async def body_of(request: Request) -> bytes:
    size = request.headers.get("content-length")
    if size is None or "transfer-encoding" in request.headers:
        raise HTTPException(411, "the request needs a Content-Length")
    if int(size) > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"the request is over {MAX_REQUEST_BYTES >> 20} MiB; crop or decimate the terrain")
    return await request.body()
