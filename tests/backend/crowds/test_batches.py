"""The batched networks against the compiled ones, and the grid against trying every pair."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.benchmark.crowds.agreement import greatest_difference
from marionette_fights.backend.networks.bodies.batched import Library, TorchLibrary
from marionette_fights.backend.simulation.battles import battle_of
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.geometry.neighbours import level_distance, near_pairs
from marionette_fights.backend.world.terrain.terrain import Terrain


@pytest.mark.parametrize("body", ["hunter", "wolf"])
@pytest.mark.parametrize("library", [Library, lambda: TorchLibrary("cpu")], ids=["numpy", "torch"])
def test_a_batch_gives_what_the_compiled_networks_give(dynamics, body, library):
    assert 0 < greatest_difference(dynamics.bodies[body], library()) < 1e-3


def test_a_battle_through_torch_begins_as_it_does_through_numpy(dynamics, skirmish_fields):
    through_torch = copy.copy(dynamics)
    through_torch.crowd_device = "cpu"
    assert isinstance(through_torch.crowd_library(), TorchLibrary)
    choreography = parse_choreography({**skirmish_fields, "frames": [1, 16]})
    one, other = (battle_of(each, choreography, Terrain.flat()) for each in (dynamics, through_torch))
    assert np.median(np.abs(one.roots[-1] - other.roots[-1])) < 1e-3 and (one.actions == other.actions).mean() > 0.95


@given(st.integers(0, 2**32 - 1), st.floats(0.1, 30), st.integers(0, 40), st.sampled_from([0.0, -1e6]))
def test_the_grid_finds_exactly_the_near_pairs(seed, reach, count, origin):
    these, those = (origin + np.random.default_rng([seed, n]).uniform(-10, 10, (count + n, 3)) for n in (0, 1))
    expected = np.argwhere(level_distance(these[:, None], those) <= reach)
    assert sorted(zip(*near_pairs(these, those, reach), strict=True)) == [tuple(pair) for pair in expected]
