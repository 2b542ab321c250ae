"""Two processes train through `accelerate launch`, on the processor and over loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.take.take import save_take


def launch_two(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = ["--main_process_ip=127.0.0.1", f"--main_process_port={probe.getsockname()[1]}"]
    launch = [sys.executable, "-m", "accelerate.commands.accelerate_cli", "launch", "--multi_gpu", "--num_processes=2"]
    # An empty HF_HOME keeps the user's own `accelerate config` out of it.
    variables = {"HF_HOME": str(folder), "GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}
    return subprocess.run(
        [*launch, *meeting, *arguments, "-o", folder / "pack", "--minutes=0.02", "--device=cpu"],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )


@pytest.fixture(scope="module")
def launched(take, tmp_path_factory):
    folder = tmp_path_factory.mktemp("launched")
    save_take(take, folder / "take.npz")
    worker = Path(__file__).with_name("launched_worker.py")
    ran = launch_two(folder, worker, folder, "train", "--takes", folder / "take.npz")
    assert ran.returncode == 0, ran.stderr
    first, second = (json.loads((folder / f"{rank}.json").read_text()) for rank in range(2))
    return SimpleNamespace(folder=folder, output=ran.stdout, first=first, second=second)


def test_both_get_the_first_workers_weights_and_the_mean_gradient(launched):
    assert launched.first["shared"] == launched.second["shared"] == [1.0, 4.0]


def test_they_draw_other_batches_and_end_with_the_same_networks(launched):
    first, second = launched.first, launched.second
    assert first["draw"] != second["draw"] and first["before"] != second["before"]
    assert first["after"] == second["after"] != first["before"]


def test_only_the_first_makes_the_pack(launched):
    assert launched.output.count("Joint error") == 1 and not list(launched.folder.glob("*.work"))
    assert "slash" in [action.name for action in load_pack(launched.folder / "pack").cast[1].actions]


def test_two_train_one_body(shared, tmp_path):
    rig = shared("monster/quaternius_velociraptor.glb")
    ran = launch_two(tmp_path, "-m", "marionette_fights", "train", "--body", "stalker", rig)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("stalker: ") == 1 and not list(tmp_path.glob("*.work"))
    assert "stalker" in load_pack(tmp_path / "pack").bodies
