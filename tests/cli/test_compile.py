"""`marionette compile` leaves nothing for a fight to compile, in any copy of the same code."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from marionette_fights.backend.world.solver import compiling
from marionette_fights.backend.world.solver.cache_files import prune

FIGHTS = """
import marionette_fights
from marionette_fights import api
from marionette_fights.backend.world.terrain.arena import rolling_arena, with_obstacles

simulator, stages = api.Simulator(device="cpu"), set()
fighters = [{"body": "hunter", "scale": 2}, {"body": "wolf", "team": 1}, {"body": "raptor", "team": 1}]
fight = {"frames": [1, 60], "fighters": fighters, "hits": [{"frame": 50, "by": "wolf", "action": "bite"}]}
options = {"progress": lambda stage, _: stages.add(stage)}
api.save_take(simulator.simulate(fight, terrain=with_obstacles(rolling_arena(1, 20), 1), **options), "take.npz")
simulator.simulate({**fight, "fps": 24, "locks": [{"frames": [20, 30], "take": "take.npz"}]}, **options)
print(marionette_fights.__file__, *stages, sep="\\n")
"""
ONE_FUNCTION = """
from marionette_fights.backend.world.solver import compiling, vectors
print(compiling.cache_folder().name, compiling.is_cached(), vectors.dot((1.0, 2.0, 3.0), (1.0, 1.0, 1.0)))
"""


@pytest.fixture
def copy(root, tmp_path):
    skipped = shutil.ignore_patterns(".*", "__pycache__", "tests", "docs", "build", "demo", "painter")
    return shutil.copytree(root, tmp_path / "install" / "marionette_fights", ignore=skipped, copy_function=shutil.copy)


def run(copy, script, **variables):
    environment = {**os.environ, "PYTHONPATH": str(copy.parent), **variables}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=copy.parents[1], env=environment, text=True).split("\n")


def test_a_copy_compiles_nothing_and_writes_nothing_into_itself(marionette, copy):
    assert marionette("compile")[0] == 0
    before = set(copy.rglob("*"))
    file, *stages = run(copy, FIGHTS)
    assert file.startswith(str(copy)) and "Simulating" in stages and "Compiling" not in stages
    assert set(copy.rglob("*")) == before


def test_other_code_gets_another_cache_and_none_is_needed(copy, tmp_path):
    folder, cached, _ = run(copy, ONE_FUNCTION)[0].split()
    with (copy / "backend" / "networks" / "bodies" / "compiled.py").open("a") as file:
        file.write("# changed\n")
    (tmp_path / "file").touch()
    other, *rest = run(copy, ONE_FUNCTION, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"))[0].split()
    assert other != folder and (cached, *rest) == ("True", "False", "6.0")


@pytest.mark.parametrize(("suffix", "damage"), [("nbi", "empty"), ("nbc", "empty"), ("nbi", "hole"), ("nbc", "hole")])
def test_a_damaged_cache_is_compiled_again(copy, tmp_path, suffix, damage):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run(copy, ONE_FUNCTION, **cache)
    [file] = (tmp_path / "cache").rglob(f"*.{suffix}")
    data = file.read_bytes()
    third = len(data) // 3
    damaged = b"" if damage == "empty" else data[:third] + bytes(third) + data[2 * third :]
    file.write_bytes(damaged)
    assert run(copy, ONE_FUNCTION, **cache)[0].endswith("True 6.0") and file.read_bytes() != damaged


def test_only_old_versions_of_the_cache_are_deleted(tmp_path):
    days = {"00000000000a": 1, "00000000000b": 2, "00000000000c": 3, "00000000000d": 4, "mine": 90}
    for name, age in days.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (0, time.time() - age * 86400))
    prune(tmp_path / "ffffffffffff")
    assert {each.name for each in tmp_path.iterdir()} == {*days, "ffffffffffff"} - {"00000000000d"}
    os.utime(tmp_path / "00000000000a", (0, time.time() - 31 * 86400))
    prune(tmp_path / "ffffffffffff")
    assert not (tmp_path / "00000000000a").exists() and (tmp_path / "00000000000b").exists()


def test_a_change_to_any_compiled_function_makes_a_new_cache(root):
    files = {file for file in (root / "backend").rglob("*.py") if "\n@compiled" in file.read_text(encoding="utf-8")}
    assert len(files) > 20 and files <= {file.resolve() for file in compiling._SOURCES}
