import gc
import os
import pickle
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.terrain.arena import rolling_arena
from marionette_fights.backend.world.terrain.terrain import Terrain

ROOT = Path(__file__).resolve().parents[1]
PROFILE = os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="marionette-blender-")
os.environ["MARIONETTE_HOME"] = f"{PROFILE}/home"
# Without bytecode, each of the many processes that the tests start would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# torch's CUDA build brings triton, whose LLVM crashes a process that has loaded Blender's. No test needs it.
sys.modules["triton"] = None
# With torch and numba loaded, each search for garbage has millions of objects to go through.
gc.set_threshold(50_000)

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Finds one of the public data files, or skips."""
    folder = Path(os.environ.get("MARIONETTE_TEST_DATA", ROOT.parent / "shared"))

    def find(name):
        if not (folder / "data" / name).exists():
            pytest.skip(f"needs data/{name} in {folder}; MARIONETTE_TEST_DATA names that folder")
        return folder / "data" / name

    return find


@pytest.fixture(scope="session")
def published():
    """The folder with reference outputs of the paper's code, or skips."""
    folder = Path(os.environ.get("MARIONETTE_TEST_DATA", ROOT.parent / "shared")) / "published"
    if not folder.is_dir():
        pytest.skip(f"needs {folder}; MARIONETTE_TEST_DATA names its parent")
    return folder


@pytest.fixture(scope="session")
def cast():
    return load_pack().cast


@pytest.fixture(scope="session")
def dynamics():
    from marionette_fights.backend.loading import load_dynamics

    return load_dynamics(load_pack(), "cpu")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Calls `make(path)` in only one of a run's workers, and returns that path of the name to them all."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def made(name, make):
        with FileLock(folder / f"{name}.lock"):
            if not (folder / name).exists():
                make(folder / name)
        return folder / name

    return made


@pytest.fixture(scope="session")
def replayed(once):
    """Both clip libraries, recovered from the shipped pack."""
    from marionette_fights.cli.train import libraries_from

    path = once("replayed.pickle", lambda path: path.write_bytes(pickle.dumps(libraries_from([None, None]))))
    return pickle.loads(path.read_bytes())


@pytest.fixture
def replayed_already(replayed, monkeypatch):
    """Training in this process gets the shipped pack's clips from `replayed`, and does not play them all again."""
    from marionette_fights.backend.training.clips import replay

    monkeypatch.setattr(replay, "replay_library", lambda dynamics, body, credit: replace(replayed[body], credit=credit))


@pytest.fixture(scope="session")
def hills():
    return rolling_arena(3_000_000, slope=22)


@pytest.fixture(scope="session")
def play(dynamics):
    """Simulates a choreography given as its JSON fields."""
    from marionette_fights.backend.simulation.simulate import simulate

    return lambda terrain=None, **fields: simulate(dynamics, parse_choreography(fields), terrain or Terrain.flat())


@pytest.fixture(scope="session")
def take(play, hills):
    return play(
        hills,
        frames=[11, 190],
        hunter={"actions": [{"frame": 30, "action": "roll"}, {"frame": 90, "action": "slash"}]},
        monster={"actions": [{"frame": 100, "action": "tail_sweep"}]},
    )


@pytest.fixture(scope="session")
def brawl(play):
    """Every body, two sizes, a team, a name that is not safe as markup, a hit and a key between two steps."""
    keyed = [{"frame": 1, "action": "idle"}, {"frame": 12, "action": "slash"}]
    fighters = [
        {"name": "Fang", "body": "wolf", "team": "wild", "start": {"at": [5, 2]}},
        {"name": "<b>Zoë & co", "body": "hunter", "start": {"at": [0, -4]}},
        {"name": "Rex", "body": "monster", "scale": 1.5, "team": "wild", "start": {"at": [0, 3]}},
        {"name": "Ada", "body": "hunter", "start": {"at": [-7, -6]}, "actions": keyed},
        {"name": "Blue", "body": "raptor", "team": "wild", "start": {"at": [-6, 2]}},
    ]
    fighters[2]["actions"] = keyed[:1]
    hit = {"frame": 70, "by": "<b>Zoë & co", "on": "Rex", "action": "slash"}
    return play(frames=[1, 90], fighters=fighters, hits=[hit])


@pytest.fixture
def marionette(monkeypatch, capsys):
    """Runs the command in this process. Returns its status, output and error output."""
    from marionette_fights.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["marionette", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


def pytest_sessionfinish(session, exitstatus):
    session.config.final_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    shutil.rmtree(PROFILE, ignore_errors=True)
    if "bpy" in sys.modules and hasattr(config, "final_status"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.final_status)  # bpy can hang or crash while Python shuts down
