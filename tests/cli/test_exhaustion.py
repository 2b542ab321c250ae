"""A full disk and too little memory, made real by the operating system's limits on a process."""

import subprocess
import sys

import pytest

from marionette_fights.backend.world.take.take import save_take

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
LIMITED = """
import os, resource, sys, psutil
from marionette_fights.cli import main
kind, size = sys.argv.pop(1), int(sys.argv.pop(1))
os.environ["PYTHONDONTWRITEBYTECODE"] = sys.dont_write_bytecode = "1"  # Python would keep a .pyc that is cut short
if kind == "AS":
    import marionette_fights.backend.observation.embedded
    size += psutil.Process().memory_info().vms
resource.setrlimit(getattr(resource, "RLIMIT_" + kind), (size, size))
main()
"""


def limited(kind, size, *arguments):
    ran = subprocess.run(
        [sys.executable, "-c", LIMITED, kind, str(size), *arguments], capture_output=True, text=True, check=False
    )
    assert ran.returncode == 2 and "Traceback" not in ran.stderr, ran.stderr
    return ran.stderr.splitlines()[-1]


def test_a_full_disk_keeps_the_old_file(tmp_path):
    (tmp_path / "fight.json").write_text('{"frames": [1, 30]}')
    (tmp_path / "take.npz").write_text("the last take")
    assert "free some space" in limited(
        "FSIZE", 20_000, "simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz"
    )
    assert (tmp_path / "take.npz").read_text() == "the last take" and len(list(tmp_path.iterdir())) == 2


def test_running_out_of_memory_leaves_no_file(take, tmp_path):
    save_take(take, tmp_path / "take.npz")
    options = ("--frames=12", "--size=3200x1800", "--device=cpu")
    assert "not enough memory" in limited(
        "AS", 2 * 10**9, "paint", tmp_path / "take.npz", "-o", tmp_path / "a.mp4", *options
    )
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("name", ["a.usdc", "a.usda", "a.fbx", "a.blend"])
def test_an_export_that_is_cut_short_names_the_cause_and_keeps_the_old_file(take, tmp_path, name):
    save_take(take, tmp_path / "take.npz")
    (tmp_path / name).write_text("approved")
    options = () if name == "a.blend" else ("--frames=11-14",)
    assert "File too large" in limited(
        "FSIZE", 50_000, "export", tmp_path / "take.npz", "-o", tmp_path / name, *options
    )
    assert (tmp_path / name).read_text() == "approved" and len(list(tmp_path.iterdir())) == 2
