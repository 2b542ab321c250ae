import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from marionette_fights.backend.archives import pack_arrays, unpack_arrays
from marionette_fights.backend.observation.style import Style
from marionette_fights.backend.server.guard import Guard
from marionette_fights.backend.server.protocol import PaintRequest, Revision, paint_request, simulate_request
from marionette_fights.backend.world.choreography.choreography import ActionKey, Choreography
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.source import TerrainSource
from marionette_fights.backend.world.terrain.terrain import Terrain

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def call():
    command = [sys.executable, "-m", "marionette_fights", "serve", "--exit-with-parent", "--device", "cpu"]
    environment = {**os.environ, "MARIONETTE_TOKEN": "secret"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True) as server:
        address = server.stdout.readline().split()[-1]
        assert address.startswith("http://127.0.0.1:")

        def send(method, path, body=None, **headers):
            request = urllib.request.Request(
                address + path, body, {"Authorization": "Bearer secret", **headers}, method=method
            )
            try:
                with DIRECT.open(request, timeout=60) as reply:
                    return reply.status, reply.read()
            except urllib.error.HTTPError as refusal:
                return refusal.code, refusal.read()

        send.address = address
        yield send
        server.stdin.close()
        assert server.wait(30) == 0, "it exits with its parent"


def follow(call, route, body, until=lambda job: job["state"] not in ("queued", "running"), method="POST"):
    job = json.loads(call(method, route, body)[1])
    for _ in range(6000):
        if until(job):
            return job
        time.sleep(0.02)
        job = json.loads(call("GET", f"/v1/jobs/{job['id']}")[1])
    raise AssertionError(job)


def test_simulate_and_paint(call, take):
    job = follow(call, "/v1/simulate", simulate_request(take.choreography, take.terrain))
    served = Take.from_bytes(call("GET", f"/v1/jobs/{job['id']}/result")[1])
    assert np.array_equal(served.state, take.state)
    job = follow(call, "/v1/paint", paint_request(served.to_bytes(), served.terrain, 40, None))
    assert unpack_arrays(call("GET", f"/v1/jobs/{job['id']}/result")[1])["picture"].shape == (432, 768, 3)


