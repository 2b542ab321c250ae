"""Variations that other processes play."""

import time
from dataclasses import replace

import psutil
import pytest

from marionette_fights.backend.archives import pack_arrays
from marionette_fights.backend.simulation import variations
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.file import parse_choreography

FIGHT = parse_choreography({"frames": [1, 70], "hits": [{"frame": 60, "by": "hunter", "action": "slash"}]})
PATIENCE = 300  # seconds


@pytest.fixture
def seeds_played_here(monkeypatch):
    """There is one child, and the caller begins no seed until that has taken another."""
    played, taken, next_of = [], [], variations._next_of

    def once_the_child_has_one(dynamics, fight, *others, **options):
        deadline = time.monotonic() + PATIENCE
        while len(taken) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        played.append(fight.seed)
        return simulate(dynamics, fight, *others, **options)

    monkeypatch.setattr(variations, "_children_for", lambda job, seeds: 1)
    monkeypatch.setattr(variations, "_next_of", lambda waiting: taken.append(next_of(waiting)) or taken[-1])
    monkeypatch.setattr(variations, "simulate", once_the_child_has_one)
    return played


def players():
    return [child for child in psutil.Process().children() if "play-variations" in child.cmdline()]


def test_a_childs_take_is_the_one_that_its_seed_gives_alone(dynamics, hills, seeds_played_here):
    base = simulate(dynamics, FIGHT, hills)
    locked = parse_choreography(FIGHT.to_json() | {"locks": [{"frames": [1, 10], "take": "base"}]})
    takes = variations.simulate_variations(dynamics, locked, hills, [3, 4, 3], sources={"base": base})
    assert seeds_played_here == [3] and [take.choreography.seed for take in takes] == [3, 4, 3] and not players()
    alone = simulate(dynamics, replace(locked, seed=4), hills, sources={"base": base})
    assert pack_arrays(takes[1].to_arrays()) == pack_arrays(alone.to_arrays())


def test_the_seed_of_a_child_that_dies_is_played_all_the_same(dynamics, hills, seeds_played_here, monkeypatch):
    send = variations._send

    def kill_at_the_first_seed(message, pipe):
        if isinstance(message, int):
            players()[0].kill()
        send(message, pipe)

    monkeypatch.setattr(variations, "_send", kill_at_the_first_seed)
    takes = variations.simulate_variations(dynamics, FIGHT, hills, [3, 4])
    assert seeds_played_here == [take.choreography.seed for take in takes] == [3, 4]


def test_a_cancel_ends_the_children(dynamics, hills, monkeypatch):
    def cancel(stage, share):
        raise InterruptedError(len(players()))

    monkeypatch.setattr(variations, "_children_for", lambda job, seeds: 1)
    with pytest.raises(InterruptedError, match="1"):
        variations.simulate_variations(dynamics, FIGHT, hills, [3, 4], cancel)
    assert not players()
