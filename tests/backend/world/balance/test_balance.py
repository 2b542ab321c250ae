"""The parts of the balance solve, against slower ways to the same answers."""

import numpy as np
import pytest

from marionette_fights.backend.world.balance.base import outline
from marionette_fights.backend.world.balance.demands import Demand
from marionette_fights.backend.world.balance.shifting import best_shifts
from marionette_fights.backend.world.body.actions.holds import Hold
from marionette_fights.backend.world.state import GRAVITY

pytestmark = pytest.mark.filterwarnings("ignore::numba.NumbaPendingDeprecationWarning")  # for a plain list of demands


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_has_every_place_on_its_left(seed):
    random = np.random.default_rng(seed)
    places = random.integers(-3, 4, (random.integers(1, 15), 3)).astype(float)  # with repeats, and some in a line
    corners = places[outline(places)]
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        left = np.cross([0, 1, 0], end - start)
        assert ((places - start) @ left >= 0).all()
    assert np.array_equal(np.ptp(corners[:, ::2], axis=0), np.ptp(places[:, ::2], axis=0))


def test_a_shift_meets_a_hard_demand_smoothly_and_keeps_what_is_held():
    steps, stiffness, given = np.arange(30.0), np.ones(30), np.zeros((30, 3))
    stiffness[:2], given[:2, 2] = np.inf, 0.03
    demands = [Demand(15, -10.0, (100.0, 0.0, 0.0), (0.0, 0.0, 0.0)), Demand(20, 1.0, (0.0, 1.0, 0.0), (0.0, 0.0, 0.0))]
    shifts = best_shifts(demands, steps, stiffness, given)
    assert shifts[15, 0] == pytest.approx(0.1, abs=1e-3) and shifts[:2] == pytest.approx(given[:2], abs=1e-6)
    assert np.abs(np.diff(shifts[:, 0], 2)).max() < 0.3 * GRAVITY
    assert shifts[:, 1] == pytest.approx(0, abs=1e-9)  # that demand was met already


def test_a_demand_on_the_acceleration_is_met_by_a_curve():
    demands = [Demand(10, -50.0, (0.0, 0.0, 0.0), (0.0, 0.0, 100.0))]
    steps = np.cumsum(np.random.default_rng(0).uniform(0.4, 1.0, 20))
    along = best_shifts(demands, steps, np.ones(20), np.zeros((20, 3)))[9:12, 2]
    assert 2 * np.polyfit(steps[9:12], along, 2)[0] / GRAVITY == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("steps", [0.3, 1.0, 7.5, 80.0])
def test_a_hold_adds_exactly_its_steps_and_never_stops_or_goes_back(steps):
    speeds = np.array([Hold(top=6.0, steps=steps).speed_at(age) for age in range(120)])
    assert (
        (1 - speeds).sum() == pytest.approx(steps) and speeds.min() > 0 and speeds[0] == speeds[-1] == pytest.approx(1)
    )
