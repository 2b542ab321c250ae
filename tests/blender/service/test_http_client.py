"""What the add-on does when something else than a healthy backend answers. Each server here is the test's own."""

import contextlib
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from marionette_fights.backend.errors import BackendError
from marionette_fights.backend.progress import at_once, silent
from marionette_fights.backend.threads import THREAD_NAME, wait_for_threads
from marionette_fights.marionette_blender.service import http_client
from marionette_fights.marionette_blender.service.backend_client import RemoteBackend
from marionette_fights.marionette_blender.service.http_client import Address, request


@contextlib.contextmanager
def answering(reply):
    """Sends these bytes to one caller, without reading its body, and hangs up."""

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            self.request.recv(4096)
            self.wfile.write(reply)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield Address(server.server_port, "secret")


@pytest.fixture
def listener():
    """It lets callers connect, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


def was_called(listener):
    return bool(select.select([listener], [], [], 0)[0])


def test_a_redirect_is_not_followed(listener):
    elsewhere = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    reply = f"HTTP/1.1 307 Moved\r\nLocation: {elsewhere}\r\nContent-Length: 0\r\n\r\n".encode()
    with answering(reply) as address, pytest.raises(BackendError, match="a redirect"):
        at_once(request(address, "GET", "/v1/health"))
    assert not was_called(listener)


def test_no_proxy_is_used(listener, monkeypatch):
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{listener.getsockname()[1]}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with answering(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n") as address:
        assert at_once(request(address, "GET", "/v1/health")) == b"ok"
    assert not was_called(listener)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"", "closed before the end"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", "closed before the end"),
        (b"SSH-2.0-OpenSSH\r\n", "not HTTP"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: " + b"9" * 30 + b"\r\n\r\n", "not HTTP"),
    ],
)
def test_a_broken_reply_is_named(reply, words):
    with answering(reply) as address, pytest.raises(ConnectionError, match=words):
        at_once(request(address, "GET", "/v1/health"))


def test_a_refusal_is_read_though_it_cuts_the_upload_short():
    reply = b'HTTP/1.1 413 Large\r\nContent-Length: 21\r\n\r\n{"detail": "too big"}'
    with answering(reply) as address, pytest.raises(BackendError, match="refused: too big"):
        at_once(request(address, "POST", "/v1/simulate", bytes(2**26)))


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_silence_ends_a_request(listener, monkeypatch, scheme):
    monkeypatch.setattr(http_client, "SILENCE_SECONDS", 0.1)
    backend = RemoteBackend(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}", "secret", online=False)
    with pytest.raises(BackendError, match="no answer for"):
        at_once(backend.started(silent))


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_request_to_a_silent_backend_never_blocks_and_a_cancel_ends_its_thread(listener, monkeypatch, scheme):
    monkeypatch.setattr(http_client, "SILENCE_SECONDS", 600.0)
    task = RemoteBackend(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}", "secret", online=False).started(silent)
    while not was_called(listener):
        next(task)
    with listener.accept()[0] as connection:
        sent = connection.recv(4096)
        assert (b"secret" in sent) == (scheme == "http") and next(task) is None
        task.close()
        wait_for_threads(60)
        assert THREAD_NAME not in [thread.name for thread in threading.enumerate()]


def test_https_to_a_backend_without_it_is_explained():
    with answering(b"HTTP/1.1 400 Bad Request\r\n\r\n") as address:
        backend = RemoteBackend(f"https://127.0.0.1:{address.port}", "secret", online=False)
        with pytest.raises(BackendError, match=r"does not speak HTTPS.*--certificate"):
            at_once(backend.started(silent))


@pytest.mark.parametrize("address", ["127.0.0.1", "ftp://127.0.0.1:21", "https://", "https://127.0.0.1:x", "[::1"])
def test_an_address_that_is_none_is_refused(address):
    with pytest.raises(BackendError, match="is not HOST:PORT"):
        RemoteBackend(address, "secret", online=False)
