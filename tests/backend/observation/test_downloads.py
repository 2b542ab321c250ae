"""Models by hub name, from a stand-in hub. The client reads its address on import, so each runs in a process."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import safetensors.torch
import torch
from tiny_models import wan_vace

from marionette_fights.backend.world.take.take import save_take

SHA = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """Has one model, a/b. Like the real hub, it offers weights through Xet as well as plainly."""

    def do_GET(self):
        files, name, ranged = self.server.files, self.path.partition(f"/{SHA}/")[2], "Range" in self.headers
        siblings = [{"rfilename": file, "size": len(data)} for file, data in files.items()]
        listing = json.dumps({"id": "a/b", "sha": SHA, "siblings": siblings, "cardData": self.server.card}).encode()
        data = listing if self.path.startswith("/api/models/a/b?") else files.get(name)
        headers = {"X-Repo-Commit": SHA, "ETag": hashlib.sha1(data or b"").hexdigest()}
        if data is None:
            headers["X-Error-Code"] = "RepoNotFound"
        if name.endswith(".safetensors"):
            headers |= {"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": f"{self.server.address}/xet-read-token"}
        if ranged:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            data = data[first : last + 1]
        self.send_response(404 if data is None else 206 if ranged else 200)
        for header, value in {**headers, "Content-Length": str(len(data or b""))}.items():
            self.send_header(header, value)
        self.end_headers()
        if self.command == "GET":
            self.server.fetched += [name or self.path] * (not ranged)
            with suppress(ConnectionError):  # a cancel hangs up
                self.wfile.write(data or b"")

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.address, server.fetched, server.card = f"http://127.0.0.1:{server.server_port}", [], None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": server.address, "HF_HOME": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}
    environment["HF_HUB_DISABLE_TELEMETRY"] = "1"
    server.python = lambda *arguments: subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False
    )
    yield server
    server.shutdown()
    server.server_close()


def test_a_model_comes_by_hub_name_once_and_then_needs_no_network(hub, take, tmp_path):
    root, hub.card = wan_vace(tmp_path / "wan"), {"license": "other", "license_name": "fights-only"}
    hub.files = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.*")}
    hub.files["transformer/diffusion_pytorch_model.bin"] = b"a pickle, which must stay where it is"
    save_take(take, tmp_path / "take.npz")

    def run(model, frame):
        options = f"--painter=video --video-model={model} --frames={frame} --steps=1 --size=32x32 --device=cpu".split()
        return hub.python("-m", "marionette_fights", "paint", tmp_path / "take.npz", "-o", tmp_path / "out", *options)

    first, unknown = run("a/b", 20), run("a/c", 20)
    hub.shutdown()
    hub.server_close()
    assert first.returncode == 0, first.stderr
    for told in ("to download; about", f"Licence of a/b: fights-only ({hub.address}/a/b)"):
        assert first.stderr.index(told) < first.stderr.index("Downloading")
    assert not any(name.endswith(".bin") for name in hub.fetched)
    assert unknown.returncode == 2 and "the hub has no model a/c" in unknown.stderr
    again, unreachable = run("a/b", 40), run("a/c", 20)
    assert "nothing to download" in again.stderr and (tmp_path / "out" / "frame_0040.png").exists()
    assert unreachable.returncode == 2 and "check the network" in unreachable.stderr


CANCEL_THEN_FETCH = """
import json, torch
from marionette_fights.backend.observation.models import fetch, find_model, needs_of

def needs():
    return vars(needs_of([find_model("a/b", online=True, is_pipeline=False)], torch.device("cpu"), torch.float32))

class Cancelled(Exception):
    pass

def cancelling(stage, share):
    seen["cancelled_at"].append(share)
    if share > 0.1:
        raise Cancelled

seen = {"before": needs(), "cancelled_at": [], "shares": []}
try:
    fetch(find_model("a/b", online=True, is_pipeline=False), cancelling)
except Cancelled:
    seen["cancelled"] = needs()
fetch(find_model("a/b", online=True, is_pipeline=False), lambda stage, share: seen["shares"].append(share))
print(json.dumps({**seen, "after": needs()}))
"""


def test_a_download_stops_on_cancel_counts_once_and_leaves_the_estimate_as_it_was(hub):
    # Half precision under a name that does not say so, as Wan's text encoder is stored.
    weights = safetensors.torch.save({"weight": torch.zeros(16 * 2**20, dtype=torch.bfloat16)})
    hub.files = {"config.json": b"{}", "diffusion_pytorch_model.safetensors": weights}
    ran = hub.python("-c", CANCEL_THEN_FETCH)
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert "/xet-read-token" not in hub.fetched
    assert [share > 0.1 for share in seen["cancelled_at"]].count(True) == 1 and seen["cancelled_at"][-1] < 0.5
    assert seen["cancelled"]["download_bytes"] == len(weights)
    assert len(seen["shares"]) > 2 and seen["shares"].index(1.0) == len(seen["shares"]) - 1
    assert seen["before"]["memory_bytes"] == seen["after"]["memory_bytes"] and not seen["after"]["download_bytes"]
    assert seen["before"]["licences"] == [["a/b", "", f"{hub.address}/a/b"]]
