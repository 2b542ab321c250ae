import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.files import unpack_arrays
from marionette_fights.backend.server.protocol import Revision, paint_request, simulate_request
from marionette_fights.backend.world.choreography import ActionKey, Choreography
from marionette_fights.backend.world.take import Take
from marionette_fights.backend.world.terrain import Terrain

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
    assert unpack_arrays(call("GET", f"/v1/jobs/{job['id']}/result")[1])["picture"].shape == (216, 384, 3)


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
    ],
)
def test_only_the_token_holder_is_served(call, headers, status):
    assert call("GET", "/v1/health", **headers)[0] == status


def test_bad_requests_are_explained(call):
    assert "malformed" in follow(call, "/v1/simulate", b"noise")["error"]
    assert call("POST", "/v1/simulate", b"", **{"Content-Length": str(2**30)})[0] == 413
    assert call("GET", "/v1/jobs/unknown")[0] == 404
