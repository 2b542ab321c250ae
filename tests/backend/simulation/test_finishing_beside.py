"""The finish runs on a second thread while the loop plays."""

import threading

import numpy as np
import pytest

from marionette_fights.backend.simulation import finishing_beside
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.finish import finishing

BRAWLERS = [
    {"name": "a", "body": "hunter", "weapon": None, "start": {"at": [0, -2.5]}},
    {"name": "b", "body": "hunter", "weapon": None, "start": {"at": [0, 0]}},
]
FIGHTS = {
    "a kill": {"hits": [{"frame": 70, "by": "monster", "action": "bite", "reaction": "death"}]},
    "a throw": {"fighters": BRAWLERS, "grabs": [{"frames": [50, 100], "by": "a", "on": "b", "to": [2, 2]}]},
    "a look": {"hunter": {"looks": [{"frames": [62, 100], "at": [4, 0, 3]}]}},
    "a lock": {"seed": 3, "locks": [{"frames": [64, 110], "take": "earlier"}]},
    "slow motion": {"slow": [{"frames": [50, 90], "rate": 0.25}]},
}


class Stop(Exception):
    pass


def finish_threads():
    return [each for each in threading.enumerate() if each.name.startswith("Finish")]


@pytest.mark.parametrize("name", FIGHTS)
def test_a_take_is_the_same_however_its_finish_is_divided(dynamics, hills, play, monkeypatch, name):
    fight = parse_choreography({"frames": [1, 160], **FIGHTS[name]})
    sources = {"earlier": play(hills, frames=[1, 160])} if fight.locks else {}
    monkeypatch.setattr(finishing_beside, "_LEAST_STEPS", 10_000)
    at_once = simulate(dynamics, fight, hills, sources=sources)
    monkeypatch.setattr(finishing_beside, "_LEAST_STEPS", 5)
    monkeypatch.setattr(finishing_beside, "_STRETCH", 0.0)
    in_stretches = simulate(dynamics, fight, hills, sources=sources)
    for one, other in zip(at_once.bodies, in_stretches.bodies, strict=True):
        assert np.abs(one.scene_points - other.scene_points).max() < 1e-4


def test_a_cancelled_run_leaves_no_thread(dynamics, hills):
    def cancel_late(stage, share):
        if stage == "Simulating" and share > 0.6:
            assert finish_threads()
            raise Stop

    with pytest.raises(Stop):
        simulate(dynamics, parse_choreography({"frames": [1, 200]}), hills, cancel_late)
    assert not finish_threads()


def test_an_error_on_the_second_thread_reaches_the_caller(dynamics, hills, monkeypatch):
    def fail_beside(brief, window):
        if threading.current_thread() in finish_threads():
            raise Stop

    monkeypatch.setattr(finishing, "finish_window", fail_beside)
    with pytest.raises(Stop):
        simulate(dynamics, parse_choreography({"frames": [1, 200]}), hills)
