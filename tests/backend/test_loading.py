"""Loading a pack: damaged files are refused, and torch is imported only if the pair's networks play."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from marionette_fights.backend.errors import MarionetteError, PackError
from marionette_fights.backend.hardware import is_surely_cpu
from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.networks.bodies.config import BodyConfig, NetworkSize
from marionette_fights.backend.networks.bodies.networks import BodyNetworks
from marionette_fights.backend.networks.bodies.weights import weight_shapes
from marionette_fights.backend.pack import DEFAULT_PACK, load_pack
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.choreography import Choreography
from marionette_fights.backend.world.terrain.terrain import Terrain

FIGHT = {"frames": [1, 60], "hits": [{"frame": 50, "by": "hunter", "action": "slash"}]}
COMMANDS = """
from marionette_fights.cli import app

app(["simulate", "fight.json", "-o", "take.npz", *sys.argv[1:]], standalone_mode=False)
app(["report", "take.npz", "--html", "take.html"], standalone_mode=False)
"""
API = """
from marionette_fights import api

simulator = api.Simulator()
take = simulator.simulate("fight.json", base=api.simulate("fight.json", seed=1, device="cpu"))
simulator.variations("fight.json", [1])
api.save_take(take, "take.npz")
assert simulator.actions and api.report(api.load_take("take.npz")).hits
"""
SERVE = """
import json, pathlib, threading, time, urllib.request
from marionette_fights.backend.server.protocol import simulate_request
from marionette_fights.backend.world.choreography.file import load_choreography
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.cli import app

os.environ["MARIONETTE_TOKEN"] = "secret"
server = threading.Thread(target=app, args=[["serve", "--ready-file=ready.json", *sys.argv[1:]]], daemon=True)
server.start()
ready = pathlib.Path("ready.json")
while server.is_alive() and not ready.exists():
    time.sleep(0.05)

def call(path, body=None):
    address = f"http://127.0.0.1:{json.loads(ready.read_text())['port']}/v1/{path}"
    request = urllib.request.Request(address, body, {"Authorization": "Bearer secret"})
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

health = call("health")
assert (health["device"], health["device_note"]) == ("cpu", "") and health["torch"][0].isdigit(), health
job = call("simulate", simulate_request(load_choreography(pathlib.Path("fight.json")), Terrain.flat()))
while job["state"] in ("queued", "running"):
    job = call(f"jobs/{job['id']}?wait=5")
assert job["state"] == "done", job
"""


@pytest.fixture
def folder(tmp_path):
    """A copy of the shipped pack, to damage."""
    return shutil.copytree(DEFAULT_PACK, tmp_path / "pack", ignore=shutil.ignore_patterns("painter"))


@pytest.fixture
def imports_torch(tmp_path):
    """Runs a script in a process of its own, beside a fight.json."""
    (tmp_path / "fight.json").write_text(json.dumps(FIGHT))

    def run(script, *arguments):
        code = f"import os, sys\n{script}\nprint('torch' in sys.modules, flush=True)\nos._exit(0)"
        command = [sys.executable, "-c", code, *map(str, arguments)]
        environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.split()[-1] == "True"

    return run


def cut_short(file):
    file.write_bytes(file.read_bytes()[:500])


def play(dynamics):
    return simulate(dynamics, Choreography((1, 4)), Terrain.flat())


@pytest.mark.parametrize("script", [COMMANDS, API], ids=["commands", "api"])
def test_a_fight_of_the_shipped_bodies_imports_no_torch(imports_torch, script):
    assert not imports_torch(script)


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_the_backend_simulates_without_torch(imports_torch, device):
    if not is_surely_cpu(device):
        pytest.skip("this computer may have a graphics card, which the backend asks torch about")
    assert not imports_torch(SERVE, "--device", device)


def test_the_backend_imports_torch_for_a_pairs_networks(imports_torch, root):
    assert imports_torch(SERVE, "--device", "cpu", "--pack", root / "tests" / "formats" / "pack_1")


def test_a_missing_device_is_refused_although_no_network_would_use_it():
    with pytest.raises(MarionetteError, match="no device 'cuda:99'"):
        load_dynamics(load_pack(), "cuda:99")


@pytest.mark.parametrize("name", ["pack.json", "bodies/wolf.safetensors"])
def test_a_file_that_is_cut_short_is_refused(folder, name):
    cut_short(folder / name)
    with pytest.raises(PackError, match=f"{Path(name).name} is damaged"):
        load_dynamics(load_pack(folder))


@pytest.mark.parametrize(
    "damage",
    [
        lambda weights: weights.pop("pose.blocks.1.lag_table"),
        lambda weights: weights.update({"pose.blocks.2.lag_table": weights["pose.blocks.1.lag_table"]}),
        lambda weights: weights.update({"action.knot_table": weights["action.knot_table"][:-1]}),
        lambda weights: weights.update({"pose.numbers.weight": np.ascontiguousarray(weights["pose.numbers.weight"].T)}),
    ],
    ids=["missing", "extra", "short", "transposed"],
)
def test_a_bodys_array_of_the_wrong_name_or_shape_is_refused(folder, damage):
    weights = load_file(DEFAULT_PACK / "bodies" / "wolf.safetensors")
    damage(weights)
    save_file(weights, folder / "bodies" / "wolf.safetensors")
    with pytest.raises(PackError, match=r"wolf\.safetensors is damaged"):
        load_dynamics(load_pack(folder))


def test_the_shapes_that_are_checked_are_those_that_training_stores(cast):
    config = BodyConfig(NetworkSize(1, 12, 2, 5, 7), NetworkSize(3, 20, 4, 6, 11))
    stored = BodyNetworks(config, cast[0]).state_dict()
    assert weight_shapes(config, cast[0]) == {name: tuple(each.shape) for name, each in stored.items()}


@pytest.mark.parametrize(
    ("damage", "words"), [(cut_short, "dynamics.safetensors is damaged"), (Path.unlink, "cannot read the weights")]
)
def test_a_bad_file_of_the_pair_is_refused_when_the_pair_plays(folder, damage, words):
    damage(folder / "dynamics.safetensors")
    dynamics = load_dynamics(load_pack(folder), "cpu")
    play(dynamics)
    with pytest.raises(PackError, match=words):
        play(dynamics.pair_alone())


def test_the_pair_loads_once_and_from_any_working_folder(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    dynamics = load_dynamics(load_pack(Path(folder.name)), "cpu")
    monkeypatch.chdir(folder)
    assert dynamics.pair_alone().pair is dynamics.pair