def test_the_manuals_example(call, root, tmp_path, monkeypatch):
    page = (root / "docs" / "reference" / "backend.md").read_text(encoding="utf-8")
    example = re.search("```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec(example.replace("http://127.0.0.1:8765", call.address), {})
    assert len(Take.from_bytes((tmp_path / "take.npz").read_bytes()).frames) == 48


def test_only_the_rows_after_an_edit_are_sent_as_they_arrive(call, take):
    keys = (*take.choreography.hunter.actions, ActionKey(176, "guard"))
    edited = replace(take.choreography, hunter=replace(take.choreography.hunter, actions=keys))
    job = follow(call, "/v1/simulate", simulate_request(edited, take.terrain, Revision(base=take)))
    rows = unpack_arrays(call("GET", f"/v1/jobs/{job['id']}/rows?since=2")[1])
    served = Take.from_bytes(call("GET", f"/v1/jobs/{job['id']}/result")[1])
    assert (job["rows"], rows["first"]) == (11, 112) and np.array_equal(rows["state"], served.state[112:])
    assert np.allclose(rows["roots"][:, 1], served.bodies[1].points[112:, 0])


def test_a_drivers_bad_input_is_refused_and_the_drive_goes_on(call):
    request = simulate_request(Choreography((1, 9000)), Terrain.flat())
    job = follow(call, "/v1/drive", request, lambda job: job["rows"] > 0)
    for body, words in ((b"[1", b"malformed"), (b'{"pressed": ["slsh"]}', b"did you mean 'slash'")):
        status, reply = call("POST", f"/v1/jobs/{job['id']}/input", body)
        assert status == 422 and words in reply
    assert follow(call, f"/v1/jobs/{job['id']}/input", b'{"stop": true}')["state"] == "done"
    assert [key["action"] for key in json.loads(call("GET", f"/v1/jobs/{job['id']}/result")[1])["actions"]] == [
        "idle",
        "free",
    ]


def test_any_fighter_is_driven_by_its_name(call, brawl):
    def request(name):
        return simulate_request(
            replace(brawl.choreography, frames=(1, 900), hits=()), brawl.terrain, Revision(driven=name)
        )

    status, reply = call("POST", "/v1/drive", request("Fing"))
    assert status == 422 and b"did you mean 'Fang'" in reply
    job = json.loads(call("POST", "/v1/drive", request("fang"))[1])
    assert call("POST", f"/v1/jobs/{job['id']}/input", b'{"pressed": ["slash"]}')[0] == 422
    follow(call, f"/v1/jobs/{job['id']}/input", b'{"pressed": ["bite"]}', lambda now: now["rows"] > job["rows"] + 5)
    follow(call, f"/v1/jobs/{job['id']}/input", b'{"stop": true}')
    rows = unpack_arrays(call("GET", f"/v1/jobs/{job['id']}/rows")[1])
    assert (rows["state"].shape[1:], rows["roots"].shape[1:]) == (brawl.state.shape[1:], (5, 3))
    assert "bite" in [key["action"] for key in json.loads(call("GET", f"/v1/jobs/{job['id']}/result")[1])["actions"]]


def test_a_job_shows_progress_and_can_be_cancelled(call):
    job = follow(
        call,
        "/v1/simulate",
        simulate_request(Choreography((1, 50_000)), Terrain.flat()),
        lambda job: job["progress"] > 0,
    )
    assert follow(call, f"/v1/jobs/{job['id']}", None, method="DELETE")["state"] == "cancelled"
    assert call("GET", f"/v1/jobs/{job['id']}/result")[0] == 409


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Origin": "null"}, 403),
        ({"Host": "other.test"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Marionette-Protocol": "2"}, 409),
    ],
)
def test_only_the_token_holder_is_served(call, headers, status):
    assert call("GET", "/v1/health", **headers)[0] == status


def test_bad_requests_are_explained(call):
    for route in ("simulate", "variations", "drive", "paint", "movie"):
        for body in (b"noise", pack_arrays({"choreography": 1, "style": "[]", "fps": "x"})):
            assert call("POST", f"/v1/{route}", body)[0] == 422
    assert b"unpacks to over" in call("POST", "/v1/simulate", pack_arrays({"a": np.zeros(2**26 + 1)}, True))[1]
    assert b"update Marionette Fights" in call("GET", "/v1/health", **{"Marionette-Protocol": "2"})[1]
    assert call("POST", "/v1/simulate", b"", **{"Content-Length": str(2**30)})[0] == 413
    assert call("GET", "/v1/jobs/unknown")[0] == 404


def test_a_request_cannot_name_a_file(call, take, tmp_path):
    (tmp_path / "high.obj").write_text("v -99 5 -99\nv 0 5 99\nv 99 5 -99\nf 1 2 3\n")
    Image.new("RGB", (16, 16)).save(tmp_path / "look.png")
    named = Choreography((1, 3), terrain=TerrainSource(str(tmp_path / "high.obj")))
    job = follow(call, "/v1/simulate", simulate_request(named, Terrain.flat()))
    assert not Take.from_bytes(call("GET", f"/v1/jobs/{job['id']}/result")[1]).origins[:, 1].any()
    arrays = PaintRequest(Shot.of_take(take, [20]), [20], Style(look=str(tmp_path / "look"))).to_arrays()
    assert "no look" in follow(call, "/v1/paint", pack_arrays(arrays))["error"]
    assert call("POST", "/v1/paint", pack_arrays({**arrays, "style": json.dumps({"model": str(tmp_path)})}))[0] == 422
    assert call("POST", "/v1/painters/..%2F..%2Fetc/load", b"")[0] == 404


def test_other_computers_are_served_only_by_the_names_that_it_was_given():
    local, shared = Guard("token"), Guard("token", {"farm"})
    hosts = ("localhost:80", "[::1]:80", "FARM:80", "192.0.2.7:80", "rebound.test")
    assert [local._knows(host) for host in hosts] == [True, True, False, False, False]
    assert [shared._knows(host) for host in hosts] == [True, True, True, True, False]
